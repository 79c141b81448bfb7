/* Evaluates the parameters' values. One that reads other parameters gets a list
 * of choices for each combination of them, and their union as its axis. */
#include "core/space/model.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_COMBINATIONS = 1000000, /* of one parameter's parents */
    MAX_CHOICES = 4000000,      /* over all those combinations */
};

static int by_value(const void *a, const void *b)
{
    return value_compare(*(const struct value *)a, *(const struct value *)b);
}

/* Of 1, 1.0 and true, the same one stays whatever their order. */
static int by_value_and_kind(const void *left, const void *right)
{
    const struct value *a = left, *b = right;
    int order = value_compare(*a, *b);

    if (order)
        return order;
    if (a->kind == VALUE_INT || b->kind == VALUE_INT)
        return (b->kind == VALUE_INT) - (a->kind == VALUE_INT);
    return (int)a->kind - (int)b->kind;
}

static size_t sort_values(struct value *items, size_t count)
{
    size_t kept = 0;

    if (count)
        qsort(items, count, sizeof *items, by_value_and_kind);
    for (size_t i = 0; i < count; i++)
        if (!kept || value_compare(items[kept - 1], items[i]))
            items[kept++] = items[i];
    return kept;
}

void value_set_add(struct value_set *set, struct value value)
{
    const struct value *found =
        set->nsorted
            ? bsearch(&value, set->items, set->nsorted, sizeof value, by_value)
            : NULL;

    if (found && by_value_and_kind(found, &value) <= 0)
        return;
    if (value.kind == VALUE_STRING)
        value.string = arena_strdup(set->arena, value.string);
    PUSH(set->arena, set->items, set->count) = value;
    if (set->count > 2 * set->nsorted + 16)
        set->count = set->nsorted = sort_values(set->items, set->count);
}

struct axis value_set_axis(struct value_set *set)
{
    return (struct axis){.values = set->items,
                         .count = sort_values(set->items, set->count)};
}

void model_set_axis(struct model *model, size_t variable, struct value_set *set)
{
    struct axis *axis = &model->axes[variable];

    *axis = value_set_axis(set);
    axis->name = model->def->parameters[variable].name;
    model->variables[variable].varies =
        axis->count != 1 || model->variables[variable].parents.count;
    if (axis->count == 1)
        model->env.slots[model->def->parameters[variable].slot] = *axis->values;
}

bool axis_find(const struct axis *axis, struct value value, uint32_t *index)
{
    const struct value *found =
        axis->count
            ? bsearch(&value, axis->values, axis->count, sizeof value, by_value)
            : NULL;

    *index = found ? (uint32_t)(found - axis->values) : 0;
    return found;
}

struct value values_list(const struct value *value)
{
    if (value_is_sequence(*value))
        return *value;
    return (struct value){.kind = VALUE_LIST, .count = 1, .items = value};
}

static struct key parents_key(const struct model *model, size_t variable)
{
    struct variables parents = model->variables[variable].parents;
    uint32_t indices[SPACE_MAX_PARAMETERS];

    indices[0] = 0;
    for (size_t i = 0; i < parents.count; i++)
        indices[i] = model->point[parents.items[i]];
    return key_of(indices, parents.count * sizeof *indices);
}

const struct choices *model_choices(const struct model *model, size_t variable)
{
    /* The parents cannot have these values together. */
    static const struct choices none;
    const struct choices *choices = map_get(&model->variables[variable].choices,
                                            parents_key(model, variable));

    return choices ? choices : &none;
}

/* Choices whose values have no indices yet. */
struct draft {
    struct choices *choices;
    struct value *values;
};

struct builder {
    struct model *model;
    size_t variable;
    const struct expr *expr;
    struct variables parents;
    struct value_set set;
    struct arena scratch;
    struct draft *drafts;
    size_t ndrafts, nchoices, nvisits;
    bool last_in_doubt;
};

static bool too_many(struct builder *b, const char *what, int limit)
{
    b->model->failed = true;
    return error_in(b->model->err, b->expr, 0,
                    "'%s' has too many %s (the limit is %d)",
                    b->model->axes[b->variable].name, what, limit);
}

static bool add_values(struct builder *b, struct value list)
{
    for (size_t i = 0; i < list.count; i++) {
        struct value value = list.items[i];

        if (!value_is_number(value) && value.kind != VALUE_STRING) {
            b->model->failed = true;
            return error_in(b->model->err, b->expr, 0,
                            "the values of '%s' must be numbers, strings or "
                            "booleans, not %s",
                            b->model->axes[b->variable].name,
                            value_kind_name(value));
        }
        value_set_add(&b->set, value);
    }
    b->nchoices += list.count;
    return b->nchoices <= MAX_CHOICES ||
           too_many(b, "values, over all those of the parameters that it uses",
                    MAX_CHOICES);
}

