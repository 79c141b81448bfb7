#include "core/space/model.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_TABLE_BYTES = 64 << 20,
    MAX_STEPS = 500000000, /* of all the evaluations of one call */
};

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const struct axis *const *)a)->name,
                  (*(const struct axis *const *)b)->name);
}

static void rank_names(struct model *model)
{
    const struct axis **sorted =
        NEW(model->arena, const struct axis *, model->count + 1);

    for (size_t i = 0; i < model->count; i++)
        sorted[i] = &model->axes[i];
    qsort(sorted, model->count, sizeof *sorted, by_name);
    model->by_name = NEW(model->arena, size_t, model->count);
    for (size_t i = 0; i < model->count; i++) {
        model->by_name[i] = (size_t)(sorted[i] - model->axes);
        model->variables[model->by_name[i]].rank = i;
    }
}

struct model *model_new(struct arena *arena, const struct space_def *def,
                        const struct env *env)
{
    struct model *model = NEW(arena, struct model, 1);
    size_t nslots = names_count(env->names), count = def->nparameters;

    *model = (struct model){.arena = arena,
                            .def = def,
                            .env = env_new(arena, env->names),
                            .count = count,
                            .axes = NEW(arena, struct axis, count),
                            .variables = NEW(arena, struct variable, count),
                            .parameter_in_slot = NEW(arena, int, nslots),
                            .point = NEW(arena, uint32_t, count + 1)};
    model->env.arena = &model->scratch;
    for (size_t slot = 0; slot < nslots; slot++) {
        model->env.slots[slot] = env->slots[slot];
        model->parameter_in_slot[slot] = -1;
    }
    for (size_t i = 0; i < count; i++) {
        model->axes[i].name = def->parameters[i].name;
        model->variables[i].choices.arena = arena;
        model->parameter_in_slot[def->parameters[i].slot] = (int)i;
    }
    rank_names(model);
    return model;
}

void model_enter(struct model *model, struct error *err)
{
    model->err = err;
    model->effort = (struct effort){0};
    model->failed = model->reported = false;
}

bool model_leave(struct model *model)
{
    arena_free(&model->scratch);
    model->scratch = (struct arena){0};
    model->err = NULL;
    return !model->failed;
}

struct variables model_reads(const struct model *model, struct arena *arena,
                             const struct node *node)
{
    struct arena scratch = {0};
    struct slots slots = node_slots(&scratch, node, model->env.names);
    struct variables reads = {NEW(arena, size_t, slots.count + 1), 0};

    for (size_t i = 0; i < slots.count; i++) {
        int index = model->parameter_in_slot[slots.items[i]];

        if (index >= 0 && model->variables[index].varies)
            reads.items[reads.count++] = (size_t)index;
    }
    arena_free(&scratch);
    return reads;
}

static void bind(struct model *model, struct variables reads)
{
    for (size_t i = 0; i < reads.count; i++) {
        size_t index = reads.items[i];

        model->env.slots[model->def->parameters[index].slot] =
            model->axes[index].values[model->point[index]];
    }
}

bool model_eval(struct model *model, const struct expr *expr,
                const struct node *node, struct variables reads,
                struct value *value)
{
    if (model->failed)
        return false;
    arena_reset(&model->scratch);
    bind(model, reads);

    bool ok = node_eval(expr, node, &model->env, &model->effort, value, NULL);

    model->failed = model->effort.past_limit || model->effort.steps > MAX_STEPS;
    if (model->effort.past_limit)
        node_eval(expr, node, &model->env, NULL, value, model->err);
    else if (model->failed)
        expr_locate(model->err, expr, node->offset,
                    "the space takes too long to evaluate (the limit is %d "
                    "steps in all)",
                    MAX_STEPS);
    return ok && !model->failed;
}

void *model_table(struct model *model, double count, size_t size)
{
    if (count * (double)size > (double)(MAX_TABLE_BYTES - model->table_bytes))
        return NULL;
    model->table_bytes += (size_t)count * size;
    return arena_array(model->arena, (size_t)count + 1, size);
}

static void add_constraint(struct model *model, size_t index,
                           const struct node *node)
{
    if (node->kind == NODE_AND) {
        add_constraint(model, index, node->children[0]);
        add_constraint(model, index, node->children[1]);
        return;
    }

    struct test test = {model->def->constraints[index].expr, node, index,
                        model_reads(model, model->arena, node)};

    PUSH(model->arena, model->tests, model->ntests) = test;
}

static void add_dependence(struct model *model, size_t index)
{
    struct variables parents = model->variables[index].parents;
    struct test test = {.expr = model->def->parameters[index].values,
                        .owner = index};

    for (size_t i = 0; i <= parents.count; i++)
        PUSH(model->arena, test.reads.items, test.reads.count) =
            i < parents.count ? parents.items[i] : index;
    PUSH(model->arena, model->tests, model->ntests) = test;
}

/* Those that read least are cheapest, and come first. */
static int by_cost(const void *left, const void *right)
{
    const struct test *a = left, *b = right;
    size_t x = a->node ? a->node->offset : a->owner;
    size_t y = b->node ? b->node->offset : b->owner;

    if (a->reads.count != b->reads.count)
        return a->reads.count < b->reads.count ? -1 : 1;

    int order = a->expr == b->expr ? 0 : strcmp(a->expr->text, b->expr->text);

    return order ? order : (x > y) - (x < y);
}

void model_add_tests(struct model *model)
{
    for (size_t i = 0; i < model->count; i++)
        if (model->variables[i].parents.count)
            add_dependence(model, i);
    for (size_t i = 0; i < model->def->nconstraints; i++)
        add_constraint(model, i, model->def->constraints[i].expr->root);
    if (model->ntests)
        qsort(model->tests, model->ntests, sizeof *model->tests, by_cost);
}

static int by_index(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

    return (a > b) - (a < b);
}

enum outcome model_test(struct model *model, const struct test *test)
{
    struct value value;

    if (test->node) {
        if (!model_eval(model, test->expr, test->node, test->reads, &value))
            return OUTCOME_DOUBT;
        return value_truth(value) ? OUTCOME_HOLDS : OUTCOME_FAILS;
    }

    const struct choices *choices = model_choices(model, test->owner);

    if (choices->in_doubt)
        return OUTCOME_DOUBT;
    if (!choices->count || !bsearch(&model->point[test->owner], choices->items,
                                    choices->count, sizeof(uint32_t), by_index))
        return OUTCOME_FAILS;
    return OUTCOME_HOLDS;
}

void model_report(struct model *model, const struct test *test)
{
    struct variables reads =
        test->node ? test->reads : model->variables[test->owner].parents;
    const char **names = NEW(&model->scratch, const char *, reads.count);
    struct value *values = NEW(&model->scratch, struct value, reads.count);
    struct bindings where = {reads.count, names, values};
    struct value value;

    if (model->failed)
        return;
    model->failed = model->reported = true;
    bind(model, reads);
    node_eval(test->expr, test->node ? test->node : test->expr->root,
              &model->env, NULL, &value, model->err);
    for (size_t i = 0; i < reads.count; i++) {
        const struct axis *axis = &model->axes[reads.items[i]];

        names[i] = axis->name;
        values[i] = axis->values[model->point[reads.items[i]]];
    }
    if (reads.count && model->err)
        error_note(model->err, "with %s",
                   bindings_describe(&model->scratch, &where));
}
