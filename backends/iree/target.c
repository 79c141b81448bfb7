#include "backends/iree/target.h"

#include "backends/common/cpu.h"
#include "backends/iree/scan.h"
#include "core/devices.h"

#include <stdlib.h>
#include <string.h>

/* A name is PREFIX_ACCUMULATOR_MxNxK_LHS[_RHS]. Block intrinsics, which have a
 * fourth size, are left out. */
static bool read_intrinsic(struct arena *arena, const char *name,
                           struct intrinsic *intrinsic)
{
    struct strings words = scan_split(arena, name, '_');

    for (size_t i = 1; i + 1 < words.count; i++) {
        struct strings sizes = scan_split(arena, words.items[i], 'x');

        if (sizes.count != 3)
            continue;
        *intrinsic = (struct intrinsic){
            .name = name,
            .accumulator = words.items[i - 1],
            .lhs = words.items[i + 1],
            .rhs = words.items[words.count - 1],
            .m = strtoll(sizes.items[0], NULL, 10),
            .n = strtoll(sizes.items[1], NULL, 10),
            .k = strtoll(sizes.items[2], NULL, 10),
        };
        return intrinsic->m > 0 && intrinsic->n > 0 && intrinsic->k > 0;
    }
    return false;
}

static void read_gpu(struct arena *arena, const char *line,
                     struct target *target)
{
    struct strings names =
        scan_split(arena, scan_between(arena, line, " mma = [", "]"), ',');

    target->arch = scan_between(arena, line, "arch = \"", "\"");
    /* The choices are in rising order, and IREE takes the least. */
    target->subgroup_size = scan_integer(line, "subgroup_size_choices = [", 32);
    target->max_threads =
        scan_integer(line, "max_thread_count_per_workgroup = ", 1024);
    target->max_shared =
        scan_integer(line, "max_workgroup_memory_bytes = ", 49152);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = scan_between(arena, names.items[i], "<", ">");
        struct intrinsic intrinsic;

        if (read_intrinsic(arena, name, &intrinsic))
            PUSH(arena, target->intrinsics, target->nintrinsics) = intrinsic;
    }
}

static void read_cpu(const char *line, struct target *target)
{
    bool is_x86 = strstr(line, "target_triple = \"x86");

    target->vector_bytes = scan_integer(line, "native_vector_size = ", 16);
    target->vector_registers = is_x86 && !strstr(line, "+avx512f") ? 16 : 32;
}

bool target_read(struct arena *arena, const char *text, struct target *target)
{
    const char *line =
        scan_between(arena, text, "hal.executable.variant ", "\n");

    *target = (struct target){
        .backend = scan_between(arena, line, "target(<\"", "\""),
    };
    if (!target->backend)
        return false;
    if (strcmp(target->backend, "llvm-cpu") == 0)
        target->family = FAMILY_CPU;
    else if (strcmp(target->backend, "rocm") == 0)
        target->family = FAMILY_AMD;
    else if (strcmp(target->backend, "cuda") == 0)
        target->family = FAMILY_NVIDIA;

    if (target->family == FAMILY_CPU)
        read_cpu(line, target);
    else
        read_gpu(arena, line, target);
    return true;
}

const struct intrinsic *target_intrinsic(const struct target *target,
                                         const char *name)
{
    for (size_t i = 0; i < target->nintrinsics; i++)
        if (strcmp(target->intrinsics[i].name, name) == 0)
            return &target->intrinsics[i];
    return NULL;
}

const char *family_device(enum family family)
{
    if (family == FAMILY_AMD)
        return "hip://0";
    return family == FAMILY_NVIDIA ? "cuda://0" : "local-task";
}

static bool has_scheme(const char *uri, const char *scheme)
{
    return starts_with(uri, scheme) &&
           (!uri[strlen(scheme)] || starts_with(uri + strlen(scheme), "://"));
}

enum family device_family(const char *uri)
{
    if (cpu_is_uri(uri) || has_scheme(uri, "local-task") ||
        has_scheme(uri, "local-sync"))
        return FAMILY_CPU;
    if (has_scheme(uri, "hip"))
        return FAMILY_AMD;
    return has_scheme(uri, "cuda") ? FAMILY_NVIDIA : FAMILY_OTHER;
}

bool family_runs_on(enum family family, const char *uri)
{
    return device_is_remote(uri) || device_family(uri) == family;
}
