/* What a dispatch is compiled for, read from its own text. */
#pragma once

#include "core/base/text.h"

enum family {
    FAMILY_OTHER,
    FAMILY_CPU,
    FAMILY_AMD,
    FAMILY_NVIDIA,
};

/* A matrix instruction. */
struct intrinsic {
    const char *name; /* "MFMA_F32_16x16x16_F16" */
    const char *lhs, *rhs, *accumulator;
    int64_t m, n, k;
};

struct target {
    enum family family;
    const char *backend; /* "llvm-cpu" */
    const char *arch;    /* "gfx942"; NULL for a CPU */
    /* IREE up to 3.11 names a pipeline by a word, and later by an attribute. */
    bool bare_pipelines;

    int64_t vector_bytes, vector_registers;

    int64_t subgroup_size, max_threads, max_shared;
    struct intrinsic *intrinsics;
    size_t nintrinsics;
};

/* False if `text` holds no executable. */
bool target_read(struct arena *arena, const char *text, struct target *target);
/* NULL if there is none of that name. */
const struct intrinsic *target_intrinsic(const struct target *target,
                                         const char *name);
/* The device that runs it, unless the user names one. */
const char *family_device(enum family family);
/* The family whose modules a local device runs. */
enum family device_family(const char *uri);
/* True also for a remote device, whose kind is not known yet. */
bool family_runs_on(enum family family, const char *uri);
