/* Every budget here counts work (see walk.c), never time, so that a space is
 * the same on every machine. */
#include "core/space/group.h"

#include <math.h>

enum {
    SMALL = 20000,       /* raw points for which any order will do */
    PLAIN = 8000000,     /* raw points that are simply walked */
    GLANCE = 16000,      /* work to compare two orders */
    QUICK = 8000000,     /* work to try a memo, or to estimate */
    PATIENT = 400000000, /* work for a walk that seems to end, or a hunt */
    MEMO = 200000,
    COUNT_FACTOR = 4, /* how much more --count may spend */
};

static size_t find_root(size_t *roots, size_t variable)
{
    while (roots[variable] != variable)
        variable = roots[variable] = roots[roots[variable]];
    return variable;
}

static bool applies(const struct test *test, size_t nconstraints)
{
    return !test->node || test->owner < nconstraints;
}

static struct groups split(struct model *model, size_t nconstraints)
{
    struct arena *arena = model->arena;
    struct groups groups = {.items = NEW(arena, struct group, model->count)};
    struct group **owners = NEW(arena, struct group *, model->count);
    size_t *roots = NEW(arena, size_t, model->count);

    for (size_t i = 0; i < model->count; i++)
        roots[i] = i;
    for (size_t i = 0; i < model->ntests; i++) {
        struct variables reads = model->tests[i].reads;

        for (size_t k = 1;
             k < reads.count && applies(&model->tests[i], nconstraints); k++) {
            size_t root = find_root(roots, reads.items[0]);

            roots[find_root(roots, reads.items[k])] = root;
        }
    }
    for (size_t i = 0; i < model->count; i++) {
        size_t variable = model->by_name[i];
        struct group **owner = &owners[find_root(roots, variable)];

        if (!model->variables[variable].varies)
            continue;
        if (!*owner)
            *owner = &groups.items[groups.count++];
        PUSH(arena, (*owner)->variables.items, (*owner)->variables.count) =
            variable;
    }
    for (size_t i = 0; i < model->ntests; i++) {
        const struct test *test = &model->tests[i];

        if (test->reads.count && applies(test, nconstraints)) {
            struct group *owner = owners[find_root(roots, *test->reads.items)];

            PUSH(arena, owner->tests.items, owner->tests.count) = test;
        }
    }
    return groups;
}

static bool count_within(struct group *group, struct walk *walk, double budget)
{
    walk_allow(walk, budget);

    double valid = walk_count(walk, 0, NULL);

    if (walk->stopped)
        return false;
    group->walk = walk;
    group->valid = valid;
    group->exact = true;
    return true;
}

static void list_group(struct model *model, struct group *group)
{
    struct walk *walk = group->walk;

    group->rows = packed_new(model, group->variables);
    walk->rows = &group->rows;
    walk->max_rows = SPACE_MAX_LISTED;
    group->listed =
        count_within(group, walk, INFINITY) && group->valid <= SPACE_MAX_LISTED;
    walk->rows = NULL;
    if (group->listed)
        packed_finish(&group->rows, model->arena);
    else
        packed_discard(&group->rows);
}

static bool hunt(struct model *model, struct group *group,
                 struct random *random)
{
    if (walk_hunt(group->walk, PATIENT, random) || model->failed)
        return !model->failed;

    const struct test *widest = group->tests.items[group->tests.count - 1];

    model->failed = true;
    return error_in(model->err, widest->expr, 0,
                    "the space is too large to list, and %d steps found no "
                    "configuration that meets this constraint and the others",
                    PATIENT);
}

static double raw_size(const struct model *model, const struct group *group)
{
    double raw = 1;

    for (size_t i = 0; i < group->variables.count && raw > 0; i++)
        raw *= (double)model->axes[group->variables.items[i]].count;
    return raw > 0 ? raw : 0;
}

static void estimate_group(struct model *model, struct group *group,
                           enum purpose purpose)
{
    bool counting = purpose == PURPOSE_COUNT;
    struct walk *walk = group->walk;
    struct estimate estimate = walk_estimate(walk, QUICK);

    if (estimate.work < PATIENT / 2.0 &&
        (counting || estimate.valid < 2 * SPACE_MAX_LISTED) &&
        count_within(group, walk, PATIENT))
        return;
    if (counting)
        estimate = walk_estimate(walk, PATIENT / 10.0);
    group->valid = fmax(round(estimate.valid), 1);
    if (estimate.valid == 0 && purpose != PURPOSE_EXPLAIN)
        hunt(model, group, &(struct random){1});
}

static struct walk *new_walk(struct model *model, const struct group *group,
                             struct variables order, enum purpose purpose)
{
    struct walk *walk = walk_new(model, order, group->tests);

