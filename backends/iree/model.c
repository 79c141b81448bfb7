#include "backends/iree/model.h"

#include "backends/common/cpu.h"
#include "backends/iree/dump.h"
#include "backends/iree/tools.h"

#include <string.h>
#include <sys/stat.h>

/* The flag's name without its dashes. */
static const char *flag_name(const char *flag)
{
    return flag + strspn(flag, "-");
}

static bool only_writes_files(const char *flag)
{
    return starts_with(flag_name(flag), "iree-hal-dump-executable-") ||
           starts_with(flag_name(flag), "mlir-pass-pipeline-crash-reproducer");
}

static bool check_flag(const char *flag, struct error *err)
{
    const char *name = flag_name(flag);

    if (starts_with(name, "iree-codegen-tuning-spec-path"))
        return error_input(err,
                           "the compile flag %s would hide the candidates: "
                           "give that file as --starter-td-spec",
                           flag);
    if (starts_with(name, "compile-to") || starts_with(name, "compile-from") ||
        starts_with(name, "o=") || strcmp(name, "o") == 0 ||
        starts_with(name, "o "))
        return error_input(err,
                           "the compile flag %s cannot be used: ctuner chooses "
                           "what each compile reads and writes",
                           flag);
    return true;
}

/* A file that a flag names is an input, and the compiler runs elsewhere. */
static bool add_flag(struct model *model, const char *flag,
                     struct hasher *hasher, struct error *err)
{
    const char *equals = strrchr(flag, '=');
    const char *path = path_join(model->arena, inputs_folder(model->inputs),
                                 equals ? equals + 1 : "");
    struct key content;

    if (equals && file_is_regular(path)) {
        if (!inputs_hash(model->inputs, equals + 1, &content, err))
            return false;
        hash_bytes(hasher, "flag", (struct bytes){flag, equals - flag});
        hash_key(hasher, "file", content);
        flag = arena_printf(model->arena, "%.*s=%s", (int)(equals - flag), flag,
                            path);
    } else {
        hash_text(hasher, "flag", flag);
    }
    strings_add(model->arena, &model->compile_flags, flag);
    return true;
}

static bool flags_name(const struct strings *flags, const char *prefix)
{
    for (size_t i = 0; i < flags->count; i++)
        if (starts_with(flag_name(flags->items[i]), prefix))
            return true;
    return false;
}

static bool names_target(const struct strings *flags)
{
    return flags_name(flags, "iree-hal-target-device") ||
           flags_name(flags, "iree-hal-target-backends");
}

static bool read_compile_flags(struct model *model, struct error *err)
{
    const struct strings *flags = &model->settings.compile_flags;
    struct hasher hasher = hasher_start(model->arena, "iree flags 1");
    bool for_host = !names_target(flags);

    for (size_t i = 0; i < flags->count; i++) {
        const char *flag = flags->items[i];

        for_host |= ends_with(flag, "host");
        if (!only_writes_files(flag) &&
            !(check_flag(flag, err) && add_flag(model, flag, &hasher, err)))
            return false;
    }
    if (for_host)
        hash_text(&hasher, "host", cpu_target(model->arena));
    model->flags_key = hasher_key(&hasher);
    return true;
}

/* The dispatch file's target if there is one, else this CPU. */
static void choose_target_flags(struct model *model)
{
    struct arena *arena = model->arena;
    struct strings *flags = &model->target_flags;
    const struct target *target = &model->target;
    bool is_amd = target->family == FAMILY_AMD;

    if (names_target(&model->compile_flags))
        return;
    if (target->arch && (is_amd || target->family == FAMILY_NVIDIA)) {
        strings_add(arena, flags,
                    is_amd ? "--iree-hal-target-device=hip"
                           : "--iree-hal-target-device=cuda");
        strings_add(arena, flags,
                    arena_printf(arena, "--iree-%s-target=%s", target->backend,
                                 target->arch));
        return;
    }
    strings_add(arena, flags, "--iree-hal-target-device=local");
    strings_add(arena, flags,
                "--iree-hal-local-target-device-backends=llvm-cpu");
    if (!flags_name(&model->compile_flags, "iree-llvmcpu-target-cpu"))
        strings_add(arena, flags, "--iree-llvmcpu-target-cpu=host");
}

static bool read_target(const struct spec *spec, struct model *model,
                        struct error *err)
{
    struct settings *settings = &model->settings;
    struct target *target = &model->target;
    const char *file =
        settings->dispatch ? settings->dispatch : settings->model;

