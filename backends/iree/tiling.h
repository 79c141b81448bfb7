/* The ways to tile a root op on one kind of target. A tiling is an ordinary
 * configuration: an array of values, one for each of its `parameters`. */
#pragma once

#include "backends/iree/root.h"
#include "backends/iree/target.h"
#include "core/base/error.h"
#include "core/value.h"

enum {
    MAX_TILINGS = 500000, /* of one dispatch */
    MAX_CHOICES = 8,
};

/* The first parameter of every tiling; this value leaves the choice to IREE. */
#define DEFAULT_PIPELINE "default"

struct choices {
    int64_t values[MAX_CHOICES];
    size_t count;
};

/* What the user asked of a GPU's space. */
struct gpu_options {
    bool vector_distribute;
    bool igemm, direct;
    int64_t subgroups; /* 0: from 1 to 10 */
    struct choices prefetch, waves_per_eu;
    struct choices no_reduce_conflicts; /* -1: unset */
};

struct tiling_problem {
    struct arena *arena;
    const struct root *root;
    const struct target *target;
};

/* One configuration after the other. */
struct tilings {
    struct value *values;
    size_t nvalues, count;
    bool overflowed; /* there are more than MAX_TILINGS */
};

/* A tiling as IREE's attributes. */
struct lowering {
    const char *config;      /* the lowering_config */
    const char *translation; /* what follows "pipeline = " */
    struct strings proof;    /* parts of `config`, as IREE prints them back */
};

struct tiler {
    const char *const *parameters;
    const struct value *untuned; /* IREE's own choice; shows each one's kind */
    size_t nparameters;
    /* Lists every tiling, or returns why this op has none. */
    const char *(*list)(const struct tiling_problem *problem,
                        const struct gpu_options *options, struct tilings *out);
    /* False if `config` is not of a form that `list` gives for this op. */
    bool (*lower)(const struct tiling_problem *problem,
                  const struct value *config, struct lowering *lowering);
    /* A guess before any timing: higher is more likely to be fast. */
    double (*promise)(const struct tiling_problem *problem,
                      const struct value *config);
};

extern const struct tiler cpu_tiler, gpu_tiler;

const struct tiler *tiler_for(const struct target *target);
void tilings_add(struct arena *arena, struct tilings *tilings,
                 const struct value *config, size_t nparameters);
bool tiling_is_default(const struct value *config);

/* One text, "pipeline=contraction:tile_m=64:...", or "default"; and back. */
const char *tiling_encode(struct arena *arena, const struct tiler *tiler,
                          const struct value *config);
/* NULL if `text` is no such text. */
const struct value *tiling_decode(struct arena *arena,
                                  const struct tiler *tiler, const char *text);

/* "NAME = [1, 2, 0]" */
const char *tile_list(struct arena *arena, const char *name,
                      const int64_t *sizes, size_t count);