    walk->lenient = purpose == PURPOSE_EXPLAIN;
    return walk;
}

/* Sets the group's walk to the one that seems cheaper, and gives the other. */
static struct walk *choose_walk(struct model *model, struct group *group,
                                enum purpose purpose)
{
    struct walk *greedy = group->walk;
    struct walk *written =
        new_walk(model, group, order_as_written(model, group), purpose);

    if (walk_estimate(written, GLANCE).work >=
        walk_estimate(greedy, GLANCE).work)
        return written;
    group->walk = written;
    return greedy;
}

static void measure_large(struct model *model, struct group *group,
                          struct walk *other, enum purpose purpose)
{
    size_t factor = purpose == PURPOSE_COUNT ? COUNT_FACTOR : 1;

    group->walk->memo_limit = other->memo_limit = MEMO * factor;
    if (!count_within(group, group->walk, (double)(QUICK * factor)) &&
        !count_within(group, other, (double)(QUICK * factor)))
        estimate_group(model, group, purpose);
    if (purpose == PURPOSE_LIST && group->exact &&
        group->valid <= SPACE_MAX_LISTED)
        list_group(model, group);
}

static void measure(struct model *model, struct group *group,
                    enum purpose purpose)
{
    double raw = raw_size(model, group);
    struct walk *other = NULL;

    group->walk = new_walk(model, group, order_greedy(model, group), purpose);
    if (raw > SMALL && group->tests.count)
        other = choose_walk(model, group, purpose);
    if (raw > PLAIN && other)
        measure_large(model, group, other, purpose);
    else if (purpose == PURPOSE_LIST)
        list_group(model, group);
    else
        count_within(group, group->walk, INFINITY);
}

/* The tests that read no variable. */
static bool constants_hold(struct model *model, size_t nconstraints,
                           enum purpose purpose)
{
    const struct test *doubt = NULL;

    for (size_t i = 0; i < model->ntests; i++) {
        const struct test *test = &model->tests[i];

        if (test->reads.count || !applies(test, nconstraints))
            continue;

        enum outcome outcome = model_test(model, test);

        if (outcome == OUTCOME_FAILS)
            return false;
        if (outcome == OUTCOME_DOUBT && !doubt)
            doubt = test;
    }
    if (doubt && purpose != PURPOSE_EXPLAIN)
        model_report(model, doubt);
    return true;
}

/* An error in one group stands only if no other group is empty. The first
 * message is kept. */
static bool put_off_error(struct model *model)
{
    if (!model->failed || !model->reported)
        return false;
    model->failed = model->reported = false;
    model->err = NULL;
    return true;
}

struct groups groups_measure(struct model *model, size_t nconstraints,
                             enum purpose purpose)
{
    struct groups groups = split(model, nconstraints);
    struct error *err = model->err;

    groups.valid = constants_hold(model, nconstraints, purpose);
    groups.exact = true;
    for (size_t i = 0; i < model->count; i++)
        groups.valid *= model->axes[i].count > 0;

    bool has_error = put_off_error(model);

    for (size_t i = 0; i < groups.count && groups.valid > 0 && !model->failed;
         i++) {
        struct group *group = &groups.items[i];

        measure(model, group, purpose);
        if (put_off_error(model)) {
            has_error = true;
            continue;
        }
        groups.valid = fmin(groups.valid * group->valid, 0x1p1000);
        groups.exact = groups.valid == 0 || (groups.exact && group->exact);
    }
    model->failed |= has_error && groups.valid > 0;
    model->err = err;
    return groups;
}

bool group_draw(struct model *model, struct group *group, struct random *random)
{
    if (group->listed) {
        packed_get(&group->rows, random_below(random, group->rows.count),
                   model->point);
        return true;
    }
    if (!group->exact)
        return hunt(model, group, random);
    return walk_draw(group->walk, group->valid, random);
}

struct packed group_first(struct model *model, struct group *group,
                          size_t limit)
{
    if (group->listed)
        return group->rows;

    struct packed rows = packed_new(model, group->variables);
    struct walk *walk = walk_new(model, group->variables, group->tests);
    struct random random = {1};

    walk->rows = &rows;
    walk->max_rows = limit;
    walk->stop_at_max_rows = true;
    walk->memo_limit = MEMO;
    walk_allow(walk, PATIENT / 4.0);
    walk_count(walk, 0, NULL);
    walk->rows = NULL;
    for (size_t i = rows.count; i < limit && group_draw(model, group, &random);
         i++)
        packed_add(&rows, model->point);
    packed_finish(&rows, model->arena);
    return rows;
}
