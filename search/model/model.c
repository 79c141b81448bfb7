/* Bayesian optimisation. Each pick has the highest expected improvement, given
 * that the picks before it will be measured too: that spreads a batch out. */
#include "search/model/shortlist.h"

#include <math.h>

enum {
    NBLOCKS = 8,
    NCHOICES = NBLOCKS * GP_LANES, /* points that compete for */
    MOST_PICKS = 64,               /* so many places */
};

struct choices {
    struct point_set set;
    float *rows;
    struct gp_block blocks[NBLOCKS];
    size_t nblocks;
};

static void gather(const struct picker *picker,
                   const struct surrogate *surrogate,
                   const struct points *shortlist, struct choices *choices)
{
    const struct points *points = &choices->set.points;
    size_t naxes = picker->space->naxes;

    choices->set = (struct point_set){.arena = picker->arena, .naxes = naxes};
    for (size_t i = 0; i < shortlist->count && points->count < NCHOICES; i++) {
        const uint32_t *point = point_at(shortlist, naxes, i);

        if (point_set_find(&picker->taken, point) == POINT_ABSENT)
            point_set_add(&choices->set, point);
    }
    choices->nblocks = 0;
    for (size_t at = 0; at < points->count; at += GP_LANES)
        surrogate_predict(surrogate, point_at(points, naxes, at),
                          points->count - at < GP_LANES ? points->count - at
                                                        : GP_LANES,
                          choices->rows + at * surrogate->width,
                          &choices->blocks[choices->nblocks++]);
}

/* At least one is not `picked`. */
static size_t most_promising(const struct surrogate *surrogate,
                             const struct choices *choices, const bool *picked)
{
    size_t best = POINT_ABSENT;
    double most = -INFINITY;

    for (size_t i = 0; i < choices->set.points.count; i++) {
        if (picked[i])
            continue;

        double promise = surrogate_promise(
            surrogate, &choices->blocks[i / GP_LANES], i % GP_LANES);

        if (best == POINT_ABSENT || promise > most) {
            best = i;
            most = promise;
        }
    }
    return best;
}

static void pick_among(struct picker *picker, const struct surrogate *surrogate,
                       struct choices *choices)
{
    const struct points *points = &choices->set.points;
    bool picked[NCHOICES] = {0};

    for (size_t i = 0;
         i < MOST_PICKS && i < points->count && !picker_full(picker); i++) {
        size_t best = most_promising(surrogate, choices, picked);

        picked[best] = true;
        picker_take(picker, point_at(points, picker->space->naxes, best));
        gp_assume(&surrogate->gp, choices->blocks, choices->nblocks, best,
                  choices->rows + best * surrogate->width);
    }
}

/* After a small edit, it is likely to win again. */
static void take_earlier_winner(struct picker *picker, const struct hint *hint)
{
    if (picker->search->seen.points.count || !hint->nsources)
        return;

    const uint32_t *winner = hint->sources[0].scores.set.points.indices;

    if (space_contains(picker->space, winner))
        picker_take(picker, winner);
}

bool pick_model(struct picker *picker, struct error *err)
{
    const struct surrogate *surrogate = surrogate_new(picker);
    struct choices choices = {
        .rows = NEW(picker->arena, float, NCHOICES * surrogate->width)};
    struct points shortlist;

    take_earlier_winner(picker, &surrogate->hint);
    if (!shortlist_find(picker, surrogate, &shortlist, err))
        return false;
    for (size_t i = 0; i < NBLOCKS; i++)
        choices.blocks[i] =
            gp_block_new(picker->arena, &surrogate->gp, MOST_PICKS);
    do {
        gather(picker, surrogate, &shortlist, &choices);
        pick_among(picker, surrogate, &choices);
    } while (choices.nblocks && !picker_full(picker));
    return true;
}
