#include "core/spec/reader.h"

#include <string.h>

int parameter_index(const struct space_def *def, const char *name)
{
    for (size_t i = 0; i < def->nparameters; i++)
        if (strcmp(def->parameters[i].name, name) == 0)
            return (int)i;
    return -1;
}

bool find_parameter(const struct reader *r, const struct space_def *def,
                    const char *name, struct origin origin, size_t *index)
{
    int found = parameter_index(def, name);

    if (found < 0)
        return error_at(
            r->err, origin.source, origin.offset, "unknown parameter '%s'%s",
            name,
            suggestion(r->arena, name, def->parameter_names, def->nparameters));
    *index = (size_t)found;
    return true;
}

bool fixed_values(const struct reader *r, const struct expr *values,
                  struct value *list)
{
    struct env env = env_new(r->arena, r->names);
    struct error ignored;

    return values && expr_eval(values, &env, list, &ignored) &&
           value_is_sequence(*list);
}

bool choose_space(const struct reader *r, const cJSON *object,
                  const cJSON **named)
{
    static const char *const keys[] = {"parameters", "constraints", "configs",
                                       NULL};
    const cJSON *spaces = json_get(object, "spaces"), *space;
    const char *option = r->spec->options->space, *name = NULL;
    struct strings names = {0};

    if (!expect_object(r, spaces, SPEC_MAX_NAMES) ||
        !document_string(r->doc, object, "space", &name, r->err))
        return false;
    cJSON_ArrayForEach (space, spaces) {
        if (!document_check_keys(r->doc, space, keys, r->err))
            return false;
        strings_add(r->arena, &names, space->string);
    }
    if (name && !json_get(spaces, name))
        return fail_node(r, json_get(object, "space"), "unknown space '%s'%s",
                         name,
                         suggestion(r->arena, name, names.items, names.count));
    if (option && !json_get(spaces, option))
        return error_input(
            r->err, "--space: %s has no space '%s'%s", r->doc->source.name,
            option, suggestion(r->arena, option, names.items, names.count));
    *named = option || name ? json_get(spaces, option ? option : name) : NULL;
    if (!*named && names.count && !json_get(object, "parameters") &&
        !json_get(object, "configs"))
        return fail_key(r, spaces, "choose a space, with 'space' or --space%s",
                        suggestion(r->arena, "", names.items, names.count));
    return true;
}

static bool declare(const struct reader *r, const char *name,
                    struct origin origin, int *slot)
{
    if (!is_identifier(name))
        return error_at(r->err, origin.source, origin.offset,
                        "'%s' cannot be a name: use letters, digits and '_'",
                        name);
    if (names_find(r->names, name) > SLOT_TIME_MS)
        return error_at(r->err, origin.source, origin.offset,
                        "'%s' already names a problem's value or a parameter",
                        name);
    *slot = names_add(r->names, name);
    return true;
}

static bool add_parameter(const struct reader *r, const char *name,
                          struct origin origin, struct space_def *def)
{
    struct parameter parameter = {.name = name};
    size_t count = def->nparameters;

    if (parameter_index(def, name) >= 0)
        return true;
    if (count == SPEC_MAX_NAMES)
        return error_at(r->err, origin.source, origin.offset,
                        "more parameters than the limit of %d", SPEC_MAX_NAMES);
    if (!declare(r, name, origin, &parameter.slot))
        return false;
    PUSH(r->arena, def->parameter_names, count) = name;
    PUSH(r->arena, def->parameters, def->nparameters) = parameter;
    return true;
}

static bool add_parameters(const struct reader *r, const cJSON *node,
                           struct space_def *def)
{
    const cJSON *member;

    if (!expect_object(r, node, SPEC_MAX_NAMES))
        return false;
    cJSON_ArrayForEach (member, node)
        if (!add_parameter(r, member->string, key_origin(r, member), def))
            return false;
    return true;
}

/* A spec with only `configs` takes its parameters from the first. */
static bool add_listed_parameters(const struct reader *r,
                                  const struct listed_config *config,
                                  struct space_def *def)
{
    for (size_t i = 0; i < config->bindings.count; i++)
        if (!add_parameter(r, config->bindings.names[i], config->origin, def))
            return false;
    return true;
}

static bool read_values(const struct reader *r, const cJSON *node,
                        const struct expr **values)
{
    size_t size = cJSON_IsArray(node) ? (size_t)cJSON_GetArraySize(node) : 1;
    struct value list = {.kind = VALUE_LIST}, *items;

    /* A stored definition has null where only a list gives the values. */
    if (!node || (cJSON_IsNull(node) && !r->spec))
        return true;
    if (cJSON_IsString(node))
        return read_expr(r, node, values);
    if (cJSON_IsArray(node) && !expect_list(r, node, SPEC_MAX_VALUES))
        return false;
    if (!size)
        return fail_node(r, node, "the parameter '%s' has no values",
                         node->string);
    list.items = items = NEW(r->arena, struct value, size);
    FOR_EACH_ITEM (item, node)
        if (!read_scalar(r, item, &items[list.count++]))
            return false;
    *values = expr_constant(r->arena, list, origin_of(r, node));
    return true;
}

