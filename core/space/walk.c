#include "core/space/walk.h"

enum {
    /* What a test costs, where trying a value costs 1. */
    PROGRAM_WORK = 3,
    EVALUATOR_WORK = 24,
    /* A program is about as quick as a look into a larger table. */
    MAX_OUTCOMES_COMPILED = 1 << 16,
    MAX_OUTCOMES = 1 << 22,
    /* The work that a memo entry must save: always, and once it is full. */
    WORTH_MEMO = 8,
    WORTH_FULL_MEMO = 16384,
};

static struct variables bound_order(const struct walk *walk,
                                    const struct test *test,
                                    const size_t *depths)
{
    struct variables order = {
        NEW(walk->model->arena, size_t, test->reads.count), 0};

    for (; order.count < test->reads.count; order.count++) {
        size_t variable = test->reads.items[order.count], at = order.count;

        for (; at && depths[order.items[at - 1]] > depths[variable]; at--)
            order.items[at] = order.items[at - 1];
        order.items[at] = variable;
    }
    return order;
}

static void add_check(struct walk *walk, const struct test *test,
                      const size_t *depths)
{
    struct model *model = walk->model;
    struct check *check = NEW(model->arena, struct check, 1);
    struct variables order = bound_order(walk, test, depths);
    size_t last = depths[order.items[order.count - 1]];
    struct level *level = &walk->levels[last];
    double size = 1;

    *check = (struct check){.test = test,
                            .order = order,
                            .program = program_compile(model, test, order)};
    for (size_t i = 0; i < order.count; i++)
        size *= (double)model->axes[order.items[i]].count;
    if (size <= (check->program ? MAX_OUTCOMES_COMPILED : MAX_OUTCOMES))
        check->outcomes = model_table(model, size, 1);
    level->has_choices |= !test->node && test->owner == level->variable;
    PUSH(model->arena, level->checks, level->nchecks) = check;
    for (size_t depth = 0, nbound = 0; depth <= last; depth++) {
        level = &walk->levels[depth];
        if (nbound)
            PUSH(model->arena, level->open, level->nopen) =
                (struct open_check){check, nbound};
        nbound += order.items[nbound] == level->variable;
    }
}

struct walk *walk_new(struct model *model, struct variables order,
                      struct tests tests)
{
    struct walk *walk = NEW(model->arena, struct walk, 1);
    size_t depths[SPACE_MAX_PARAMETERS] = {0};

    walk->model = model;
    walk->levels = NEW(model->arena, struct level, order.count);
    walk->nlevels = order.count;
    walk->memo.arena = model->arena;
    for (size_t i = 0; i < order.count; i++) {
        walk->levels[i].variable = order.items[i];
        depths[order.items[i]] = i;
    }
    for (size_t i = 0; i < tests.count; i++)
        add_check(walk, tests.items[i], depths);
    return walk;
}

void walk_allow(struct walk *walk, double budget)
{
    walk->work = 0;
    walk->budget = budget < 0x1p63 ? (uint64_t)budget : UINT64_MAX;
    walk->stopped = walk->model->failed;
}

struct choices walk_choices(const struct walk *walk, size_t depth)
{
    const struct level *level = &walk->levels[depth];

    if (level->has_choices) {
        const struct choices *choices =
            model_choices(walk->model, level->variable);

        if (!choices->in_doubt)
            return *choices;
    }
    return (struct choices){.count = walk->model->axes[level->variable].count};
}

static enum outcome evaluate(struct walk *walk, const struct check *check)
{
    struct model *model = walk->model;
    enum outcome outcome = OUTCOME_UNKNOWN;

    walk->work += PROGRAM_WORK;
    if (check->program)
        outcome = program_run(check->program, model->point);
    if (outcome != OUTCOME_UNKNOWN)
        return outcome;
    walk->work += EVALUATOR_WORK;
    outcome = model_test(model, check->test);
    walk->stopped |= model->failed;
    return outcome;
}

