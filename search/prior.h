/* Carries times over from another space: that of another problem, device or
 * version of the kernel. */
#pragma once

#include "search/point_set.h"
#include "search/search.h"

struct prior_rows {
    struct point_set set;
    double *costs;
};

struct prior {
    const struct space *space;
    const struct value *defaults;
    uint32_t *point;
    struct prior_rows exact, moved;
};

/* `defaults` is a configuration, for the parameters that rows lack. If it is
 * NULL, they may lack only those with one value. */
struct prior prior_new(struct arena *arena, const struct space *space,
                       const struct value *defaults);

/* A number that its axis lacks moves to a close one that it has, as between
 * divisors(96) and divisors(100); if none is close and the axis has a choice,
 * the row is dropped. Other
 * parameters are ignored, and the lowest cost at a point counts. */
void prior_add(struct prior *prior, const struct bindings *config, double cost);

/* A row that had to move never overrules one that did not. */
struct observations prior_finish(struct prior *prior);

/* Of `count` rows, best first, a prior keeps the best and an even spread of the
 * rest. Gives the rank of the one after `rank`. */
size_t prior_next_kept(size_t rank, size_t count);
