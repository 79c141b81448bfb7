/* Whether one configuration is valid, straight from the spec's expressions. */
#include "core/space/model.h"

struct judge {
    struct env env;
    struct effort effort;
    /* The first that could not be evaluated: see OUTCOME_DOUBT. */
    const struct expr *doubt;
    const struct node *doubt_node;
};

static bool evaluate(struct judge *judge, const struct expr *expr,
                     const struct node *node, struct value *value)
{
    if (judge->effort.past_limit)
        return false;
    if (node_eval(expr, node, &judge->env, &judge->effort, value, NULL))
        return true;
    if (!judge->doubt) {
        judge->doubt = expr;
        judge->doubt_node = node;
    }
    return false;
}

static bool breaks(struct judge *judge, const struct expr *expr,
                   const struct node *node)
{
    struct value value;

    if (node->kind == NODE_AND)
        return breaks(judge, expr, node->children[0]) ||
               breaks(judge, expr, node->children[1]);
    return evaluate(judge, expr, node, &value) && !value_truth(value);
}

static bool lacks(struct judge *judge, const struct expr *expr,
                  struct value wanted)
{
    struct value value;

    if (!expr || !evaluate(judge, expr, expr->root, &value))
        return false;

    struct value list = values_list(&value);

    for (size_t i = 0; i < list.count; i++)
        if (value_compare(list.items[i], wanted) == 0)
            return false;
    return true;
}

static bool is_listed(const struct space_def *def, const struct value *config)
{
    for (size_t i = 0; i < def->nconfigs; i++) {
        size_t same = 0;

        while (same < def->nparameters &&
               value_compare(def->configs[i * def->nparameters + same],
                             config[same]) == 0)
            same++;
        if (same == def->nparameters)
            return true;
    }
    return false;
}

/* A list narrows the parameters' own values as an option does. */
static bool in_own_values(struct judge *judge, const struct space_def *def,
                          const struct value *config)
{
    for (size_t i = 0; i < def->nparameters; i++)
        if (!def->parameters[i].spec_values ||
            lacks(judge, def->parameters[i].spec_values, config[i]))
            return false;
    return true;
}

static const char *outside_values(struct judge *judge, struct arena *arena,
                                  const struct space_def *def,
                                  const struct value *config, bool with_options)
{
    if (def->is_list && !is_listed(def, config) &&
        (with_options || !in_own_values(judge, def, config)))
        return "it is not in the list of configurations";
    if (def->is_list && !with_options)
        return NULL;
    for (size_t i = 0; i < def->nparameters; i++) {
        const struct parameter *parameter = &def->parameters[i];
        const struct expr *own = with_options ? NULL : parameter->spec_values;
        struct bindings binding = {1, &parameter->name, &config[i]};

        if (lacks(judge, parameter->values, config[i]) &&
            (!own || lacks(judge, own, config[i])))
            return arena_printf(arena, "%s is not among its values, %.200s",
                                bindings_describe(arena, &binding),
                                expr_text(own ? own : parameter->values));
    }
    return NULL;
}

bool space_def_check(const struct space_def *def, const struct env *env,
                     const struct value *config, bool with_options,
                     const char **why, struct error *err)
{
    struct arena scratch = {0};
    struct judge judge = {.env = env_new(&scratch, env->names)};
    struct value value;

    for (size_t i = 0; i < names_count(env->names); i++)
        judge.env.slots[i] = env->slots[i];
    for (size_t i = 0; i < def->nparameters; i++)
        judge.env.slots[def->parameters[i].slot] = config[i];
    *why = outside_values(&judge, env->arena, def, config, with_options);
    for (size_t i = 0; i < def->nconstraints && !*why; i++) {
        const struct expr *expr = def->constraints[i].expr;

        if ((with_options || !def->constraints[i].from_option) &&
            breaks(&judge, expr, expr->root))
            *why = expr_text(expr);
    }

    bool ok =
        *why || !judge.doubt ||
        node_eval(judge.doubt, judge.doubt_node, &judge.env, NULL, &value, err);

    arena_free(&scratch);
    return ok;
}
