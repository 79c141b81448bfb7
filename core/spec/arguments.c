#include "core/spec/reader.h"
#include "core/types.h"

#include <math.h>
#include <string.h>

static const char *const argument_keys[] = {
    "name",  "type",       "size",      "value",  "role",   "fill", "reset",
    "check", "check_size", "tolerance", "symbol", "passed", NULL};

bool find_argument(const struct reader *r, const struct stage *stage,
                   const char *name, struct origin origin, size_t *index)
{
    struct strings names = {0};

    for (size_t i = 0; i < stage->narguments; i++) {
        *index = i;
        if (strcmp(stage->arguments[i].name, name) == 0)
            return true;
        strings_add(r->arena, &names, stage->arguments[i].name);
    }
    return error_at(r->err, origin.source, origin.offset,
                    "unknown argument '%s'%s", name,
                    suggestion(r->arena, name, names.items, names.count));
}

static bool read_tolerance(const struct reader *r, const cJSON *node,
                           struct tolerance *tolerance)
{
    static const char *const keys[] = {"relative", "absolute", NULL};
    const cJSON *member;

    if (!node)
        return true;
    if (!document_check_keys(r->doc, node, keys, r->err) ||
        !document_number(r->doc, node, "relative", &tolerance->relative,
                         r->err) ||
        !document_number(r->doc, node, "absolute", &tolerance->absolute,
                         r->err))
        return false;
    cJSON_ArrayForEach (member, node)
        if (member->valuedouble < 0)
            return fail_node(r, member, "a tolerance cannot be negative");
    return true;
}

static bool read_type(const struct reader *r, const cJSON *node,
                      struct argument_spec *argument)
{
    const char *names[TYPE_COUNT + 1] = {0};
    int index;

    for (int i = 0; i < TYPE_COUNT; i++)
        names[i] = type_name((enum type)i);
    return read_template(r, node, &argument->type) &&
           (!template_is_fixed(argument->type) ||
            read_choice(r, node, names, &index));
}

static bool read_random(const struct reader *r, const cJSON *fill,
                        struct argument_spec *argument)
{
    const cJSON *range = json_get(fill, "random");

    argument->fill = FILL_RANDOM;
    if (!document_bool(r->doc, fill, "sorted", &argument->sorted, r->err))
        return false;
    if (!range || cJSON_IsTrue(range))
        return true;
    if (!cJSON_IsArray(range) || cJSON_GetArraySize(range) != 2)
        return fail_node(r, range, "'random' must be a list of two: [LO, HI]");
    if (cJSON_IsNumber(range->child) && cJSON_IsNumber(range->child->next) &&
        range->child->valuedouble > range->child->next->valuedouble)
        return fail_node(r, range, "the lower end comes first in 'random'");
    return read_expr(r, range->child, &argument->low) &&
           read_expr(r, range->child->next, &argument->high);
}

static bool read_fill(const struct reader *r, const cJSON *fill,
                      struct argument_spec *argument)
{
    static const char *const keys[] = {"random", "sorted", "file", NULL};
    static const enum fill by_role[] = {[ROLE_IN] = FILL_RANDOM,
                                        [ROLE_OUT] = FILL_POISON,
                                        [ROLE_INOUT] = FILL_RANDOM,
                                        [ROLE_SCRATCH] = FILL_NUMBER};

    if (!fill) {
        argument->fill = by_role[argument->role];
        if (argument->fill == FILL_NUMBER)
            argument->low =
                expr_constant(r->arena, value_int(0), argument->origin);
        return true;
    }
    if (cJSON_IsString(fill) && strcmp(fill->valuestring, "random") == 0) {
        argument->fill = FILL_RANDOM;
        return true;
    }
    if (!cJSON_IsObject(fill)) {
        argument->fill = FILL_NUMBER;
        if (!cJSON_IsArray(fill) && read_expr(r, fill, &argument->low))
            return true;
        return fail_node(r, fill,
                         "'fill' must be \"random\", a number, an expression, "
                         "{\"random\": [LO, HI]} or {\"file\": NAME}");
    }
    if (!document_check_keys(r->doc, fill, keys, r->err))
        return false;
    if (!json_get(fill, "file"))
        return read_random(r, fill, argument);
    if (fill->child->next)
        return fail_node(r, fill, "a fill from a file cannot be random too");
    argument->fill = FILL_FILE;
    return read_template(r, json_get(fill, "file"), &argument->file);
}

