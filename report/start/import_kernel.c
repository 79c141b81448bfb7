/* Arguments, launch and expected outputs. */
#include "report/start/import.h"

#include <string.h>

static const char *argument_name(const struct import *t1, const cJSON *argument,
                                 size_t index)
{
    return json_get_string(argument, "Name",
                           arena_printf(t1->arena, "arg%zu", index));
}

static bool has_value(const cJSON *object, const char *key, const char *value)
{
    return word_is(json_get_string(object, key, ""), value);
}

static const char *role_of(const cJSON *argument)
{
    const cJSON *output = json_get(argument, "Output");

    if (has_value(argument, "AccessType", "WriteOnly"))
        return "out";
    if (cJSON_IsTrue(output) ||
        (cJSON_IsNumber(output) && output->valuedouble != 0))
        return "inout";
    return has_value(argument, "AccessType", "ReadOnly") ? "in" : "inout";
}

static const char *fill_value(const cJSON *argument)
{
    const cJSON *value = json_get(argument, "FillValue");

    return cJSON_IsNumber(value) ? value->valuestring : "0";
}

static const char *data_file(const struct import *t1, const cJSON *argument)
{
    const char *path =
        t1_path(t1, json_get_string(argument, "DataSource", "data.bin"));

    return draft_literal(t1->draft, draft_path(t1->draft, path));
}

static const char *fill_of(const struct import *t1, const cJSON *argument,
                           const char *name)
{
    const char *kind = json_get_string(argument, "FillType", "Constant");

    if (word_is(kind, "Constant"))
        return fill_value(argument);
    if (word_is(kind, "BinaryRaw"))
        return arena_printf(t1->arena, "{\"file\": %s}",
                            data_file(t1, argument));
    if (!word_is(kind, "Random"))
        draft_todo(
            t1->draft,
            "the argument '%s' gets random values, not its %s fill: save "
            "the data as a .npy file and name it in \"fill\".",
            name, kind);
    return "\"random\"";
}

static void describe_buffer(const struct import *t1, const cJSON *argument,
                            const char *name, int lanes, struct text *out)
{
    const char *size = t1_checked(
        t1, json_get(argument, "Size"),
        arena_printf(t1->arena, "the size of the argument '%s'", name));
    const char *role = role_of(argument);

    if (word_is(t1_expression(t1, json_get(argument, "Size")), "1") &&
        word_is(role, "in"))
        draft_todo(t1->draft,
                   "the argument '%s' is an input buffer of size 1: give its "
                   "real size.",
                   name);
    if (lanes > 1)
        size = arena_printf(t1->arena, "(%s) * %d", size, lanes);
    text_printf(out, ", \"size\": %s, \"role\": \"%s\", \"fill\": %s",
                draft_quote(t1->draft, size), role,
                fill_of(t1, argument, name));
}

static bool write_argument(const struct import *t1, const cJSON *argument,
                           size_t index)
{
    struct draft *draft = t1->draft;
    const char *name = argument_name(t1, argument, index), *type;
    bool is_symbol = has_value(argument, "MemoryType", "Symbol");
    struct text rest = {.arena = t1->arena};
    const cJSON *node;
    int lanes;

    if (!t1_member(t1, argument, "Type", cJSON_IsString, &node))
        return false;
    if (has_value(argument, "MemoryType", "Local")) {
        draft_todo(
            draft,
            "the argument '%s' is local memory, and is left out: declare it "
            "in the kernel, or use \"shared\".",
            name);
        return true;
    }
    type = element_type(node->valuestring, &lanes);
    if (!type)
        draft_todo(draft,
                   "the argument '%s' has the type '%s': describe it as bytes "
                   "or numbers.",
                   name, node->valuestring);
    if (has_value(argument, "MemoryType", "Scalar") ||
        (is_symbol && !json_get(argument, "Size")))
        text_printf(&rest, ", \"value\": %s", fill_value(argument));
    else
        describe_buffer(t1, argument, name, lanes, &rest);
    if (t1->language->has_symbols &&
        (is_symbol || has_value(argument, "MemType", "Constant")))
        text_printf(&rest, ", \"symbol\": %s%s", draft_quote(draft, name),
                    is_symbol ? ", \"passed\": false" : "");
    draft_member(draft, "{\"name\": %s, \"type\": \"%s\"%s}",
                 draft_quote(draft, name), type ? type : "u8",
                 text_string(&rest));
    return true;
}

