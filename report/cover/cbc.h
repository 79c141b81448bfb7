/* The exact solver, CBC.
 *
 * It is loaded when first needed, since it brings a dozen libraries that no
 * other command should wait for or depend on. It runs in a fork, since it
 * overruns its own time limit, prints, and takes over signals. */
#pragma once

#include "report/cover/sets.h"

struct cbc_job;

struct cbc_answer {
    bool found;
    struct choice choice; /* indices of sets, if `found` */
    bool finished;        /* nothing better than `choice` exists */
    double bound;         /* on the sets needed; 0 if none is known */
};

/* Whether a job could not start for want of the library. */
bool cbc_was_missed(void);

/* Each gives NULL if CBC cannot be run. */

/* Seeks the smallest cover that has at most `limit` sets. */
struct cbc_job *cbc_start_cover(struct arena *arena, const struct sets *sets,
                                size_t limit, double deadline_ms);
/* Seeks up to `limit` sets that hold the most items, and more than `known`. */
struct cbc_job *cbc_start_most(struct arena *arena, const struct sets *sets,
                               size_t limit, size_t known, double deadline_ms);

bool cbc_has_ended(const struct cbc_job *job);
/* Waits for the job, but little past its deadline. `job` may be NULL. */
struct cbc_answer cbc_finish(struct arena *arena, struct cbc_job *job);
