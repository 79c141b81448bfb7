/* A lower bound on the size of a cover, from a price on each item (Lagrangian
 * relaxation, by subgradient steps). */
#pragma once

#include "report/cover/sets.h"

struct bound {
    double size; /* no cover is smaller */
    /* For each set: a cover that holds it is at least this much larger. */
    double *penalties;
};

/* `known` is the size of some cover. */
struct bound bound_find(struct arena *arena, const struct sets *sets,
                        size_t known, double deadline_ms);

/* The whole number of sets that a computed bound proves. */
size_t bound_round(double size);