static void compare_with_signature(const struct import *t1,
                                   const cJSON *arguments,
                                   const struct function *function)
{
    const cJSON *argument;
    size_t passed = 0;

    cJSON_ArrayForEach (argument, arguments) {
        const struct formal *formal =
            passed < function->nformals ? &function->formals[passed] : NULL;
        const char *type;
        int lanes;

        if (has_value(argument, "MemoryType", "Symbol"))
            continue;
        type = element_type(json_get_string(argument, "Type", ""), &lanes);
        if (formal && (formal->is_pointer ==
                           has_value(argument, "MemoryType", "Scalar") ||
                       (type && formal->type && !word_is(type, formal->type))))
            draft_todo(
                t1->draft,
                "the argument '%s' does not fit the kernel's '%s', a %s of %s.",
                argument_name(t1, argument, passed), formal->name,
                formal->is_pointer ? "buffer" : "scalar",
                formal->type ? formal->type : "another type");
        passed++;
    }
    if (passed != function->nformals)
        draft_todo(t1->draft, "%s takes %zu arguments, but the file lists %zu.",
                   function->name, function->nformals, passed);
}

static void check_arguments(const struct import *t1, const cJSON *arguments)
{
    const char *file =
        json_get_string(json_get(t1->doc.root, "General"), "BenchmarkName", "");
    const char *section = json_get_string(t1->kernel, "BenchmarkName", file);
    struct functions functions = t1->tokens
                                     ? functions_find(t1->arena, t1->tokens)
                                     : (struct functions){0};
    const struct function *function = function_named(
        &functions, json_get_string(t1->kernel, "KernelName", ""));

    if (function)
        compare_with_signature(t1, arguments, function);
    else if (!strcasestr(file, section) && !strcasestr(section, file))
        draft_todo(
            t1->draft,
            "the arguments may be another kernel's: the file is named '%s', "
            "but its KernelSpecification '%s'.",
            file, section);
}

bool import_arguments(const struct import *t1)
{
    const cJSON *arguments = json_get(t1->kernel, "Arguments"), *argument;
    size_t index = 0;

    check_arguments(t1, arguments);
    draft_open(t1->draft, "arguments", '[');
    cJSON_ArrayForEach (argument, arguments)
        if (!write_argument(t1, argument, index++))
            return false;
    draft_close(t1->draft, ']');
    return true;
}

static const char *as_factor(struct arena *arena, const char *text)
{
    return strpbrk(text, " +-/%<>") ? arena_printf(arena, "(%s)", text) : text;
}

/* The product of GridDivX, say; NULL if there is none. */
static const char *grid_divisor(const struct import *t1, const char *axis)
{
    const char *key = arena_printf(t1->arena, "GridDiv%s", axis);
    const cJSON *list = json_get(t1->kernel, key), *item;
    struct text product = {.arena = t1->arena};

    if (cJSON_IsString(list) || cJSON_IsNumber(list))
        return t1_checked(t1, list, key);
    cJSON_ArrayForEach (item, list)
        text_printf(&product, "%s%s", product.size ? " * " : "",
                    as_factor(t1->arena, t1_checked(t1, item, key)));
    return product.size ? text_string(&product) : NULL;
}

/* Kernel Tuner ignores GlobalSize, so files that have a ProblemSize often leave
 * it wrong. */
static const char *grid_of(const struct import *t1, size_t index,
                           const char *axis, const char *block)
{
    const char *size = arena_printf(t1->arena, "problem_size_%c", "xyz"[index]);
    const cJSON *global = json_get(json_get(t1->kernel, "GlobalSize"), axis);
    const char *divisor = grid_divisor(t1, axis);

    if (!json_get(t1->kernel, "ProblemSize")) {
        size = global ? t1_checked(t1, global, "GlobalSize") : "1";
        if (!has_value(t1->kernel, "GlobalSizeType", "OpenCL"))
            return size;
    } else if (names_find(t1->names, size) < 0) {
        return "1";
    } else if (!divisor && word_is(t1_expression(t1, global), "1") &&
               !word_is(
                   t1_expression(t1, cJSON_GetArrayItem(
                                         json_get(t1->kernel, "ProblemSize"),
                                         (int)index)),
                   "1")) {
        draft_todo(t1->draft,
                   "check the grid along %s: ProblemSize gives it many blocks, "
                   "GlobalSize one.",
                   axis);
    }
    divisor = divisor ? divisor : block;
    return word_is(divisor, "1")
               ? size
               : arena_printf(t1->arena, "ceil_div(%s, %s)", size, divisor);
}