    if (!target_read(model->arena, model->dispatches[0].text, target))
        return error_input(err, "%s holds no executable", file);
    if (target->family == FAMILY_OTHER)
        return error_input(err,
                           "%s is compiled for %s, and only llvm-cpu, rocm and "
                           "cuda can be tuned",
                           file, target->backend);
    if (target->family == FAMILY_CPU && settings->gpu_key)
        return settings_refuse(spec, settings->gpu_key,
                               "is for GPUs, and the target is llvm-cpu", err);
    if (target->family == FAMILY_NVIDIA)
        settings->gpu.waves_per_eu = (struct choices){{0}, 1};
    for (size_t i = 0; i < model->ndispatches; i++) {
        struct dispatch *dispatch = &model->dispatches[i];

        target->bare_pipelines |= starts_with(dispatch->text, "// bare");
        if (!strstr(dispatch->text,
                    arena_printf(model->arena, "<\"%s\"", target->backend)))
            return error_input(
                err, "%s has several targets: tune one at a time", file);
    }
    model->tiler = tiler_for(target);
    return true;
}

static bool read_dispatches(const struct spec *spec, struct model *model,
                            struct error *err)
{
    if (!model->settings.dispatch) {
        choose_target_flags(model);
        return dump_dispatches(model, err) && read_target(spec, model, err);
    }
    if (!dump_given_dispatch(model, err) || !read_target(spec, model, err))
        return false;
    choose_target_flags(model);
    return true;
}

/* The starter may be replaced, since the output holds all of it. */
static bool check_output(const struct spec *spec, const cJSON *object,
                         const struct model *model, struct error *err)
{
    static const char *const sources[] = {
        "model",
        "dispatch",
        "compile_flags_file",
        "model_benchmark_flags_file",
    };
    const char *folder = inputs_folder(model->inputs);
    const char *name = model->settings.output;
    struct stat output, source;

    if (!name || stat(path_join(model->arena, folder, name), &output) != 0)
        return true;
    bool clashes = S_ISDIR(output.st_mode);
    for (size_t i = 0; i < COUNT(sources) && !clashes; i++) {
        name = json_get_string(object, sources[i], "");
        clashes = stat(path_join(model->arena, folder, name), &source) == 0 &&
                  source.st_dev == output.st_dev &&
                  source.st_ino == output.st_ino;
    }
    return !clashes ||
           settings_refuse(spec, json_get(object, "output_td_spec"),
                           "names a folder or one of the inputs", err);
}

bool model_load(const struct spec *spec, const cJSON *object,
                struct model *model, struct error *err)
{
    struct arena *arena = spec->arena;
    struct inputs *inputs = spec->inputs;
    const struct settings *settings = &model->settings;

    *model = (struct model){.arena = arena, .inputs = inputs};
    if (!settings_read(spec, object, &model->settings, err) ||
        !check_output(spec, object, model, err) ||
        !inputs_hash(inputs, settings->model, &model->key, err))
        return false;
    model->path = path_join(arena, inputs_folder(inputs), settings->model);
    return read_compile_flags(model, err) &&
           tool_pinned(arena, inputs, "iree-compile", &model->compiler, err) &&
           tool_pinned(arena, inputs, "iree-opt", &model->optimizer, err) &&
           tool_version(arena, inputs, model->compiler, &model->version, err) &&
           read_dispatches(spec, model, err) &&
           (!settings->starter || dump_starter(model, err)) &&
           (settings->stop_after < PHASE_BENCHMARK_MODELS ||
            spec->options->count || dump_functions(model, err));
}

const struct dispatch *model_dispatch(const struct model *model,
                                      const struct bindings *problem)
{
    const struct value *name = bindings_get(problem, "dispatch");

    for (size_t i = 0; name && i < model->ndispatches; i++)
        if (name->kind == VALUE_STRING &&
            strcmp(model->dispatches[i].name, name->string) == 0)
            return &model->dispatches[i];
    return NULL;
}

struct tiling_problem model_tiling(const struct model *model,
                                   const struct dispatch *dispatch,
                                   struct arena *arena)
{
    return (struct tiling_problem){arena, &dispatch->root, &model->target};
}

enum stage_kind stage_kind(const struct stage *stage)
{
    const struct stage_options *options = stage->code.options;

    return options->kind;
}
