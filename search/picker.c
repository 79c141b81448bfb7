#include "search/picker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void find_free_axes(struct picker *picker)
{
    const struct axis *axes = picker->space->axes;
    size_t *sorted = NEW(picker->arena, size_t, picker->space->naxes);

    for (size_t axis = 0; axis < picker->space->naxes; axis++) {
        if (axes[axis].count < 2)
            continue;

        size_t at = picker->nfree++;

        for (; at && strcmp(axes[sorted[at - 1]].name, axes[axis].name) > 0;
             at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = axis;
    }
    picker->free_axes = sorted;
}

struct picker picker_new(struct arena *arena, const struct search *search,
                         size_t size)
{
    const struct points *seen = &search->seen.points;
    size_t naxes = search->space->naxes;
    struct random seed = {search->settings->seed};
    struct random round = {random_next(&seed) + seen->count};
    struct picker picker = {
        .arena = arena,
        .search = search,
        .space = search->space,
        .taken = {.arena = arena, .naxes = naxes},
        .batch.indices = NEW(arena, uint32_t, size * naxes + 1),
        .size = size,
        .random = {random_next(&round)},
    };

    find_free_axes(&picker);
    for (size_t i = 0; i < seen->count; i++)
        point_set_add(&picker.taken, point_at(seen, naxes, i));
    return picker;
}

bool picker_full(const struct picker *picker)
{
    return picker->batch.count == picker->size;
}

bool picker_take(struct picker *picker, const uint32_t *point)
{
    size_t naxes = picker->space->naxes;

    if (picker_full(picker) || !point_set_add(&picker->taken, point))
        return false;
    memcpy(picker->batch.indices + picker->batch.count++ * naxes, point,
           naxes * sizeof *point);
    return true;
}

void picker_take_all(struct picker *picker, const struct points *points)
{
    for (size_t i = 0; i < points->count && !picker_full(picker); i++)
        picker_take(picker, point_at(points, picker->space->naxes, i));
}

void picker_mutate(struct picker *picker, uint32_t *point, size_t axis)
{
    struct random *random = &picker->random;
    uint64_t count = picker->space->axes[axis].count;
    uint64_t old = point[axis];

    if (random_below(random, 2)) {
        point[axis] = (old + 1 + random_below(random, count - 1)) % count;
        return;
    }

    uint64_t step = 1 + random_below(random, 1 + count / 16);
    bool up = old < step || (old + step < count && random_below(random, 2));

    point[axis] = up ? (old + step) % count : old - step;
}

bool is_power_of_two(struct value value)
{
    return value.kind == VALUE_INT && value.integer >= 0 &&
           (value.integer & (value.integer - 1)) == 0;
}

struct ranked {
    double cost;
    size_t index;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;

    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

size_t *observations_rank(struct arena *arena,
                          const struct observations *observations)
{
    size_t count = observations->points.count;
    struct ranked *ranked = NEW(arena, struct ranked, count + 1);
    size_t *indices = NEW(arena, size_t, count + 1);

    for (size_t i = 0; i < count; i++) {
        double cost = observations->costs[i];

        ranked[i] = (struct ranked){isfinite(cost) ? cost : INFINITY, i};
    }
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    for (size_t i = 0; i < count; i++)
        indices[i] = ranked[i].index;
    return indices;
}
