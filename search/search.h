/* Which candidates come next: a pure function of the space, the observations
 * and the seed. Real runs and `ctuner simulate` both go through here. */
#pragma once

#include "core/spec/spec.h"

/* Candidates and their costs (lower is better; NAN for a failure). */
struct observations {
    struct points points;
    const double *costs;
};

struct search {
    const struct space *space;
    const struct search_settings *settings;
    struct observations seen; /* every earlier batch, in order */
    /* What other problems, devices or versions of the kernel measured, on this
     * space's axes, the most related first. It may guide, and may mislead. */
    const struct observations *priors;
    size_t npriors;
};

/* The size of the batch that follows `seen` candidates: 8 or more, whatever
 * the machine and the budget. */
size_t search_batch_size(const struct search_settings *settings, size_t seen);

/* The next batch: valid, distinct and not seen, the most promising first, since
 * a budget may cut it. It is short only when the space runs out. The settings'
 * `first` come before all else. */
bool search_propose(struct arena *arena, const struct search *search,
                    struct points *batch, struct error *err);
