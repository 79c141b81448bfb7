/* A run with all its jobs and candidates at hand. */
#pragma once

#include "core/run/gather.h"

struct surveyed {
    struct job *job;
    struct course course;
    struct map candidates; /* by configuration; with the baseline */
};

struct survey {
    struct run run;
    struct results results;
    struct events events;
    struct surveyed *jobs; /* without those that are skipped */
    size_t njobs;
    struct map by_problem; /* the first job of each stage and problem */
};

/* The run as TRAIL_LAST, TRAIL_BEFORE or RUN_FOLDER holds it. NULL on failure.
 */
struct survey *survey_saved(struct arena *arena, const char *folder,
                            const char *copy, struct error *err);
/* The run as the next ninja would plan it. Changes nothing in `folder`. */
struct survey *survey_live(struct arena *arena, const char *folder,
                           struct error *err);

/* The job for the same stage and problem as another run's, on the same kind of
 * device if there is one; or NULL. */
const struct surveyed *survey_find(const struct survey *survey,
                                   const struct job *like);
const struct candidate *surveyed_candidate(const struct surveyed *surveyed,
                                           const struct bindings *config);

/* The fields of keys, as text in `arena`. `what` is as for run_trace_name. */
const char *trace_shared(const struct job *job, struct arena *arena,
                         const char *what);
const char *trace_recipe(struct job *job, struct arena *arena,
                         const struct toolchain *tools,
                         const struct value *config);
const char *trace_task(const struct job *job, struct arena *arena,
                       const struct toolchain *tools,
                       const struct value *config);
