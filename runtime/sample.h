/* How many samples a candidate gets, and what its record then says. */
#pragma once

#include "runtime/heat.h"

struct trial {
    struct runner runner;
    double first_ms;       /* the least of the check's */
    const char *stopped;   /* why; NULL while it is sampled */
    bool leans_on_reading; /* the baseline did not run beside it */
    struct timing_record record;
};

/* Checks and times the trials, whose runners are started, and fills their
 * records but for the epoch. A NULL `baseline` makes each its own. */
bool sample_trials(struct bench *bench, const struct candidate *baseline,
                   struct trial *trials, size_t count, struct error *err);
