/* A set-cover problem: sets of items, stored one after the other. */
#pragma once

#include "core/base/text.h"

struct sets {
    size_t nsets, nitems;
    size_t *starts;  /* nsets + 1 places in `items` */
    uint32_t *items; /* ascending within a set */
    uint32_t *ids;   /* what the caller knows each set as */
};

/* Some of the sets. Starts as {0}, and grows with PUSH. */
struct choice {
    uint32_t *sets;
    size_t count;
};

static inline size_t set_size(const struct sets *sets, size_t set)
{
    return sets->starts[set + 1] - sets->starts[set];
}

/* Runs with `member` pointing at each item of a set. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `member` */
#define EACH_MEMBER(member, sets, set)                                         \
    for (const uint32_t *member = (sets)->items + (sets)->starts[set],         \
                        *member##_end = member + set_size(sets, set);          \
         member < member##_end; member++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Empty, with room for `size` members in all. */
struct sets sets_new(struct arena *arena, size_t nsets, size_t nitems,
                     size_t size);

/* For each item, the sets that hold it. */
struct sets sets_transpose(struct arena *arena, const struct sets *sets);

/* Without the marked sets and items, and without sets that this empties. Either
 * list of marks may be NULL. */
struct sets sets_without(struct arena *arena, const struct sets *sets,
                         const bool *set_gone, const bool *item_gone);

/* Splits into parts that share no item. Returns how many. */
size_t sets_split(struct arena *arena, const struct sets *sets,
                  struct sets **parts);

/* Shrinks `sets` without changing the size of the smallest cover, and adds the
 * ids of the sets that it takes to `taken`. False if an item is in no set. */
bool sets_reduce(struct arena *arena, struct sets *sets, double deadline_ms,
                 struct choice *taken);
