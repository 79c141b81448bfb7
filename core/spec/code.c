/* What is compiled and launched, for the candidates and for the reference. */
#include "core/spec/reader.h"

#include <stdlib.h>
#include <string.h>

static int compare_defines(const void *left, const void *right)
{
    return strcmp(((const struct define *)left)->name,
                  ((const struct define *)right)->name);
}

static bool read_defines(const struct reader *r, const cJSON *node,
                         const struct stage *stage, struct code *code)
{
    const cJSON *member;

    if (!expect_object(r, node, SPEC_MAX_NAMES))
        return false;
    cJSON_ArrayForEach (member, node) {
        struct define define = {.name = member->string};
        int index = parameter_index(&stage->space, define.name);

        if (!is_identifier(define.name))
            return fail_key(r, member, "'%s' cannot name a macro", define.name);
        if (index >= 0 && !code->is_reference &&
            stage->space.parameters[index].pass != PASS_NONE)
            return fail_key(r, member,
                            "'%s' is a parameter, and so a macro already",
                            define.name);
        if (!read_expr(r, member, &define.value)) {
            error_note(r->err,
                       "a define is an expression: a bare token goes in "
                       "single quotes, as in \"'float'\"");
            return false;
        }
        PUSH(r->arena, code->defines, code->ndefines) = define;
    }
    if (code->ndefines)
        qsort(code->defines, code->ndefines, sizeof *code->defines,
              compare_defines);
    return true;
}

static bool read_dimensions(const struct reader *r, const cJSON *node,
                            const struct expr *dimensions[3])
{
    size_t count = 0;

    if (!node)
        return true;
    if (cJSON_IsArray(node) && (!node->child || cJSON_GetArraySize(node) > 3))
        return fail_node(r, node, "'%s' takes one to three expressions",
                         node->string);
    dimensions[1] = dimensions[2] = NULL;
    FOR_EACH_ITEM (item, node)
        if (!read_expr(r, item, &dimensions[count++]))
            return false;
    return true;
}

static bool read_geometry(const struct reader *r, const cJSON *object,
                          struct launch_spec *launch)
{
    return read_template(r, json_get(object, "kernel"), &launch->kernel) &&
           read_dimensions(r, json_get(object, "block"), launch->block) &&
           read_dimensions(r, json_get(object, "grid"), launch->grid) &&
           read_expr(r, json_get(object, "shared"), &launch->shared);
}

/* Code that has no device variables, such as a reference on the CPU, gets those
 * arguments as it gets the others. */
static void pass_all(const struct reader *r, const struct stage *stage,
                     const struct code *code, struct launch_spec *launch)
{
    for (size_t i = 0; i < stage->narguments; i++)
        if (!stage->arguments[i].unpassed ||
            !(code->backend->takes & TAKES_GRID))
            PUSH(r->arena, launch->arguments, launch->narguments) = i;
}

static bool read_passed(const struct reader *r, const cJSON *names,
                        const struct stage *stage, struct launch_spec *launch)
{
    const cJSON *name;

    if (!names)
        return true;
    if (!expect_list(r, names, SPEC_MAX_ARGUMENTS))
        return false;
    launch->arguments = NULL;
    launch->narguments = 0;
    cJSON_ArrayForEach (name, names) {
        size_t index;

        if (!cJSON_IsString(name))
            return fail_node(r, name, "expected an argument's name, not %s",
                             document_kind(name));
        if (!find_argument(r, stage, name->valuestring, origin_of(r, name),
                           &index))
            return false;
        PUSH(r->arena, launch->arguments, launch->narguments) = index;
    }
    return true;
}

static bool add_launch(const struct reader *r, const cJSON *node,
                       struct launch_spec launch, struct code *code)
{
    if (!launch.kernel)
        return fail_node(r, node,
                         "'kernel' is missing: the name of the function");
    PUSH(r->arena, code->launches, code->nlaunches) = launch;
    return true;
}

/* What stands beside `launches` is the default for each of them. */
static bool read_launches(const struct reader *r, const cJSON *object,
                          const struct stage *stage, struct code *code)
{
    static const char *const keys[] = {"block",     "grid", "shared", "kernel",
                                       "arguments", "when", NULL};
    const cJSON *list = json_get(object, "launches"), *node;
    bool takes_grid = code->backend->takes & TAKES_GRID;
    struct launch_spec common = {0};

    pass_all(r, stage, code, &common);
    if (!read_geometry(r, object, &common) ||
        !expect_list(r, list, SPEC_MAX_LAUNCHES))
        return false;
    if (code->is_reference &&
        !read_passed(r, json_get(object, "arguments"), stage, &common))
        return false;
    if (!list)
        return add_launch(r, object, common, code);
    cJSON_ArrayForEach (node, list) {
        struct launch_spec launch = common;

        if (!document_check_keys(r->doc, node, keys + (takes_grid ? 0 : 3),
                                 r->err) ||
            !read_geometry(r, node, &launch) ||
            !read_expr(r, json_get(node, "when"), &launch.when) ||
            !read_passed(r, json_get(node, "arguments"), stage, &launch) ||
            !add_launch(r, node, launch, code))
            return false;
    }
    return code->nlaunches || fail_node(r, list, "'launches' is empty");
}

/* As one word, "-O2 -g" fails every compile, and "-DA=1 -g" loses a flag. */
static bool check_flags(const struct reader *r, const cJSON *node)
{
    if (!cJSON_IsString(node) || !strstr(node->valuestring, " -"))
        return true;
    return fail_node(r, node,
                     "no shell splits 'flags': write a list, such as "
                     "[\"-O2\", \"-g\"]");
}

bool read_code(const struct reader *r, const cJSON *object,
               const struct stage *stage, struct code *code)
{
    unsigned takes = code->backend->takes;

    if (takes & TAKES_SOURCE &&
        (!read_templates(r, json_get(object, "source"), NULL, &code->sources) ||
         !read_templates(r, json_get(object, "compiler"), NULL,
                         &code->compiler) ||
         !check_flags(r, json_get(object, "flags")) ||
         !read_templates(r, json_get(object, "flags"), NULL, &code->flags) ||
         !read_templates(r, json_get(object, "inputs"), NULL, &code->inputs) ||
         !read_defines(r, json_get(object, "defines"), stage, code)))
        return false;
    if (!(takes & TAKES_ARGUMENTS))
        return true;
    if (takes & TAKES_SOURCE && !code->sources.count)
        return fail_node(r, object, "'source' is missing: the %s's file",
                         code->is_reference ? "reference" : "kernel");
    return read_launches(r, object, stage, code);
}
