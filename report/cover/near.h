/* For each configuration, the problems on which it reaches a threshold. */
#pragma once

#include "report/cover/data.h"
#include "report/cover/sets.h"

#define NO_PROBLEM SIZE_MAX

struct near {
    /* Its ids are indices of configurations. Problems without entries, and
     * the one left out, are no items. */
    struct sets sets;
    double *ratios; /* beside sets.items */
};

/* A ratio that is the threshold but for rounding reaches it. */
static inline bool reaches(double ratio, double threshold)
{
    return ratio >= threshold * (1 - 1e-12);
}

/* Adds to each configuration's count the problems that it reaches. Returns the
 * sum. */
size_t near_count(const struct cover_group *group, double threshold,
                  size_t left_out, size_t *counts);

struct near near_find(struct arena *arena, const struct cover_group *group,
                      double threshold, size_t left_out);

/* Swaps configurations of `ids`, and adds some while there are fewer than
 * `limit`, as long as that raises the mean ratio and uncovers nothing. */
void near_improve(struct arena *arena, const struct near *near, size_t limit,
                  struct choice *ids);
