#include "backends/iree/gpu.h"

const char *const gpu_pipeline_names[GPU_NPIPELINES] = {
    "tile_and_fuse", "igemm", "direct", "vector_distribute", "threads",
};

static void pad(struct nest *nest, int64_t *size, int64_t multiple)
{
    int64_t rest = *size % multiple;

    if (rest == 0)
        return;
    *size += multiple - rest;
    nest->padded = true;
}

/* Sizes with more divisors give more tiles to choose from. */
static void pad_generously(struct nest *nest, struct group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->sizes[i] > 32)
            pad(nest, &group->sizes[i], group->sizes[i] > 128 ? 128 : 32);
}

static bool lhs_is_transposed(const struct root *root)
{
    int last = root->indices[LHS][root->operands[LHS].rank - 1];

    return last < 0 || root->loops[last].role != LOOP_K;
}

/* An implicit GEMM has one loop for all that a convolution sums over. */
static void copy_loops(const struct root *root, bool merge, struct nest *nest)
{
    int64_t merged = 1;

    for (size_t i = 0; i < root->nloops; i++) {
        if (merge && loop_reduces(&root->loops[i]))
            merged *= root->loops[i].size;
        else
            nest->loops[nest->nloops++] = root->loops[i];
    }
    if (merge)
        nest->loops[nest->nloops++] = (struct loop){LOOP_K, merged};
}

struct nest gpu_nest(const struct root *root, enum gpu_pipeline pipeline,
                     const struct intrinsic *intrinsic)
{
    struct nest nest = {0};
    struct group *groups[LOOP_FILTER + 1] = {
        [LOOP_M] = &nest.m,
        [LOOP_IMAGE] = &nest.m,
        [LOOP_N] = &nest.n,
        [LOOP_K] = &nest.k,
    };

    copy_loops(root, pipeline == GPU_IGEMM, &nest);
    for (size_t i = 0; i < nest.nloops; i++) {
        struct group *group = groups[nest.loops[i].role];

        if (group) {
            group->loops[group->count] = (int)i;
            group->sizes[group->count++] = nest.loops[i].size;
        }
    }
    if (!intrinsic || pipeline == GPU_VECTOR_DISTRIBUTE || !nest.m.count ||
        !nest.n.count || !nest.k.count)
        return nest;
    if (pipeline != GPU_DIRECT && !lhs_is_transposed(root)) {
        pad_generously(&nest, &nest.m);
        pad_generously(&nest, &nest.n);
    }
    pad(&nest, &nest.m.sizes[nest.m.count - 1], intrinsic->m);
    pad(&nest, &nest.n.sizes[nest.n.count - 1], intrinsic->n);
    pad(&nest, &nest.k.sizes[nest.k.count - 1], intrinsic->k);
    return nest;
}