static bool read_buffer(const struct reader *r, const cJSON *node,
                        struct argument_spec *argument)
{
    static const char *const roles[] = {"in", "out", "inout", "scratch", NULL};
    static const char *const checks[] = {"each", "sum", "none", NULL};
    int role = ROLE_IN, check = CHECK_EACH;

    if (!read_expr(r, json_get(node, "size"), &argument->size) ||
        !read_choice(r, json_get(node, "role"), roles, &role) ||
        !read_choice(r, json_get(node, "check"), checks, &check))
        return false;
    argument->role = (enum role)role;
    argument->check = role == ROLE_SCRATCH ? CHECK_NONE : (enum check)check;
    return read_fill(r, json_get(node, "fill"), argument) &&
           document_bool(r->doc, node, "reset", &argument->reset, r->err) &&
           read_expr(r, json_get(node, "check_size"), &argument->check_size) &&
           read_tolerance(r, json_get(node, "tolerance"), &argument->tolerance);
}

static bool read_scalar_argument(const struct reader *r, const cJSON *node,
                                 struct argument_spec *argument)
{
    static const char *const buffer_keys[] = {"fill", "reset", "check",
                                              "check_size", "tolerance"};
    const cJSON *misplaced = NULL;

    if (strcmp(json_get_string(node, "role", "in"), "in") != 0)
        misplaced = json_get(node, "role");
    for (size_t i = 0; i < COUNT(buffer_keys) && !misplaced; i++)
        misplaced = json_get(node, buffer_keys[i]);
    if (misplaced)
        return fail_key(r, misplaced,
                        "'%s' is for buffers, and '%s' is a scalar: it has a "
                        "'value' and no 'size'",
                        misplaced->string, argument->name);
    return read_expr(r, json_get(node, "value"), &argument->value);
}

static bool read_symbol(const struct reader *r, const cJSON *node,
                        const struct backend *backend,
                        struct argument_spec *argument)
{
    bool passed = true;

    if (!document_string(r->doc, node, "symbol", &argument->symbol, r->err) ||
        !document_bool(r->doc, node, "passed", &passed, r->err))
        return false;
    if (argument->symbol && !(backend->takes & TAKES_GRID))
        return fail_key(r, json_get(node, "symbol"),
                        "the '%s' back end has no device variables",
                        backend->name);
    if (!passed && !argument->symbol)
        return fail_key(r, json_get(node, "passed"),
                        "an argument that is not passed needs a 'symbol'");
    argument->unpassed = !passed;
    return true;
}

static bool read_argument(const struct reader *r, const cJSON *node,
                          const struct stage *stage,
                          struct argument_spec *argument)
{
    bool is_buffer = json_get(node, "size");

    argument->origin = origin_of(r, node);
    argument->name = arena_printf(r->arena, "arg%zu", stage->narguments);
    if (!document_check_keys(r->doc, node, argument_keys, r->err) ||
        !document_string(r->doc, node, "name", &argument->name, r->err))
        return false;
    for (size_t i = 0; i < stage->narguments; i++)
        if (strcmp(stage->arguments[i].name, argument->name) == 0)
            return fail_node(r, node, "two arguments are named '%s'",
                             argument->name);
    if (!json_get(node, "type"))
        return fail_node(r, node, "the argument '%s' lacks 'type'",
                         argument->name);
    if (is_buffer == (json_get(node, "value") != NULL))
        return fail_node(
            r, node,
            "the argument '%s' needs either a 'size' (a buffer) or "
            "a 'value' (a scalar)",
            argument->name);
    return read_type(r, json_get(node, "type"), argument) &&
           (is_buffer ? read_buffer : read_scalar_argument)(r, node,
                                                            argument) &&
           read_symbol(r, node, stage->code.backend, argument);
}

bool read_arguments(const struct reader *r, const cJSON *object,
                    struct stage *stage)
{
    const cJSON *list = json_get(object, "arguments"), *node;
    struct tolerance tolerance = {NAN, NAN};

    if (!expect_list(r, list, SPEC_MAX_ARGUMENTS) ||
        !read_tolerance(r, json_get(object, "tolerance"), &tolerance))
        return false;
    cJSON_ArrayForEach (node, list) {
        struct argument_spec argument = {.tolerance = {NAN, NAN},
                                         .for_floats = tolerance};

        if (!read_argument(r, node, stage, &argument))
            return false;
        PUSH(r->arena, stage->arguments, stage->narguments) = argument;
    }
    return true;
}
