/* Compiles a candidate to a code object with hipcc. */
#include "backends/hip/hip.h"

#include "backends/gpu/offline.h"
#include "backends/gpu/resources.h"

static struct compiler hipcc(const struct subject *subject)
{
    /* A bare ELF file, whose symbols do not depend on where it was built. */
    static const char *const flags[] = {
        "-c",
        "--cuda-device-only",
        "--no-gpu-bundle-output",
        "-cuid=ctuner",
        "-std=c++17",
        "-include",
        "hip/hip_runtime.h",
    };
    static const char *const targets[] = {"--offload-arch", "--amdgpu-target",
                                          NULL};
    struct compiler compiler = {
        .family = COMPILER_HIPCC, .program = "hipcc", .language = "hip"};
    struct arena *arena = subject->arena;

    for (size_t i = 0; i < COUNT(flags); i++)
        strings_add(arena, &compiler.flags, flags[i]);
    if (!flags_name(subject, targets))
        strings_add(
            arena, &compiler.flags,
            arena_printf(arena, "--offload-arch=%s", subject->device->target));
    return compiler;
}

static bool identify(const struct subject *subject, struct hasher *hasher,
                     struct error *err)
{
    struct compiler compiler = hipcc(subject);

    hash_text(hasher, "target", subject->device->target);
    return compiler_identify(&compiler, subject, hasher, err);
}

static bool recipe(const struct subject *subject, struct hasher *hasher,
                   struct error *err)
{
    struct compiler compiler = hipcc(subject);

    return names_recipe(subject, hasher, err) &&
           compiler_recipe(&compiler, subject, hasher, err);
}

static bool compile(const struct subject *subject, struct build *build,
                    struct error *err)
{
    struct compiler compiler = hipcc(subject);
    struct code_names names;
    struct bytes code;

    if (!offline_compile(&compiler, subject, build, &names, &code, err))
        return false;
    if (build->verdict.status == STATUS_OK)
        build->resources =
            resources_from_amd(subject->arena, code, &names.lowered);
    return true;
}

static bool show(const struct subject *subject, struct text *out,
                 struct error *err)
{
    struct compiler compiler = hipcc(subject);

    return offline_show(&compiler, subject, out, err);
}

const struct backend backend_hip = {
    .name = "hip",
    .takes = TAKES_SOURCE | TAKES_ARGUMENTS | TAKES_GRID,
    .driver = &driver_hip,
    .identify = identify,
    .recipe = recipe,
    .compile = compile,
    .show = show,
};