/* What a named space replaces stays valid for the baseline, as with --set. */
static bool read_all_values(const struct reader *r, const cJSON *common,
                            const cJSON *own, struct space_def *def)
{
    for (size_t i = 0; i < def->nparameters; i++) {
        struct parameter *parameter = &def->parameters[i];
        const struct expr *base = NULL, *overlay = NULL;

        if (!read_values(r, json_get(common, parameter->name), &base) ||
            !read_values(r, json_get(own, parameter->name), &overlay))
            return false;
        parameter->values = overlay ? overlay : base;
        parameter->spec_values = overlay ? base : NULL;
        if (parameter->values)
            names_set_values(r->names, parameter->slot, parameter->values);
    }
    return true;
}

bool read_derived(const struct reader *r, const cJSON *object)
{
    const cJSON *derived = json_get(object, "derived"), *member;
    int slot;

    if (!expect_object(r, derived, SPEC_MAX_NAMES))
        return false;
    cJSON_ArrayForEach (member, derived)
        if (!declare(r, member->string, key_origin(r, member), &slot))
            return false;
    cJSON_ArrayForEach (member, derived) {
        const struct expr *expr = NULL;

        if (!read_expr(r, member, &expr) ||
            !names_derive(r->names, names_find(r->names, member->string), expr,
                          r->err))
            return false;
    }
    return true;
}

/* A list overrides fixed values, so that one from a wider space can serve in a
 * narrower spec. Values that vary, as divisors(K) do, are a constraint. */
static bool make_list(const struct reader *r, const struct config_list *list,
                      struct space_def *def)
{
    if (!resolve_configs(r, list, def, &def->configs, &def->nconfigs))
        return false;
    def->is_list = true;
    for (size_t i = 0; r->spec && i < def->nparameters; i++) {
        struct parameter *parameter = &def->parameters[i];
        struct value fixed;

        if (!parameter->spec_values)
            parameter->spec_values = parameter->values;
        if (fixed_values(r, parameter->values, &fixed))
            parameter->values = NULL;
    }
    return true;
}

bool read_parameters(const struct reader *r, const cJSON *object,
                     const cJSON *named, struct space_def *def)
{
    const cJSON *common = json_get(object, "parameters");
    const cJSON *own = json_get(named, "parameters");
    const cJSON *configs = json_get(named, "configs");
    struct config_list list = {0};
    struct strings names = {0};

    if (!configs && !own)
        configs = json_get(object, "configs");
    if (!add_parameters(r, common, def) || !add_parameters(r, own, def))
        return false;
    for (size_t i = 0; i < def->nparameters; i++)
        strings_add(r->arena, &names, def->parameter_names[i]);
    if (configs && !read_config_list(r, configs, &names, &list))
        return false;
    if (configs && !list.count)
        return fail_node(r, configs, "there are no configurations");
    if (configs && !def->nparameters &&
        !add_listed_parameters(r, &list.items[0], def))
        return false;
    return read_derived(r, object) && read_all_values(r, common, own, def) &&
           (!configs || make_list(r, &list, def));
}

static bool read_constraints(const struct reader *r, const cJSON *node,
                             bool from_option, struct space_def *def)
{
    if (!cJSON_IsString(node) && !expect_list(r, node, SPEC_MAX_CONSTRAINTS))
        return false;
    FOR_EACH_ITEM (item, node) {
        struct constraint constraint = {.from_option = from_option};

        if (!cJSON_IsString(item) && !cJSON_IsBool(item))
            return fail_node(r, item, "a constraint is an expression, not %s",
                             document_kind(item));
        if (!read_expr(r, item, &constraint.expr))
            return false;
        PUSH(r->arena, def->constraints, def->nconstraints) = constraint;
    }
    return true;
}

static bool read_passes(const struct reader *r, const cJSON *node,
                        struct space_def *def)
{
    const cJSON *member;

    if (!expect_object(r, node, SPEC_MAX_NAMES))
        return false;
    cJSON_ArrayForEach (member, node) {
        size_t index;
        int pass = PASS_DEFINE;

        if (!find_parameter(r, def, member->string, key_origin(r, member),
                            &index) ||
            !read_choice(r, member, pass_names, &pass))
            return false;
        def->parameters[index].pass = (enum pass)pass;
    }
    return true;
}

bool read_space_rules(const struct reader *r, const cJSON *object,
                      const cJSON *named, struct space_def *def)
{
    return read_constraints(r, json_get(object, "constraints"), false, def) &&
           read_constraints(r, json_get(named, "constraints"), true, def) &&
           read_passes(r, json_get(object, "pass"), def);
}
