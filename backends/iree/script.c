#include "backends/iree/script.h"

#include "backends/iree/tools.h"

#include <math.h>
#include <string.h>

/* Raise it when a sample comes to be taken in another way. */
enum {
    METHOD_VERSION = 1
};

/* We choose these for each sample. */
static const char *const ours[] = {
    "--device=", "--benchmark_", "--time_unit",
    "--output=", "--expected_",  NULL,
};
/* These set up the device, so they are for dispatches too. */
static const char *const for_device[] = {
    "--task_", "--hip_", "--cuda_", "--device_allocator", NULL,
};
static const char *const for_timing[] = {
    "--batch_",
    "--enable_output_processing",
    NULL,
};

static bool starts_with_any(const char *flag, const char *const *prefixes)
{
    while (*prefixes && !starts_with(flag, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

/* The value of the last flag with this prefix, or NULL. */
static const char *flag_value(const struct model *model, const char *prefix)
{
    const struct strings *flags = &model->settings.benchmark_flags;

    for (size_t i = flags->count; i-- > 0;)
        if (starts_with(flags->items[i], prefix))
            return flags->items[i] + strlen(prefix);
    return NULL;
}

const char *script_device(const struct model *model, const char *usual)
{
    const char *device = flag_value(model, "--device=");

    return device ? device : usual;
}

static bool find_function(const struct model *model, struct signature *function,
                          struct error *err)
{
    const struct signatures *all = &model->functions;
    const char *wanted = flag_value(model, "--function=");
    struct text names = {.arena = model->arena};
    size_t plain = 0;

    for (size_t i = 0; i < all->count; i++) {
        const char *name = all->items[i].name;

        if (strcmp(name, wanted ? wanted : "main") == 0) {
            *function = all->items[i];
            return true;
        }
        if (!ends_with(name, "$async") && !plain++)
            *function = all->items[i];
        text_char(&names, ' ');
        text_printable(&names, name, false);
    }
    if (!wanted && plain == 1)
        return true;
    return error_input(err,
                       "%s has no function '%s': name one with --function in "
                       "--model-benchmark-flags-file. It has:%s",
                       model->settings.model, wanted ? wanted : "main",
                       text_string(&names));
}

/* Where the name of a file starts in a flag, or NULL. */
static const char *file_in(const char *flag)
{
    if (starts_with(flag, "--input="))
        return strstr(flag, "=*") ? scan_after(flag, "=*")
                                  : scan_after(flag, "=@");
    if (starts_with(flag, "--parameters=") ||
        starts_with(flag, "--flagfile=") ||
        starts_with(flag, "--executable_plugin="))
        return strrchr(flag, '=') + 1;
    return NULL;
}

static bool write_flag(const struct model *model, const char *flag,
                       struct json_writer *json, struct error *err)
{
    const char *file = file_in(flag);
    struct key content;

    if (file && !inputs_hash(model->inputs, file, &content, err)) {
        error_note(err, "in the model benchmark flag %s", flag);
        return false;
    }
    json_object(json, NULL);
    json_string(json, "text",
                file ? arena_copy(model->arena, flag, file - flag) : flag);
    if (file) {
        json_key(json, "file", content);
        json_string(json, "name", path_name(file));
    }
    if (starts_with_any(flag, for_timing))
        json_bool(json, "timing", true);
    json_end_object(json);
    return true;
}

/* Without --input flags, the model gets tensors of its own shapes. */
static bool add_inputs(const struct model *model,
                       const struct signature *function, struct strings *flags,
                       struct error *err)
{
    for (size_t i = 0; i < function->inputs.count; i++) {
        const char *type = function->inputs.items[i];
        struct tensor tensor;

        if (strcmp(type, "!hal.buffer_view") == 0)
            type = "tensor<1xf32>"; /* it is never read, so any will do */
        if (!starts_with(type, "tensor<") || strchr(type, '?') ||
            !scan_tensor(model->arena, type, &tensor))
            return error_input(err,
                               "input %zu of %s is a %s: give the inputs as "
                               "--input in --model-benchmark-flags-file",
                               i + 1, function->name, type);
        strings_add(model->arena, flags,
                    arena_printf(model->arena, "--input=%s%s", tensor.text,
                                 tensor.rank ? "" : "=1"));
    }
    return true;
}

static const char *narrowest_float(const struct model *model,
                                   const struct signature *function)
{
    static const char *const types[] = {"xf8", "xbf16", "xf16", "xf32"};
    size_t narrowest = COUNT(types);

    for (size_t i = 0; i < model->ndispatches; i++) {
        const char *code =
            scan_without_strings(model->arena, model->dispatches[i].text);

        for (size_t j = 0; j < narrowest; j++)
            if (strstr(code, types[j]))
                narrowest = j;
    }
    for (size_t i = 0; i < function->inputs.count; i++)
        for (size_t j = 0; j < narrowest; j++)
            if (strstr(function->inputs.items[i], types[j]))
                narrowest = j;
    return narrowest < COUNT(types) ? types[narrowest] + 1 : "f64";
}

static void write_outputs(const struct model *model,
                          const struct signature *function,
                          struct json_writer *json)
{
    json_array(json, "outputs");
    for (size_t i = 0; i < function->outputs.count; i++) {
        const char *type = function->outputs.items[i];
        struct tensor tensor;

        if (!starts_with(type, "tensor<"))
            json_string(json, NULL, "");
        else if (scan_tensor(model->arena, type, &tensor))
            json_string(json, NULL, tensor.element);
        else
            json_string(json, NULL, strstr(type, "<f32>") ? "f32" : "bytes");
    }
    json_end_array(json);
    json_string(json, "narrowest", narrowest_float(model, function));
    if (!isnan(model->settings.tolerance))
        json_number(json, "tolerance", model->settings.tolerance);
}

static bool choose_flags(const struct model *model,
                         const struct signature *function,
                         struct strings *flags, struct error *err)
{
    const struct strings *given = &model->settings.benchmark_flags;

    for (size_t i = 0; i < given->count; i++) {
        const char *flag = given->items[i];

        if (starts_with(flag, "--module="))
            return error_input(err,
                               "the model benchmark flag %s cannot be used: "
                               "ctuner supplies the one module",
                               flag);
        if (function ? !starts_with_any(flag, ours)
                     : starts_with_any(flag, for_device))
            strings_add(model->arena, flags, flag);
    }
    if (!function)
        return true;
    if (!flag_value(model, "--function="))
        strings_add(
            model->arena, flags,
            arena_printf(model->arena, "--function=%s", function->name));
    return flag_value(model, "--input=") || flag_value(model, "--flagfile=") ||
           add_inputs(model, function, flags, err);
}

/* The members of a script that enter the key. A dispatch has no `function`. */
static bool describe(const struct model *model,
                     const struct signature *function, const char **members,
                     struct error *err)
{
    struct text out = {.arena = model->arena};
    struct json_writer json = {.out = &out};
    struct strings flags = {0};

    if (!choose_flags(model, function, &flags, err))
        return false;
    json_object(&json, NULL);
    json_int(&json, "format", SCRIPT_FORMAT);
    json_array(&json, "flags");
    for (size_t i = 0; i < flags.count; i++)
        if (!write_flag(model, flags.items[i], &json, err))
            return false;
    json_end_array(&json);
    if (function)
        write_outputs(model, function, &json);
    json_end_object(&json);
    *members = text_string(&out);
    return true;
}

bool script_prepare(struct model *model, struct error *err)
{
    struct runs *runs = &model->runs;
    struct signature function;

    if (!tool_pinned(model->arena, model->inputs, "iree-benchmark-module",
                     &runs->benchmark, err) ||
        !tool_pinned(model->arena, model->inputs, "iree-run-module",
                     &runs->runner, err) ||
        !describe(model, NULL, &runs->dispatch, err))
        return false;
    return model->settings.stop_after < PHASE_BENCHMARK_MODELS ||
           (find_function(model, &function, err) &&
            describe(model, &function, &runs->model, err));
}

bool script_identify(const struct subject *subject, struct hasher *hasher,
                     struct error *err)
{
    const struct model *model = subject->spec->backend_state;
    struct key tool;

    if (subject->stage->compile_only)
        return true;
    if (!inputs_hash(model->inputs, model->runs.benchmark, &tool, err))
        return false;
    hash_int(hasher, "method", METHOD_VERSION);
    hash_key(hasher, "iree-benchmark-module", tool);
    return true;
}

bool script_describe(const struct subject *subject, struct hasher *hasher,
                     struct text *script, struct error *err)
{
    const struct model *model = subject->spec->backend_state;
    const struct runs *runs = &model->runs;
    const char *members = stage_kind(subject->stage) == STAGE_MODEL
                              ? runs->model
                              : runs->dispatch;
    struct json_writer json = {.out = script};
    const cJSON *member;

    (void)err;
    hash_text(hasher, "script", members);
    if (!script || !members)
        return true;
    const cJSON *object = json_parse(subject->arena, bytes_of(members));

    json_object(&json, NULL);
    cJSON_ArrayForEach (member, object)
        json_node(&json, member->string, member);
    json_string(&json, "benchmark", runs->benchmark);
    json_string(&json, "runner", runs->runner);
    json_end_object(&json);
    return true;
}