/* Kernel Tuner defines the launch's sizes too. Here only a source that uses
 * them gets them, since they would tie each artifact to one problem. */
static void add_size_macro(const struct import *t1, const char *stem,
                           size_t axis, const char *value, struct text *defines)
{
    const char *name = arena_printf(t1->arena, "%s_size_%c", stem, "xyz"[axis]);

    if (t1->tokens && !strings_contain(&t1->parameters, name) &&
        (tokens_contain(&t1->tokens->code, name) ||
         tokens_contain(&t1->tokens->directives, name)))
        text_printf(defines, ", \"%s\": %s", name,
                    draft_quote(t1->draft, value));
}

static void write_dimensions(const struct import *t1, const char *key,
                             const char *const sizes[3])
{
    struct text list = {.arena = t1->arena};
    size_t count = 3;

    while (count > 1 && word_is(sizes[count - 1], "1"))
        count--;
    for (size_t i = 0; i < count; i++)
        text_printf(&list, "%s%s", i ? ", " : "",
                    draft_quote(t1->draft, sizes[i]));
    draft_member(t1->draft, "\"%s\": [%s]", key, text_string(&list));
}

static void write_passes(const struct import *t1)
{
    struct text passes = {.arena = t1->arena};

    for (size_t i = 0; t1->language->is_cxx && i < t1->parameters.count; i++)
        if (strstr(t1->parameters.items[i], "loop_unroll_factor"))
            text_printf(&passes, "%s\"%s\": \"constexpr\"",
                        passes.size ? ", " : "", t1->parameters.items[i]);
    if (passes.size)
        draft_member(t1->draft, "\"pass\": {%s}", text_string(&passes));
}

void import_launch(const struct import *t1)
{
    static const char *const axes[] = {"X", "Y", "Z"};
    const cJSON *shared = json_get(t1->kernel, "SharedMemory");
    struct text defines = {.arena = t1->arena};
    const char *block[3], *grid[3];

    for (size_t i = 0; t1->language->is_gpu && i < COUNT(axes); i++) {
        const cJSON *local =
            json_get(json_get(t1->kernel, "LocalSize"), axes[i]);

        block[i] =
            local ? t1_checked(t1, local,
                               arena_printf(t1->arena, "LocalSize %s", axes[i]))
                  : "1";
        grid[i] = grid_of(t1, i, axes[i], block[i]);
        add_size_macro(t1, "block", i, block[i], &defines);
        add_size_macro(t1, "grid", i, grid[i], &defines);
    }
    if (t1->language->is_gpu) {
        write_dimensions(t1, "block", block);
        write_dimensions(t1, "grid", grid);
        if (*t1_expression(t1, shared) &&
            !word_is(t1_expression(t1, shared), "0"))
            draft_member(
                t1->draft, "\"shared\": %s",
                draft_quote(t1->draft, t1_checked(t1, shared, "SharedMemory")));
    }
    draft_comment(t1->draft, "Without kernel_tuner, such kernels define their "
                             "parameters themselves.");
    draft_member(t1->draft, "\"defines\": {\"kernel_tuner\": 1%s}",
                 text_string(&defines));
    write_passes(t1);
}

void import_reference(const struct import *t1)
{
    struct text files = {.arena = t1->arena};
    const cJSON *expected, *threshold = NULL;
    bool relative = false;

    cJSON_ArrayForEach (expected, json_get(t1->kernel, "ReferenceArguments")) {
        const char *target = json_get_string(expected, "TargetName", "");

        if (cJSON_IsNumber(json_get(expected, "ValidationThreshold"))) {
            threshold = json_get(expected, "ValidationThreshold");
            relative = has_value(expected, "ValidationMethod",
                                 "SideBySideRelativeComparison");
        }
        if (has_value(expected, "FillType", "BinaryRaw"))
            text_printf(&files, "%s%s: %s", files.size ? ", " : "",
                        draft_quote(t1->draft, target),
                        data_file(t1, expected));
        else
            draft_todo(
                t1->draft,
                "'%s' is checked against the baseline: to use the file's "
                "reference, save it as .npy and name it in \"reference\".",
                target);
    }
    if (files.size)
        draft_member(t1->draft, "\"reference\": {\"files\": {%s}}",
                     text_string(&files));
    if (threshold)
        draft_member(t1->draft, "\"tolerance\": {\"%s\": %s}",
                     relative ? "relative" : "absolute",
                     threshold->valuestring);
}
