/* A space given as a list of configurations, which the parameters' values and
 * the constraints filter. */
#include "core/space/state.h"

#include <string.h>

bool point_passes(struct model *model, size_t nconstraints,
                  const struct test **doubt)
{
    *doubt = NULL;
    for (size_t i = 0; i < model->ntests; i++) {
        const struct test *test = &model->tests[i];
        enum outcome outcome = test->node && test->owner >= nconstraints
                                   ? OUTCOME_HOLDS
                                   : model_test(model, test);

        if (outcome == OUTCOME_FAILS)
            return false;
        if (outcome == OUTCOME_DOUBT && !*doubt)
            *doubt = test;
    }
    return true;
}

static bool reads_parameters(struct model *model, const struct expr *expr)
{
    struct slots slots =
        node_slots(&model->scratch, expr->root, model->env.names);

    for (size_t i = 0; i < slots.count; i++)
        if (model->parameter_in_slot[slots.items[i]] >= 0)
            return true;
    return false;
}

/* The values of a parameter as an axis, in `arena`, beside `config`. */
static bool values_beside(struct model *model, struct arena *arena,
                          const struct expr *expr, const struct value *config,
                          struct axis *axis)
{
    struct value_set set = {.arena = arena};
    struct value value;

    for (size_t i = 0; i < model->count; i++)
        model->env.slots[model->def->parameters[i].slot] = config[i];
    if (!model_eval(model, expr, expr->root, (struct variables){0}, &value)) {
        model_report(model, &(struct test){.expr = expr, .node = expr->root});
        return false;
    }

    struct value list = values_list(&value);

    for (size_t i = 0; i < list.count; i++)
        value_set_add(&set, list.items[i]);
    *axis = value_set_axis(&set);
    return true;
}

/* Marks the configurations whose `parameter` is not among its values. */
static void narrow(struct model *model, size_t parameter, bool *dropped)
{
    const struct space_def *def = model->def;
    const struct expr *expr = def->parameters[parameter].values;
    bool is_fixed = !reads_parameters(model, expr), is_known = false;
    struct arena arena = {0};
    struct axis axis = {0};

    for (size_t i = 0; i < def->nconfigs; i++) {
        const struct value *config = def->configs + i * model->count;
        uint32_t index;

        if (dropped[i])
            continue;
        if (!is_known) {
            arena_reset(&arena);
            if (!values_beside(model, &arena, expr, config, &axis))
                break;
            is_known = is_fixed;
        }
        dropped[i] = !axis_find(&axis, config[parameter], &index);
    }
    arena_free(&arena);
}

/* Neighbouring rows of a table mostly repeat a value. */
static bool same_value(const struct value *a, const struct value *b)
{
    return b && a->kind == b->kind && a->integer == b->integer;
}

static void add_axis(struct model *model, size_t parameter, const bool *dropped)
{
    struct value_set set = {.arena = model->arena};
    const struct value *last = NULL;

    for (size_t i = 0; i < model->def->nconfigs; i++) {
        const struct value *value =
            &model->def->configs[i * model->count + parameter];

        if (!dropped[i] && !same_value(value, last)) {
            value_set_add(&set, *value);
            last = value;
        }
    }
    model_set_axis(model, parameter, &set);
}

bool list_prepare(struct space_state *state)
{
    struct model *model = state->model;
    const struct space_def *def = model->def;
    bool *dropped = NEW(model->arena, bool, def->nconfigs);
    const struct value *last = NULL;

    for (size_t i = 0; i < model->count && !model->failed; i++)
        if (def->parameters[i].values)
            narrow(model, i, dropped);
    if (model->failed)
        return false;
    for (size_t i = 0; i < model->count; i++)
        add_axis(model, i, dropped);
    state->allowed =
        packed_new(model, (struct variables){model->by_name, model->count});
    for (size_t i = 0; i < def->nconfigs; i++) {
        const struct value *config = def->configs + i * model->count;

        if (dropped[i])
            continue;
        for (size_t k = 0; k < model->count; k++)
            if (!same_value(&config[k], last ? &last[k] : NULL))
                axis_find(&model->axes[k], config[k], &model->point[k]);
        packed_add(&state->allowed, model->point);
        last = config;
    }
    packed_finish(&state->allowed, model->arena);
    model_add_tests(model);
    return true;
}

struct points list_filter(struct arena *arena, struct space_state *state,
                          size_t nconstraints)
{
    struct model *model = state->model;
    size_t count = state->allowed.count, naxes = model->count;
    struct points points = {NEW(arena, uint32_t, count * naxes + 1), 0};
    const struct test *doubt;

    for (size_t i = 0; i < count && !model->failed; i++) {
        packed_get(&state->allowed, i, model->point);
        if (!point_passes(model, nconstraints, &doubt))
            continue;
        if (doubt && nconstraints == model->def->nconstraints)
            model_report(model, doubt);
        memcpy(points.indices + points.count++ * naxes, model->point,
               naxes * sizeof *model->point);
    }
    return points;
}
