/* What the listing and the printing of GPU tilings share. */
#pragma once

#include "backends/iree/tiling.h"

/* The lists, such as "64x128x0", have an entry for each loop of the nest. The
 * numbers before them sum them up, for searches and for --where. */
enum {
    GPU_PIPELINE,
    GPU_MMA,
    GPU_TILE_M,
    GPU_TILE_N,
    GPU_TILE_K,
    GPU_SUBGROUPS_M, /* under GPU_THREADS, these two count threads */
    GPU_SUBGROUPS_N,
    GPU_WORKGROUP,
    GPU_INNER, /* a subgroup's tile in intrinsics, or a thread's in elements */
    GPU_REDUCTION,
    GPU_PREFETCH,
    GPU_WAVES_PER_EU,
    GPU_NO_REDUCE_CONFLICTS,
    GPU_NPARAMETERS,
};

enum gpu_pipeline {
    GPU_TILE_AND_FUSE,
    GPU_IGEMM,  /* TileAndFuse, on a convolution made a matmul */
    GPU_DIRECT, /* TileAndFuse, on a convolution as it is */
    GPU_VECTOR_DISTRIBUTE,
    GPU_THREADS, /* TileAndFuse without matrix instructions */
    GPU_NPIPELINES,
};

extern const char *const gpu_pipeline_names[GPU_NPIPELINES];

/* The loops of one of M, N and K, outermost first. */
struct group {
    int loops[MAX_RANK];
    int64_t sizes[MAX_RANK]; /* with any padding */
    size_t count;
};

/* The root op as a pipeline sees it: a batched matmul. */
struct nest {
    struct loop loops[MAX_RANK];
    size_t nloops;
    struct group m, n, k;
    bool padded;
};

/* With `intrinsic` NULL, nothing is padded. */
struct nest gpu_nest(const struct root *root, enum gpu_pipeline pipeline,
                     const struct intrinsic *intrinsic);

const char *gpu_tilings(const struct tiling_problem *problem,
                        const struct gpu_options *options, struct tilings *out);
