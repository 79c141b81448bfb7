#include "search/model/shortlist.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEAST_CENTRES = 4,     /* whose neighbours one step looks at */
    MOST_NEIGHBOURS = 256, /* that differ from a centre on one axis */
    LEAPS = 16,            /* valid ones that differ on two or three */
    TRIES_A_LEAP = 8,
    LEAST_CLIMBS = 2,
    MOST_CLIMBS = 8,
};

struct prospect {
    double promise;
    size_t index; /* in the pool */
    bool explored;
};

struct finder {
    struct picker *picker;
    const struct surrogate *surrogate;
    size_t naxes;
    size_t quota; /* of new points from each step */
    struct point_set pool;
    struct prospect *prospects; /* those of the pool that are rated */
    size_t nprospects;
    uint32_t *centre, *point;
    float *rows;
    struct gp_block block;
};

static bool offer(struct finder *finder, const uint32_t *point)
{
    return point_set_find(&finder->picker->taken, point) == POINT_ABSENT &&
           space_contains(finder->picker->space, point) &&
           point_set_add(&finder->pool, point);
}

static bool offer_mutant(struct finder *finder, int changes)
{
    struct picker *picker = finder->picker;

    memcpy(finder->point, finder->centre, finder->naxes * sizeof(uint32_t));
    while (picker->nfree && changes--)
        picker_mutate(
            picker, finder->point,
            picker->free_axes[random_below(&picker->random, picker->nfree)]);
    return offer(finder, finder->point);
}

static void offer_axis(struct finder *finder, size_t axis)
{
    uint32_t *point = finder->point;

    memcpy(point, finder->centre, finder->naxes * sizeof *point);
    for (point[axis] = 0; point[axis] < finder->picker->space->axes[axis].count;
         point[axis]++)
        offer(finder, point);
}

/* Leaps get past constraints that tie axes together. */
static void offer_around(struct finder *finder, const uint32_t *centre)
{
    const struct picker *picker = finder->picker;
    size_t neighbours = 0;

    memcpy(finder->centre, centre, finder->naxes * sizeof *centre);
    for (size_t i = 0; i < picker->nfree; i++)
        neighbours += picker->space->axes[picker->free_axes[i]].count - 1;
    if (neighbours <= MOST_NEIGHBOURS)
        for (size_t i = 0; i < picker->nfree; i++)
            offer_axis(finder, picker->free_axes[i]);
    else
        for (int i = 0; i < MOST_NEIGHBOURS; i++)
            offer_mutant(finder, 1);
    for (int i = 0, found = 0; i < LEAPS * TRIES_A_LEAP && found < LEAPS; i++)
        found += offer_mutant(finder, 2 + i % 2);
}

/* Whether a step that began with `before` points needs another centre. */
static bool wants_centre(const struct finder *finder, size_t centres,
                         size_t before)
{
    return centres < LEAST_CENTRES ||
           (centres < finder->picker->size &&
            finder->pool.points.count - before < finder->quota);
}

static void offer_around_best(struct finder *finder)
{
    const struct points *best = &finder->surrogate->seen.set.points;

    for (size_t i = 0; i < best->count && wants_centre(finder, i, 0); i++)
        offer_around(finder, point_at(best, finder->naxes, i));
}

static void offer_hinted(struct finder *finder)
{
    const struct hint *hint = &finder->surrogate->hint;

    for (size_t i = 0; i < hint->nsources; i++) {
        const struct points *best = &hint->sources[i].scores.set.points;
        size_t wanted = finder->quota / hint->nsources;

        for (size_t rank = 0; rank < best->count && wanted; rank++)
            wanted -= offer(finder, point_at(best, finder->naxes, rank));
    }
}

/* Makes up for a space in which few points have neighbours. */
static bool offer_random(struct finder *finder, struct error *err)
{
    struct picker *picker = finder->picker;
    struct points points = picker->space->points;
    size_t found = finder->pool.points.count, count = finder->quota;

    if (found < finder->quota)
        count += finder->quota - found;
    if (!picker->space->listed &&
        !space_shuffled(picker->arena, picker->space,
                        random_next(&picker->random), count, &points, err))
        return false;

    bool all = points.count <= 2 * count;

    for (size_t i = 0; i < (all ? points.count : count); i++)
        offer(finder,
              point_at(&points, finder->naxes,
                       all ? i : random_below(&picker->random, points.count)));
    return true;
}

static int compare_prospects(const void *left, const void *right)
{
    const struct prospect *a = left, *b = right;

    if (a->promise != b->promise)
        return a->promise > b->promise ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static void rate_new_points(struct finder *finder)
{
    const struct points *pool = &finder->pool.points;

    for (size_t at = finder->nprospects; at < pool->count; at += GP_LANES) {
        size_t lanes =
            pool->count - at < GP_LANES ? pool->count - at : GP_LANES;

        surrogate_predict(finder->surrogate, point_at(pool, finder->naxes, at),
                          lanes, finder->rows, &finder->block);
        for (size_t i = 0; i < lanes; i++)
            PUSH(finder->picker->arena, finder->prospects, finder->nprospects) =
                (struct prospect){
                    surrogate_promise(finder->surrogate, &finder->block, i),
                    at + i, false};
    }
    if (finder->nprospects)
        qsort(finder->prospects, finder->nprospects, sizeof *finder->prospects,
              compare_prospects);
}

static void climb(struct finder *finder)
{
    size_t before = finder->pool.points.count, centres = 0;

    for (size_t i = 0; i < before && wants_centre(finder, centres, before);
         i++) {
        struct prospect *prospect = &finder->prospects[i];

        if (prospect->explored)
            continue;
        prospect->explored = true;
        centres++;
        offer_around(finder, point_at(&finder->pool.points, finder->naxes,
                                      prospect->index));
    }
    rate_new_points(finder);
}

/* With nothing to go by, climbing would start every seed at the same points. */
static bool should_climb(const struct finder *finder, int climbs)
{
    const struct surrogate *surrogate = finder->surrogate;

    if (!finder->nprospects ||
        (!surrogate->gp.count && !surrogate->hint.nsources))
        return false;
    return climbs < LEAST_CLIMBS ||
           (climbs < MOST_CLIMBS && !finder->prospects[0].explored);
}

bool shortlist_find(struct picker *picker, const struct surrogate *surrogate,
                    struct points *points, struct error *err)
{
    struct arena *arena = picker->arena;
    size_t naxes = picker->space->naxes;
    struct finder finder = {
        .picker = picker,
        .surrogate = surrogate,
        .naxes = naxes,
        .quota = 200 + 2 * picker->size,
        .pool = {.arena = arena, .naxes = naxes},
        .centre = NEW(arena, uint32_t, naxes),
        .point = NEW(arena, uint32_t, naxes),
        .rows = NEW(arena, float, GP_LANES * surrogate->width),
        .block = gp_block_new(arena, &surrogate->gp, 0),
    };

    offer_around_best(&finder);
    offer_hinted(&finder);
    if (!offer_random(&finder, err))
        return false;
    rate_new_points(&finder);
    for (int climbs = 0; should_climb(&finder, climbs); climbs++)
        climb(&finder);

    points->count = finder.nprospects;
    points->indices = NEW(arena, uint32_t, points->count * naxes + 1);
    for (size_t i = 0; i < points->count; i++)
        memcpy(points->indices + i * naxes,
               point_at(&finder.pool.points, naxes, finder.prospects[i].index),
               naxes * sizeof(uint32_t));
    return true;
}
