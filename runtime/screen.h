/* The measuring step: check each candidate's output, then time it for as long
 * as it is in the running. */
#pragma once

#include "runtime/bench.h"

/* Does whatever the store lacks for these configurations, compiles included.
 * One that cannot be done gets a note. A NULL `baseline` makes each its own.
 * The job's anchor is set. */
bool screen(struct job *job, const struct candidate *baseline,
            const struct value *const *configs, size_t count,
            struct error *err);

/* Runs the reference for `config`, unless the store knows its outputs. */
bool expectation_ensure(struct bench *bench, const struct value *config,
                        struct error *err);

/* Sets the job's anchor, and makes the baseline ready to run. */
bool baseline_ensure(struct job *job, const struct value *config,
                     struct candidate *baseline, struct error *err);
/* Runs configurations until the search has a baseline or a `failure`. */
bool baseline_settle(struct job *job, struct baseline_search *search,
                     struct error *err);
