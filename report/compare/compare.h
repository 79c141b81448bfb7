/* The winners of two runs, problem by problem. */
#pragma once

#include "core/results.h"

enum outcome {
    OUTCOME_SAME, /* within noise, or within the threshold */
    OUTCOME_FASTER,
    OUTCOME_SLOWER,
    OUTCOME_LOST, /* it had a winner, and has none */
    OUTCOME_NEW,
    OUTCOME_REMOVED,
    OUTCOME_OTHER_DEVICE,
    OUTCOME_KINDS,
};

struct change {
    const struct problem_result *old, *new; /* one may be NULL */
    enum outcome outcome;
    double ratio, low, high; /* new time over old; NAN unless both have one */
    /* As `ratio`, for the very same baseline; else NAN. */
    double baseline_ratio;
    bool by_baseline; /* each time was first divided by its baseline's */
};

struct comparison {
    struct change *changes;
    size_t count;
    size_t outcomes[OUTCOME_KINDS];
};

struct criteria {
    double threshold; /* a share of the old time */
    bool any_device;
    bool by_baseline; /* where both runs timed the very same baseline */
};

struct comparison compare_stages(struct arena *arena,
                                 const struct stage_result *old,
                                 const struct stage_result *new,
                                 struct criteria criteria);

/* Whether it has a winner, and not only a leader. */
bool has_winner(const struct problem_result *problem);
