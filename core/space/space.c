/* Builds a space, and answers what needs no random numbers. */
#include "core/space/state.h"

#include <string.h>

/* Indices in all the points of a listed space. */
enum {
    MAX_LISTED_INDICES = 50000000
};

static struct points first_points(struct arena *arena,
                                  struct space_state *state, size_t limit)
{
    struct groups *groups = &state->groups;
    struct packed *parts = NEW(arena, struct packed, groups->count);

    if (groups->valid == 0)
        return (struct points){NEW(arena, uint32_t, 1), 0};
    for (size_t i = 0; i < groups->count; i++)
        parts[i] = group_first(state->model, &groups->items[i], limit);
    return packed_combine(arena, state->model, parts, groups->count, limit);
}

static double count_raw(struct model *model)
{
    bool has_dependents = false;
    double raw = 1;

    for (size_t i = 0; i < model->count; i++) {
        has_dependents |= model->variables[i].parents.count > 0;
        raw *= (double)model->axes[i].count;
        raw = raw < 0x1p1000 ? raw : 0x1p1000;
    }
    return has_dependents ? groups_measure(model, 0, PURPOSE_EXPLAIN).valid
                          : raw;
}

static void build_product(struct space *space, enum purpose purpose)
{
    struct space_state *state = space->state;
    struct model *model = state->model;

    if (!model_add_axes(model))
        return;
    model_add_tests(model);
    space->raw = count_raw(model);
    state->groups = groups_measure(model, model->def->nconstraints, purpose);
    space->valid = state->groups.valid;
    space->exact = state->groups.exact;
    space->listed = purpose == PURPOSE_LIST && space->exact &&
                    space->valid <= SPACE_MAX_LISTED &&
                    space->valid * (double)model->count <= MAX_LISTED_INDICES;
    if (space->listed && !model->failed)
        space->points = first_points(model->arena, state, SPACE_MAX_LISTED);
}

static void build_list(struct space *space)
{
    struct space_state *state = space->state;

    if (!list_prepare(state))
        return;
    space->points = list_filter(state->model->arena, state,
                                state->model->def->nconstraints);
    space->raw = (double)state->allowed.count;
    space->valid = (double)space->points.count;
    space->exact = space->listed = true;
}

static bool build(struct arena *arena, const struct space_def *def,
                  const struct env *env, enum purpose purpose,
                  struct space *space, struct error *err)
{
    if (def->nparameters > SPACE_MAX_PARAMETERS)
        return error_input(err, "too many parameters: %zu (the limit is %d)",
                           def->nparameters, SPACE_MAX_PARAMETERS);

    struct model *model =
        model_new(arena, arena_copy(arena, def, sizeof *def), env);

    *space = (struct space){.axes = model->axes,
                            .naxes = model->count,
                            .state = NEW(arena, struct space_state, 1)};
    space->state->model = model;
    model_enter(model, err);
    if (def->is_list)
        build_list(space);
    else
        build_product(space, purpose);
    return model_leave(model);
}

bool space_build(struct arena *arena, const struct space_def *def,
                 const struct env *env, struct space *space, struct error *err)
{
    return build(arena, def, env, PURPOSE_LIST, space, err);
}

bool space_count(struct arena *arena, const struct space_def *def,
                 const struct env *env, struct space *space, struct error *err)
{
    return build(arena, def, env, PURPOSE_COUNT, space, err);
}

static bool is_empty_under(struct space_state *state, size_t nconstraints)
{
    struct model *model = state->model;

    if (!model->def->is_list)
        return groups_measure(model, nconstraints, PURPOSE_EXPLAIN).valid == 0;

    struct arena arena = {0};
    size_t count = list_filter(&arena, state, nconstraints).count;

    arena_free(&arena);
    return count == 0;
}

static void blame_constraint(struct space_state *state, struct error *err)
{
    const struct space_def *def = state->model->def;
    size_t some = 0, none = def->nconstraints;

    /* The first `some` constraints leave points, and the first `none` do not.
     */
    while (none - some > 1) {
        size_t middle = (some + none) / 2;

        *(is_empty_under(state, middle) ? &none : &some) = middle;
    }

    const struct expr *expr = def->constraints[none - 1].expr;

    expr_locate(err, expr, 0,
                "the space is empty: no configuration meets the constraint "
                "'%.400s'%s",
                expr_text(expr), none > 1 ? " and those before it" : "");
}

static void blame_parameter(const struct model *model, struct error *err)
{
    const struct parameter *culprit = NULL;

    /* The first with no values at all; else the last that may have none. */
    for (size_t i = 0; i < model->count; i++) {
        const struct parameter *parameter = &model->def->parameters[i];
        bool is_empty = !model->axes[i].count;

        if (parameter->values &&
            (is_empty || model->variables[i].parents.count))
            culprit = parameter;
        if (culprit && is_empty)
            break;
    }
    if (!culprit)
        error_format(err, EXIT_BAD_INPUT, 0,
                     "the space is empty: its list has no configurations");
    else if (model->def->is_list)
        expr_locate(err, culprit->values, 0,
                    "the space is empty: no listed configuration has the "
                    "values given for '%s' and the other parameters",
                    culprit->name);
    else
        expr_locate(err, culprit->values, 0,
                    "the space is empty: parameter '%s' has no values",
                    culprit->name);
}

void space_explain_empty(const struct space *space, struct error *err)
{
    struct model *model = space->state->model;

    model_enter(model, err);
    if (space->raw > 0 && model->def->nconstraints)
        blame_constraint(space->state, err);
    else
        blame_parameter(model, err);
    model_leave(model);
}

bool space_first(struct arena *arena, const struct space *space, size_t limit,
                 struct points *points, struct error *err)
{
    if (space->listed) {
        *points = space->points;
        points->count = limit < points->count ? limit : points->count;
        return true;
    }
    model_enter(space->state->model, err);
    *points = first_points(arena, space->state,
                           limit < SPACE_MAX_LISTED ? limit : SPACE_MAX_LISTED);
    return model_leave(space->state->model);
}

static bool is_listed(const struct space *space, const uint32_t *point)
{
    const size_t *by_name = space->state->model->by_name;
    size_t low = 0, high = space->points.count;

    while (low < high) {
        size_t middle = (low + high) / 2, i = 0;
        const uint32_t *other = space->points.indices + middle * space->naxes;

        while (i < space->naxes && other[by_name[i]] == point[by_name[i]])
            i++;
        if (i == space->naxes)
            return true;
        if (other[by_name[i]] < point[by_name[i]])
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

bool space_contains(const struct space *space, const uint32_t *point)
{
    struct model *model = space->state->model;
    const struct test *doubt;

    if (space->listed)
        return is_listed(space, point);
    for (size_t i = 0; i < space->naxes; i++)
        if (point[i] >= space->axes[i].count)
            return false;
    model_enter(model, NULL);
    memcpy(model->point, point, space->naxes * sizeof *point);

    bool passes = point_passes(model, model->def->nconstraints, &doubt);

    return model_leave(model) && passes && !doubt;
}

void space_config(const struct space *space, const uint32_t *point,
                  struct value *config)
{
    for (size_t i = 0; i < space->naxes; i++)
        config[i] = space->axes[i].values[point[i]];
}

bool space_point(const struct space *space, const struct value *config,
                 uint32_t *point)
{
    for (size_t i = 0; i < space->naxes; i++)
        if (!axis_find(&space->axes[i], config[i], &point[i]))
            return false;
    return true;
}
