/* A run's results, from the store and the journal, finished or not. */
#pragma once

#include "core/run/course.h"
#include "core/run/journal.h"

/* The `skipped` of a job whose turn is yet to come. */
#define JOB_WAITS "the stage before has not ended"

struct gathering {
    struct run *run;
    struct arena *arena;
    struct results *results;
    struct events events;
    struct map counted;    /* steps, so that shared ones count once */
    bool earlier_are_over; /* each stage so far can feed the next */
    /* If set, sees each job that is not skipped. */
    void (*visit)(void *context, struct job *job, const struct course *course);
    void *context;
};

struct gathering gathering_start(struct run *run, struct arena *arena,
                                 struct results *results);
/* Adds the stages before `end` that the results do not hold yet. */
bool gather_stages(struct gathering *gathering, size_t end, struct error *err);

/* Adds all that are left. */
bool gather_rest(struct gathering *gathering, struct error *err);

/* The results of all stages. */
bool run_gather(struct run *run, struct arena *arena, struct results *results,
                struct error *err);

/* Opens and lists a job, with the stages before its own if it has any. */
bool job_load(struct run *run, size_t index, struct arena *arena,
              struct job *job, struct error *err);

/* What a reader of `folder` wants: results.json if the last ninja got that far,
 * else the results so far. */
bool results_of_folder(struct arena *arena, const char *folder,
                       const struct backend *const *backends,
                       struct results *results, struct error *err);
/* The file whose presence says that it did, in the run's state folder. */
#define FINISHED_FILE "finished"

/* Fills `result` for a job that is listed or skipped, and counts its work. */
bool gather_job(struct gathering *gathering, struct job *job,
                struct problem_result *result, struct error *err);
/* Adds what a reader should know of one job's results. */
void add_job_warnings(struct gathering *gathering, struct job *job,
                      const struct course *course,
                      const struct problem_result *result);
