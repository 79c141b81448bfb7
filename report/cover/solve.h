/* The smallest cover. Reductions, a local search and a bound settle most of a
 * problem, and CBC the rest. */
#pragma once

#include "report/cover/sets.h"

struct solution {
    struct choice choice; /* ids of sets */
    size_t bound;         /* no cover is smaller */
};

/* Every item is in some set, and no set is empty. Gives a cover whatever the
 * deadline. If `enough` is not 0, stops once it is known whether that many sets
 * will do. */
struct solution solve_cover(struct arena *arena, const struct sets *sets,
                            size_t enough, double deadline_ms);

/* The ids of up to `limit` sets that hold the most items. */
struct choice solve_most(struct arena *arena, const struct sets *sets,
                         size_t limit, double deadline_ms, bool *optimal);
