/* Both orders put a parameter after those that its values depend on. */
#include "core/space/group.h"

struct ordering {
    struct model *model;
    struct variables order;
    bool placed[SPACE_MAX_PARAMETERS];
};

static void place(struct ordering *o, size_t variable)
{
    struct variables parents = o->model->variables[variable].parents;

    if (o->placed[variable])
        return;
    for (size_t i = 0; i < parents.count; i++)
        place(o, parents.items[i]);
    o->placed[variable] = true;
    PUSH(o->model->arena, o->order.items, o->order.count) = variable;
}

static void score_test(const struct ordering *o, const struct test *test,
                       double *scores)
{
    struct variables reads = test->reads;
    double unbound = 0;

    for (size_t i = 0; i < reads.count; i++)
        unbound += !o->placed[reads.items[i]];
    if (unbound == 0)
        return;

    double begun = unbound < (double)reads.count ? 4 : 1;

    for (size_t i = 0; i < reads.count; i++)
        scores[reads.items[i]] += begun / (unbound * unbound);
}

struct variables order_greedy(struct model *model, const struct group *group)
{
    struct ordering o = {.model = model};
    struct variables all = group->variables;
    double scores[SPACE_MAX_PARAMETERS] = {0};

    while (o.order.count < all.count) {
        size_t best = SIZE_MAX;

        for (size_t i = 0; i < all.count; i++)
            scores[all.items[i]] = 0;
        for (size_t i = 0; i < group->tests.count; i++)
            score_test(&o, group->tests.items[i], scores);
        for (size_t i = 0; i < all.count; i++)
            if (!o.placed[all.items[i]] &&
                (best == SIZE_MAX || scores[all.items[i]] > scores[best]))
                best = all.items[i];
        place(&o, best);
    }
    return o.order;
}

struct variables order_as_written(struct model *model,
                                  const struct group *group)
{
    struct ordering o = {.model = model};

    for (size_t i = group->tests.count; i-- > 0;)
        for (size_t k = 0; k < group->tests.items[i]->reads.count; k++)
            place(&o, group->tests.items[i]->reads.items[k]);
    for (size_t i = 0; i < group->variables.count; i++)
        place(&o, group->variables.items[i]);
    return o.order;
}
