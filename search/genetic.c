/* A genetic algorithm. Each batch is a generation, bred from the one before
 * and from the best of all. */
#include "search/picker.h"

#include <math.h>

enum {
    DEFAULT_ELITE = 9,
    TRIES_A_CHILD = 200,
};

static const double default_mutation = 0.1;
/* Children that are invalid or old raise the mutation rate up to this. */
static const double most_mutation = 0.5;

struct parents {
    const uint32_t **points; /* best first */
    size_t count;
};

static struct parents choose_parents(const struct picker *picker)
{
    const struct observations *seen = &picker->search->seen;
    const struct search_settings *settings = picker->search->settings;
    size_t count = seen->points.count;
    size_t elite = settings->elite ? settings->elite : DEFAULT_ELITE;
    size_t generation =
        settings->population ? settings->population : picker->size;
    const size_t *ranked = observations_rank(picker->arena, seen);
    struct parents parents = {0};

    for (size_t rank = 0; rank < count; rank++) {
        size_t index = ranked[rank];

        if (!isnan(seen->costs[index]) &&
            (rank < elite || index + generation >= count))
            PUSH(picker->arena, parents.points, parents.count) =
                point_at(&seen->points, picker->space->naxes, index);
    }
    return parents;
}

/* By rank, since an objective may have any scale and sign. */
static const uint32_t *draw_parent(struct picker *picker,
                                   const struct parents *parents)
{
    double draw = random_unit(&picker->random);

    return parents->points[(size_t)(draw * draw * draw * parents->count)];
}

static void breed(struct picker *picker, const struct parents *parents,
                  double mutation, uint32_t *child)
{
    const uint32_t *mother = draw_parent(picker, parents);
    const uint32_t *father = draw_parent(picker, parents);

    for (size_t i = 0; i < picker->nfree; i++) {
        size_t axis = picker->free_axes[i];

        child[axis] =
            (random_below(&picker->random, 2) ? mother : father)[axis];
        if (random_unit(&picker->random) < mutation)
            picker_mutate(picker, child, axis);
    }
}

static void add_child(struct picker *picker, const struct parents *parents,
                      uint32_t *child)
{
    double mutation = picker->search->settings->mutation;

    if (mutation == 0)
        mutation = default_mutation;
    for (int tries = 0; tries < TRIES_A_CHILD; tries++) {
        breed(picker, parents, mutation, child);
        if (space_contains(picker->space, child) && picker_take(picker, child))
            return;
        if (mutation < most_mutation)
            mutation *= 1.02;
    }
}

bool pick_genetic(struct picker *picker, struct error *err)
{
    struct parents parents = choose_parents(picker);
    uint32_t *child = NEW(picker->arena, uint32_t, picker->space->naxes);

    if (parents.count < 2)
        return pick_random(picker, err);
    for (size_t i = picker->batch.count; i < picker->size; i++)
        add_child(picker, &parents, child);
    return true;
}