/* Points each truth table at the row that the levels above select. */
static void select_rows(const struct walk *walk, const struct level *level)
{
    const struct model *model = walk->model;

    for (size_t i = 0; i < level->nchecks; i++) {
        struct check *check = level->checks[i];
        const size_t *order = check->order.items;
        size_t at = 0;

        if (!check->outcomes)
            continue;
        for (size_t k = 1; k < check->order.count; k++)
            at =
                (at + model->point[order[k - 1]]) * model->axes[order[k]].count;
        check->row = check->outcomes + at;
    }
}

static inline enum outcome run_check(struct walk *walk,
                                     const struct check *check, uint32_t index)
{
    if (!check->row)
        return evaluate(walk, check);
    if (check->row[index] == OUTCOME_UNKNOWN)
        check->row[index] = evaluate(walk, check);
    return check->row[index];
}

static inline bool try_index(struct walk *walk, const struct level *level,
                             uint32_t index, const struct test **doubt)
{
    walk->model->point[level->variable] = index;
    walk->stopped |= ++walk->work > walk->budget;
    for (size_t i = 0; i < level->nchecks; i++) {
        const struct test *test = level->checks[i]->test;
        enum outcome outcome = run_check(walk, level->checks[i], index);

        if (outcome == OUTCOME_HOLDS)
            continue;
        if (outcome == OUTCOME_FAILS || (walk->lenient && !test->node))
            return false;
        if (!walk->lenient && !*doubt)
            *doubt = test;
    }
    return true;
}

bool walk_try(struct walk *walk, size_t depth, uint32_t index,
              const struct test **doubt)
{
    select_rows(walk, &walk->levels[depth]);
    return try_index(walk, &walk->levels[depth], index, doubt);
}

static double reach_point(struct walk *walk, const struct test *doubt)
{
    if (doubt) {
        model_report(walk->model, doubt);
        walk->stopped = true;
    } else if (walk->rows && walk->rows->count < walk->max_rows) {
        packed_add(walk->rows, walk->model->point);
    } else if (walk->rows) {
        walk->stopped |= walk->stop_at_max_rows;
    }
    return 1;
}

static double count_level(struct walk *walk, size_t depth,
                          const struct test *doubt)
{
    const struct level *level = &walk->levels[depth];
    struct choices choices = walk_choices(walk, depth);
    bool is_last = depth + 1 == walk->nlevels;
    double total = 0;

    select_rows(walk, level);
    for (size_t i = 0; i < choices.count && !walk->stopped; i++) {
        const struct test *below = doubt;

        if (try_index(walk, level, choice_at(&choices, i), &below))
            total += is_last ? reach_point(walk, below)
                             : walk_count(walk, depth + 1, below);
    }
    return total;
}

/* Stands for all that the levels above `depth` mean to those below. */
static struct key state_key(const struct walk *walk, size_t depth)
{
    const struct level *level = &walk->levels[depth];
    const uint32_t *point = walk->model->point;
    uint64_t hash = hash_mix(0, depth);

    for (size_t i = 0; i < level->nopen; i++) {
        const struct check *check = level->open[i].check;
        size_t nbound = level->open[i].nbound;

        if (check->program &&
            program_state(check->program, point, nbound, &hash))
            continue;
        for (size_t k = 0; k < nbound; k++)
            hash = hash_mix(hash, ~(uint64_t)point[check->order.items[k]]);
    }
    return (struct key){depth, hash};
}

double walk_count(struct walk *walk, size_t depth, const struct test *doubt)
{
    if (depth == walk->nlevels)
        return reach_point(walk, doubt);
    if (!walk->memo_limit)
        return count_level(walk, depth, doubt);

    struct key key = state_key(walk, depth);
    double *known = map_get(&walk->memo, key);

    if (known && (*known == 0 || (!doubt && !walk->rows)))
        return *known;

    uint64_t before = walk->work;
    double total = count_level(walk, depth, doubt);
    bool is_full = walk->memo.count >= walk->memo_limit;

    if (!known && !walk->stopped &&
        walk->work - before >= (is_full ? WORTH_FULL_MEMO : WORTH_MEMO)) {
        known = NEW(walk->memo.arena, double, 1);
        *known = total;
        map_put(&walk->memo, key, known);
    }
    return total;
}
