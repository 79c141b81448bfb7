#include "report/cover/near.h"

#include <string.h>

#define NO_SET UINT32_MAX

enum {
    MAX_ROUNDS = 4
};

struct improver {
    const struct near *near;
    struct sets holders;
    struct choice chosen; /* indices of sets */
    double *reached;      /* for each item, without the set in question */
    bool *needed;         /* the items that only that set holds */
};

size_t near_count(const struct cover_group *group, double threshold,
                  size_t left_out, size_t *counts)
{
    size_t sum = 0;

    for (size_t p = 0; p < group->nproblems; p++) {
        const struct cover_problem *problem = group->problems[p];

        for (size_t i = 0; p != left_out && i < problem->count; i++)
            if (reaches(problem->entries[i].ratio, threshold)) {
                counts[problem->entries[i].config]++;
                sum++;
            }
    }
    return sum;
}

struct near near_find(struct arena *arena, const struct cover_group *group,
                      double threshold, size_t left_out)
{
    size_t *next = NEW(arena, size_t, group->nconfigs + 1);
    size_t size = near_count(group, threshold, left_out, next);
    struct near near = {sets_new(arena, group->nconfigs, 0, size),
                        NEW(arena, double, size + 1)};
    struct sets *sets = &near.sets;

    for (size_t c = 0; c < group->nconfigs; c++) {
        size_t count = next[c];

        if (!count)
            continue;
        next[c] = sets->starts[sets->nsets];
        sets->ids[sets->nsets] = c;
        sets->starts[++sets->nsets] = next[c] + count;
    }
    for (size_t p = 0; p < group->nproblems; p++) {
        const struct cover_problem *problem = group->problems[p];

        if (p == left_out || !problem->count)
            continue;
        for (size_t i = 0; i < problem->count; i++) {
            struct entry entry = problem->entries[i];

            if (reaches(entry.ratio, threshold)) {
                near.ratios[next[entry.config]] = entry.ratio;
                sets->items[next[entry.config]++] = sets->nitems;
            }
        }
        sets->nitems++;
    }
    return near;
}

static void find_reached(struct improver *im, size_t without)
{
    const struct sets *sets = &im->near->sets;

    memset(im->reached, 0, sets->nitems * sizeof *im->reached);
    for (size_t i = 0; i < im->chosen.count; i++) {
        if (i == without)
            continue;
        EACH_MEMBER (item, sets, im->chosen.sets[i]) {
            double ratio = im->near->ratios[item - sets->items];

            if (ratio > im->reached[*item])
                im->reached[*item] = ratio;
        }
    }
}

/* What `set` adds to the sum of ratios; 0 unless it has all needed items. */
static double gain_of(const struct improver *im, size_t set, size_t nneeded)
{
    const struct sets *sets = &im->near->sets;
    double gain = 0;

    EACH_MEMBER (item, sets, set) {
        double ratio = im->near->ratios[item - sets->items];

        if (ratio > im->reached[*item])
            gain += ratio - im->reached[*item];
        nneeded -= im->needed[*item];
    }
    return nneeded ? 0 : gain;
}

static bool swap_one(struct improver *im, size_t place)
{
    const struct sets *sets = &im->near->sets;
    uint32_t old = im->chosen.sets[place], best = old;
    uint32_t rarest = sets->items[sets->starts[old]];
    size_t nneeded = 0;

    find_reached(im, place);
    EACH_MEMBER (item, sets, old) {
        im->needed[*item] = im->reached[*item] == 0;
        if (im->needed[*item] &&
            (!nneeded++ ||
             set_size(&im->holders, *item) < set_size(&im->holders, rarest)))
            rarest = *item;
    }

    double most = gain_of(im, old, nneeded);

    EACH_MEMBER (set, &im->holders, rarest) {
        double gain = gain_of(im, *set, nneeded);

        if (gain > most + 1e-9) {
            most = gain;
            best = *set;
        }
    }
    EACH_MEMBER (item, sets, old)
        im->needed[*item] = false;
    im->chosen.sets[place] = best;
    return best != old;
}

static bool add_one(struct arena *arena, struct improver *im)
{
    uint32_t best = NO_SET;
    double most = 1e-9;

    find_reached(im, SIZE_MAX);
    for (size_t set = 0; set < im->near->sets.nsets; set++) {
        double gain = gain_of(im, set, 0);

        if (gain > most) {
            most = gain;
            best = set;
        }
    }
    if (best != NO_SET)
        PUSH(arena, im->chosen.sets, im->chosen.count) = best;
    return best != NO_SET;
}

/* The ids ascend. */
static uint32_t set_of(const struct sets *sets, uint32_t id)
{
    size_t low = 0, high = sets->nsets;

    while (high - low > 1) {
        size_t middle = (low + high) / 2;

        *(sets->ids[middle] <= id ? &low : &high) = middle;
    }
    return low;
}

void near_improve(struct arena *arena, const struct near *near, size_t limit,
                  struct choice *ids)
{
    struct improver im = {
        .near = near,
        .holders = sets_transpose(arena, &near->sets),
        .reached = NEW(arena, double, near->sets.nitems + 1),
        .needed = NEW(arena, bool, near->sets.nitems + 1),
    };
    bool changed = true;

    for (size_t i = 0; i < ids->count; i++)
        PUSH(arena, im.chosen.sets, im.chosen.count) =
            set_of(&near->sets, ids->sets[i]);
    while (im.chosen.count < limit && add_one(arena, &im))
        continue;
    for (int round = 0; changed && round < MAX_ROUNDS; round++) {
        changed = false;
        for (size_t i = 0; i < im.chosen.count; i++)
            changed |= swap_one(&im, i);
    }
    for (size_t i = 0; i < im.chosen.count; i++)
        im.chosen.sets[i] = near->sets.ids[im.chosen.sets[i]];
    *ids = im.chosen;
}
