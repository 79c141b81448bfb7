/* A genetic algorithm. Each batch is a generation, bred from the one before
 * and from the best of all. Of each small brood, only the child with the most
 * promising genes is tried. */
#include "search/picker.h"

#include <math.h>
#include <string.h>

enum {
    DEFAULT_ELITE = 9,
    BROOD = 3,
    TRIES_A_BROOD = 200,
    DRAWS_FOR_A_POWER = 3, /* mutations lean towards powers of two */
};

static const double default_mutation = 0.1;
/* Children that are invalid or old raise the mutation rate up to this. */
static const double most_mutation = 0.5;

/* How the points with one value on one axis have ranked: from 0.5 for the best
 * down to -0.5. */
struct gene {
    double sum;
    size_t count;
};

struct breeder {
    struct picker *picker;
    const uint32_t **parents; /* best first */
    size_t nparents;
    struct gene **genes; /* by axis and value */
    uint32_t *child, *favourite;
};

static void choose_parents(struct breeder *breeder, const size_t *ranked)
{
    const struct picker *picker = breeder->picker;
    const struct observations *seen = &picker->search->seen;
    const struct search_settings *settings = picker->search->settings;
    size_t count = seen->points.count;
    size_t elite = settings->elite ? settings->elite : DEFAULT_ELITE;
    size_t generation =
        settings->population ? settings->population : picker->size;

    for (size_t rank = 0; rank < count; rank++) {
        size_t index = ranked[rank];

        if (isfinite(seen->costs[index]) &&
            (rank < elite || index + generation >= count))
            PUSH(picker->arena, breeder->parents, breeder->nparents) =
                point_at(&seen->points, picker->space->naxes, index);
    }
}

static void rate_genes(struct breeder *breeder, const size_t *ranked)
{
    const struct picker *picker = breeder->picker;
    const struct points *seen = &picker->search->seen.points;
    size_t naxes = picker->space->naxes;

    breeder->genes = NEW(picker->arena, struct gene *, naxes);
    for (size_t axis = 0; axis < naxes; axis++) {
        struct gene *genes =
            NEW(picker->arena, struct gene, picker->space->axes[axis].count);

        for (size_t rank = 0; rank < seen->count; rank++) {
            struct gene *gene =
                &genes[point_at(seen, naxes, ranked[rank])[axis]];

            gene->sum += 0.5 - (rank + 0.5) / seen->count;
            gene->count++;
        }
        breeder->genes[axis] = genes;
    }
}

/* Each gene starts with one best rank, so that untried ones get their turn. */
static double child_promise(const struct breeder *breeder)
{
    double promise = 0;

    for (size_t i = 0; i < breeder->picker->nfree; i++) {
        size_t axis = breeder->picker->free_axes[i];
        const struct gene *gene = &breeder->genes[axis][breeder->child[axis]];

        promise += (gene->sum + 0.5) / (gene->count + 1);
    }
    return promise;
}

/* By rank, since an objective may have any scale and sign. */
static const uint32_t *draw_parent(struct breeder *breeder)
{
    double draw = random_unit(&breeder->picker->random);

    return breeder->parents[(size_t)(draw * draw * draw * breeder->nparents)];
}

static void mutate(struct picker *picker, uint32_t *child, size_t axis)
{
    uint32_t inherited = child[axis];

    for (int i = 0; i < DRAWS_FOR_A_POWER; i++) {
        child[axis] = inherited;
        picker_mutate(picker, child, axis);
        if (is_power_of_two(picker->space->axes[axis].values[child[axis]]))
            return;
    }
}

/* Whether the child is valid and new. */
static bool breed(struct breeder *breeder, double mutation)
{
    struct picker *picker = breeder->picker;
    const uint32_t *mother = draw_parent(breeder);
    const uint32_t *father = draw_parent(breeder);
    uint32_t *child = breeder->child;

    for (size_t i = 0; i < picker->nfree; i++) {
        size_t axis = picker->free_axes[i];

        child[axis] =
            (random_below(&picker->random, 2) ? mother : father)[axis];
        if (random_unit(&picker->random) < mutation)
            mutate(picker, child, axis);
    }
    return point_set_find(&picker->taken, child) == POINT_ABSENT &&
           space_contains(picker->space, child);
}

static void raise_brood(struct breeder *breeder)
{
    struct picker *picker = breeder->picker;
    double mutation = picker->search->settings->mutation, most = -INFINITY;
    int born = 0;

    if (mutation == 0)
        mutation = default_mutation;
    for (int tries = 0; tries < TRIES_A_BROOD && born < BROOD; tries++) {
        if (!breed(breeder, mutation)) {
            mutation *= mutation < most_mutation ? 1.02 : 1;
            continue;
        }
        born++;

        double promise = child_promise(breeder);

        if (promise > most) {
            most = promise;
            memcpy(breeder->favourite, breeder->child,
                   picker->space->naxes * sizeof *breeder->child);
        }
    }
    if (born)
        picker_take(picker, breeder->favourite);
}

bool pick_genetic(struct picker *picker, struct error *err)
{
    const size_t *ranked =
        observations_rank(picker->arena, &picker->search->seen);
    struct breeder breeder = {
        .picker = picker,
        .child = NEW(picker->arena, uint32_t, picker->space->naxes),
        .favourite = NEW(picker->arena, uint32_t, picker->space->naxes),
    };

    choose_parents(&breeder, ranked);
    if (breeder.nparents < 2)
        return pick_random(picker, err);
    rate_genes(&breeder, ranked);
    for (size_t i = picker->batch.count; i < picker->size; i++)
        raise_brood(&breeder);
    return true;
}
