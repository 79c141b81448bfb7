/* results.json. docs/results.md describes each field. A figure that is not
 * known is NAN here, and left out there. */
#pragma once

#include "core/base/error.h"
#include "core/value.h"
#include "core/verdict.h"

enum {
    RESULTS_FORMAT = 1
};

struct candidate_result {
    struct bindings config;
    struct verdict verdict;
    double time_ms;   /* from the screen, corrected by its device's baseline */
    double objective; /* only if the spec has one */
    double noise;     /* standard error of time_ms, as a share of it */
    size_t samples;
    struct bindings resources;
};

/* A configuration in the race. */
struct finalist {
    struct bindings config;
    double time_ms;
    double speedup, low, high; /* over the baseline, with a 99% interval */
    bool tied;                 /* not shown to differ from the best */
};

/* The baseline on one device, before, between and after new timings. */
struct baseline_track {
    const char *device;
    const double *times_ms;
    size_t count;
};

/* One problem on one kind of device. */
struct problem_result {
    struct bindings problem;
    const char *device;
    const char *target;
    int64_t cores, max_threads, max_shared;
    double raw, valid;
    bool valid_is_estimate;
    double flops;
    const char *skipped; /* why it was left out, or NULL */
    const char *error;   /* why it has no winner, or NULL */

    bool has_baseline;
    struct bindings baseline;
    struct key baseline_key; /* of its measurement; zero if not known */
    double baseline_ms, drift;
    struct baseline_track *tracks;
    size_t ntracks;

    bool has_best;
    bool raced; /* false while `best` is only the screen's leader */
    bool best_is_baseline;
    struct finalist best;
    struct finalist *finalists; /* best first; without the baseline */
    size_t nfinalists;

    struct candidate_result *candidates; /* in the order tried */
    size_t ncandidates;
    size_t planned; /* the most candidates that this run will try */
};

struct stage_result {
    const char *name;
    const char *definition; /* see struct stage; may be NULL */
    bool is_rate;
    struct problem_result *problems;
    size_t nproblems;
};

struct work {
    size_t compiled, timed;
    size_t compiles_reused, timings_reused;
};

/* The file's own `problems` are those of the last stage. */
struct results {
    const char *name;
    const char *backend;
    bool complete;               /* false if the run has not ended */
    struct stage_result *stages; /* at least one */
    size_t nstages;
    struct work work;
    struct strings warnings;
};

const struct stage_result *results_last(const struct results *results);
void results_print(struct text *out, const struct results *results);
/* Takes any file that has the fields of format 1, whoever wrote it. */
bool results_parse(struct arena *arena, const char *name, struct bytes text,
                   struct results *results, struct error *err);
bool results_read(struct arena *arena, const char *path,
                  struct results *results, struct error *err);

/* Up to `limit` indices of working candidates: the winner and the finalists by
 * the race, then the others by the screen. Returns how many. */
size_t results_rank(struct arena *arena, const struct problem_result *problem,
                    size_t limit, size_t **indices);

/* What is minimised: the objective if there is one, else the time. */
double candidate_cost(const struct candidate_result *candidate);

/* False if no candidate works. */
bool results_extremes(const struct problem_result *problem,
                      const struct candidate_result **fastest,
                      const struct candidate_result **slowest);
