/* Costs, turned into what the model learns. */
#pragma once

#include "search/point_set.h"
#include "search/search.h"

/* Distinct points, best first. Higher scores are better; their mean is 0 and
 * their variance 1, unless all are equal. */
struct scores {
    struct point_set set;
    float *values;
};

struct scores scores_new(struct arena *arena, size_t naxes,
                         const struct observations *observations);

/* Up to `limit` of them to learn from: the best, and an even spread of the
 * rest. */
struct scores scores_thin(const struct scores *scores, size_t limit);
