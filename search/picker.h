/* What the strategies share: the batch that is being filled, and ways to find
 * new points. Axes are always visited by name, so that the order of the spec's
 * lines changes nothing. */
#pragma once

#include "core/base/random.h"
#include "search/point_set.h"
#include "search/search.h"

struct picker {
    struct arena *arena;
    const struct search *search;
    const struct space *space;
    size_t *free_axes; /* those with a choice, by name */
    size_t nfree;
    struct point_set taken; /* seen, or in the batch */
    struct points batch;
    size_t size;          /* of a full batch */
    struct random random; /* its own for each seed and round */
};

struct picker picker_new(struct arena *arena, const struct search *search,
                         size_t size);
bool picker_full(const struct picker *picker);
/* Adds a valid point, unless it is taken or the batch is full. */
bool picker_take(struct picker *picker, const uint32_t *point);
void picker_take_all(struct picker *picker, const struct points *points);

/* Gives one axis another value: as often a near one as any. */
void picker_mutate(struct picker *picker, uint32_t *point, size_t axis);

/* 0 counts too: it mostly means "off". */
bool is_power_of_two(struct value value);

/* The indices of `observations`, best first and failures last. */
size_t *observations_rank(struct arena *arena,
                          const struct observations *observations);

/* The strategies, a file each. One may leave the batch short: `random` then
 * fills it. */
typedef bool strategy_fn(struct picker *picker, struct error *err);
strategy_fn pick_grid, pick_random, pick_genetic, pick_model;
