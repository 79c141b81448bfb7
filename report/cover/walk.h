/* Finds small covers quickly, and proves nothing: a greedy start, then swaps
 * that are steered by weights, which grow on the items that stay uncovered. */
#pragma once

#include "report/cover/sets.h"

struct walk;

/* Every item is in some set. */
struct walk *walk_start(struct arena *arena, const struct sets *sets,
                        const struct sets *holders);

/* Goes on until the best cover has at most `goal` sets, or `effort` updates
 * have brought no smaller one. The same calls give the same covers. */
void walk_on(struct walk *walk, size_t goal, uint64_t effort,
             double deadline_ms);

/* Indices of sets. Valid until the next walk_on. */
struct choice walk_best(const struct walk *walk);