static void add_draft(struct builder *b, struct value list, bool in_doubt)
{
    struct model *model = b->model;
    struct draft draft = {NEW(model->arena, struct choices, 1),
                          NEW(&b->scratch, struct value, list.count)};

    for (size_t i = 0; i < list.count; i++) {
        draft.values[i] = list.items[i];
        if (list.items[i].kind == VALUE_STRING)
            draft.values[i].string =
                arena_strdup(&b->scratch, list.items[i].string);
    }
    draft.choices->count = sort_values(draft.values, list.count);
    draft.choices->in_doubt = in_doubt;
    map_put(&model->variables[b->variable].choices,
            parents_key(model, b->variable), draft.choices);
    PUSH(&b->scratch, b->drafts, b->ndrafts) = draft;
}

static bool evaluate(struct builder *b)
{
    struct value value, list = {0};
    bool ok = model_eval(b->model, b->expr, b->expr->root, b->parents, &value);

    if (ok)
        list = values_list(&value);
    if (b->model->failed || !add_values(b, list))
        return false;
    b->last_in_doubt = !ok;
    if (b->parents.count)
        add_draft(b, list, !ok);
    return true;
}

static bool has_all(struct variables all, struct variables some)
{
    for (size_t i = 0; i < some.count; i++) {
        size_t at = 0;

        while (at < all.count && all.items[at] != some.items[i])
            at++;
        if (at == all.count)
            return false;
    }
    return true;
}

/* Evaluates at each combination of the parents from `depth` on. */
static bool combine(struct builder *b, size_t depth)
{
    if (++b->nvisits > MAX_COMBINATIONS)
        return too_many(b, "combinations of the parameters that it uses",
                        MAX_COMBINATIONS);
    b->last_in_doubt = false;
    if (depth == b->parents.count)
        return evaluate(b);

    struct model *model = b->model;
    size_t parent = b->parents.items[depth];
    struct variables above = model->variables[parent].parents;
    const struct choices *choices = above.count && has_all(b->parents, above)
                                        ? model_choices(model, parent)
                                        : NULL;

    if (choices && choices->in_doubt)
        choices = NULL;
    for (size_t i = 0;
         i < (choices ? choices->count : model->axes[parent].count); i++) {
        model->point[parent] = choices ? choices->items[i] : (uint32_t)i;
        if (!combine(b, depth + 1))
            return false;
    }
    return true;
}

static void finish_drafts(struct builder *b)
{
    for (size_t i = 0; i < b->ndrafts; i++) {
        struct choices *choices = b->drafts[i].choices;

        choices->items = NEW(b->model->arena, uint32_t, choices->count);
        for (size_t k = 0; k < choices->count; k++)
            axis_find(&b->model->axes[b->variable], b->drafts[i].values[k],
                      &choices->items[k]);
    }
}

/* Those that vary, in the order of the parameters. */
static bool find_parents(struct builder *b)
{
    struct model *model = b->model;
    struct slots slots =
        node_slots(&b->scratch, b->expr->root, model->env.names);
    bool *reads = NEW(&b->scratch, bool, model->count);

    for (size_t i = 0; i < slots.count; i++) {
        int index = model->parameter_in_slot[slots.items[i]];

        if (index >= (int)b->variable) {
            model->failed = true;
            return error_in(model->err, b->expr, 0,
                            "the values of '%s' use '%s', but may use only "
                            "earlier parameters",
                            model->axes[b->variable].name,
                            model->axes[index].name);
        }
        if (index >= 0)
            reads[index] = model->variables[index].varies;
    }
    for (size_t i = 0; i < b->variable; i++)
        if (reads[i])
            PUSH(model->arena, b->parents.items, b->parents.count) = i;
    model->variables[b->variable].parents = b->parents;
    return true;
}

static bool build_axis(struct builder *b)
{
    struct model *model = b->model;

    if (!b->expr)
        return model_fail(model, "parameter '%s' has no values",
                          model->axes[b->variable].name);
    if (!find_parents(b) || !combine(b, 0))
        return false;
    model_set_axis(model, b->variable, &b->set);
    finish_drafts(b);

    /* With no value at all, no point would meet the doubt later. */
    if (!b->set.count && b->last_in_doubt)
        model_report(model,
                     &(struct test){.expr = b->expr, .owner = b->variable});
    return !model->failed;
}

bool model_add_axes(struct model *model)
{
    for (size_t i = 0; i < model->count && !model->failed; i++) {
        struct builder builder = {.model = model,
                                  .variable = i,
                                  .expr = model->def->parameters[i].values,
                                  .set.arena = model->arena};

        build_axis(&builder);
        arena_free(&builder.scratch);
    }
    return !model->failed;
}
