/* The back end's own spec keys. Each is also a flag of IREE's model tuner, or
 * one of ours: `num_candidates` is --num-candidates. */
#pragma once

#include "backends/iree/tiling.h"
#include "core/spec/spec.h"

enum phase {
    PHASE_GENERATE,
    PHASE_COMPILE_DISPATCHES,
    PHASE_BENCHMARK_DISPATCHES,
    PHASE_COMPILE_MODELS,
    PHASE_BENCHMARK_MODELS,
};

enum order {
    ORDER_SHUFFLE,
    ORDER_NO_SORT,
    ORDER_HEURISTIC,
    ORDER_UNSET,
};

/* Files and counts are NULL or 0 where the user gave none. */
struct settings {
    const char *model, *dispatch, *starter, *output;
    struct strings compile_flags, benchmark_flags;
    enum phase stop_after;
    enum order order;
    uint64_t seed;
    size_t candidates, dispatch_candidates, model_candidates;
    size_t max_dispatches, compile_jobs;
    double min_share, tolerance;
    double dispatch_limit_s, model_limit_s;
    bool verbose;
    struct gpu_options gpu;
    const cJSON *gpu_key; /* one that has no meaning on a CPU, if any is set */
};

/* Ends with NULL. */
extern const char *const settings_keys[];

bool settings_read(const struct spec *spec, const cJSON *object,
                   struct settings *settings, struct error *err);
/* Fails with `why`, at the key in the spec or under the name of its flag. */
bool settings_refuse(const struct spec *spec, const cJSON *node,
                     const char *why, struct error *err);

/* For `translate`. */
bool command_line_translate(struct arena *arena, const char *const *argv,
                            const char **spec_text, struct strings *rest,
                            struct error *err);
