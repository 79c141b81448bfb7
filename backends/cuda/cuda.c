/* Compiles a candidate to a cubin: by NVRTC, or by the nvcc that the spec
 * names. */
#include "backends/cuda/cuda.h"

#include "backends/cuda/nvrtc.h"
#include "backends/gpu/offline.h"
#include "backends/gpu/resources.h"

#include <string.h>

static bool uses_nvrtc(const struct code *code)
{
    return code->compiler.count == 0 ||
           strcmp(template_text(code->compiler.items[0]), "nvrtc") == 0;
}

/* The device's own, unless the spec chose one such as sm_90a. */
static void add_target(const struct subject *subject, struct strings *flags)
{
    static const char *const options[] = {"-arch", "--gpu-architecture",
                                          "-gencode", "--generate-code", NULL};

    if (!flags_name(subject, options))
        strings_add(
            subject->arena, flags,
            arena_printf(subject->arena, "-arch=%s", subject->device->target));
}

static struct compiler nvcc(const struct subject *subject)
{
    struct compiler compiler = {
        .family = COMPILER_NVCC, .program = "nvcc", .language = "cu"};

    strings_add(subject->arena, &compiler.flags, "-cubin");
    strings_add(subject->arena, &compiler.flags, "-Xptxas=-v");
    add_target(subject, &compiler.flags);
    return compiler;
}

static bool identify(const struct subject *subject, struct hasher *hasher,
                     struct error *err)
{
    struct inputs *inputs = subject->spec->inputs;
    struct toolkit toolkit;

    hash_text(hasher, "target", subject->device->target);
    if (!uses_nvrtc(subject->code)) {
        struct compiler compiler = nvcc(subject);

        return compiler_identify(&compiler, subject, hasher, err);
    }
    return toolkit_find(subject->arena, inputs, &toolkit, err) &&
           toolkit_identify(subject->arena, inputs, &toolkit, hasher, err) &&
           source_identify(subject, hasher, err);
}

/* Those after "nvrtc" in `compiler` count too. Empty ones are dropped, and so
 * is nvcc's -O, which only concerns host code and which NVRTC refuses. */
static bool nvrtc_flags(const struct subject *subject, struct strings *flags,
                        struct error *err)
{
    const struct code *code = subject->code;
    struct strings all = {0};

    if (!templates_expand(&code->compiler, subject->env, NULL, &all, err) ||
        !templates_expand(&code->flags, subject->env, NULL, &all, err))
        return false;
    for (size_t i = code->compiler.count > 0; i < all.count; i++) {
        const char *flag = all.items[i];
        bool is_for_ptxas =
            i > 0 && (!strcmp(all.items[i - 1], "-Xptxas") ||
                      !strcmp(all.items[i - 1], "--ptxas-options"));
        bool is_level = starts_with(flag, "-O") && strlen(flag) <= 3;

        if (*flag && (is_for_ptxas || !is_level))
            strings_add(subject->arena, flags, flag);
    }
    return true;
}

static bool recipe(const struct subject *subject, struct hasher *hasher,
                   struct error *err)
{
    struct strings flags = {0};

    if (!names_recipe(subject, hasher, err))
        return false;
    if (!uses_nvrtc(subject->code)) {
        struct compiler compiler = nvcc(subject);

        return compiler_recipe(&compiler, subject, hasher, err);
    }
    if (!nvrtc_flags(subject, &flags, err))
        return false;
    hash_list(hasher, "flags", &flags);
    return source_recipe(subject, hasher, err);
}

static void add_includes(struct arena *arena, const struct strings *folders,
                         struct strings *options)
{
    for (size_t i = 0; i < folders->count; i++)
        strings_add(arena, options,
                    arena_printf(arena, "-I%s", folders->items[i]));
}

static bool compile_by_nvrtc(const struct subject *subject, struct build *build,
                             struct error *err)
{
    struct arena *arena = subject->arena;
    struct text source = {.arena = arena};
    struct strings folders = {0};
    struct nvrtc_job job = {0};

    if (!toolkit_find(arena, subject->spec->inputs, &job.toolkit, err) ||
        !names_wanted(subject, &job.names, err) ||
        !source_text(subject, DIALECT_CXX, &source, err) ||
        !source_folders(subject, &folders, err))
        return false;
    add_includes(arena, &folders, &job.options);
    if (!nvrtc_flags(subject, &job.options, err) ||
        !source_scan_headers(subject, &job.options, build, err))
        return false;
    add_includes(arena, &job.toolkit.include_folders, &job.options);
    add_target(subject, &job.options);
    strings_add(arena, &job.options, "-Xptxas=-v");
    job.name = path_join(arena, folders.count ? folders.items[0] : ".",
                         "candidate.cu");
    job.source = text_string(&source);
    return nvrtc_compile(subject, &job, build, err);
}

static bool compile_by_nvcc(const struct subject *subject, struct build *build,
                            struct error *err)
{
    struct compiler compiler = nvcc(subject);
    struct code_names names;
    struct bytes code;

    if (!offline_compile(&compiler, subject, build, &names, &code, err))
        return false;
    if (build->verdict.status == STATUS_OK)
        build->resources =
            resources_from_ptxas(subject->arena, build->log, &names.lowered);
    build->log = resources_strip_ptxas(subject->arena, build->log);
    return true;
}

static bool compile(const struct subject *subject, struct build *build,
                    struct error *err)
{
    return uses_nvrtc(subject->code) ? compile_by_nvrtc(subject, build, err)
                                     : compile_by_nvcc(subject, build, err);
}

static bool show(const struct subject *subject, struct text *out,
                 struct error *err)
{
    struct compiler compiler = nvcc(subject);
    struct subject by_nvcc = *subject;
    struct code code = *subject->code;

    if (uses_nvrtc(&code)) {
        text_add(out, "# NVRTC has no command line. This is the same compile "
                      "by nvcc, whose code may differ a little.\n");
        code.compiler = (struct templates){0};
    }
    by_nvcc.code = &code;
    return offline_show(&compiler, &by_nvcc, out, err);
}

const struct backend backend_cuda = {
    .name = "cuda",
    .takes = TAKES_SOURCE | TAKES_ARGUMENTS | TAKES_GRID,
    .driver = &driver_cuda,
    .identify = identify,
    .recipe = recipe,
    .compile = compile,
    .serve = nvrtc_serve,
    .show = show,
};
