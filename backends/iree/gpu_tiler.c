/* A GPU's tilings as IREE's attributes. */
#include "backends/iree/gpu.h"

#include <stdlib.h>
#include <string.h>

/* A configuration, taken apart. */
struct tiles {
    const struct tiling_problem *problem;
    const struct value *config;
    enum gpu_pipeline pipeline;
    const struct intrinsic *intrinsic;
    struct nest nest;
    int64_t workgroup[MAX_RANK], inner[MAX_RANK], reduction[MAX_RANK];
};

static bool read_list(const struct tiles *tiles, int parameter, int64_t *list)
{
    struct strings sizes =
        scan_split(tiles->problem->arena, tiles->config[parameter].string, 'x');

    if (sizes.count != tiles->nest.nloops)
        return false;
    for (size_t i = 0; i < sizes.count; i++)
        list[i] = strtoll(sizes.items[i], NULL, 10);
    return true;
}

static bool read_tiles(struct tiles *tiles)
{
    const struct value *config = tiles->config;
    int pipeline = 0;

    while (strcmp(gpu_pipeline_names[pipeline], config[0].string) != 0)
        if (++pipeline == GPU_NPIPELINES)
            return false;
    tiles->pipeline = (enum gpu_pipeline)pipeline;
    tiles->intrinsic =
        target_intrinsic(tiles->problem->target, config[GPU_MMA].string);
    tiles->nest =
        gpu_nest(tiles->problem->root, tiles->pipeline, tiles->intrinsic);
    return !tiles->intrinsic == (pipeline == GPU_THREADS) &&
           tiles->nest.m.count && tiles->nest.n.count && tiles->nest.k.count &&
           read_list(tiles, GPU_WORKGROUP, tiles->workgroup) &&
           read_list(tiles, GPU_INNER, tiles->inner) &&
           read_list(tiles, GPU_REDUCTION, tiles->reduction);
}

static const char *named_list(const struct tiles *tiles, const char *name,
                              const int64_t *sizes)
{
    return tile_list(tiles->problem->arena, name, sizes, tiles->nest.nloops);
}

static int innermost(const struct group *group)
{
    return group->loops[group->count - 1];
}

static const char *subgroup_basis(const struct tiles *tiles)
{
    int64_t counts[MAX_RANK], order[MAX_RANK];

    for (size_t i = 0; i < MAX_RANK; i++) {
        counts[i] = 1;
        order[i] = (int64_t)i;
    }
    counts[innermost(&tiles->nest.m)] = tiles->config[GPU_SUBGROUPS_M].integer;
    counts[innermost(&tiles->nest.n)] = tiles->config[GPU_SUBGROUPS_N].integer;
    return arena_printf(tiles->problem->arena, "subgroup_basis = [%s, %s]",
                        strchr(named_list(tiles, "", counts), '['),
                        strchr(named_list(tiles, "", order), '['));
}

/* An image is padded more cheaply than the matrix made of it. That serves if
 * the channels come last, and the depth needs no padding. */
static void add_image_padding(const struct tiles *tiles, int64_t depth,
                              struct text *out)
{
    const struct root *root = tiles->problem->root;
    const struct nest *nest = &tiles->nest;
    int64_t sizes[MAX_RANK] = {0};
    size_t parallel = 0;

    if (root->indices[LHS][root->operands[LHS].rank - 1] < 0 || depth <= 0 ||
        nest->loops[innermost(&nest->k)].size % depth != 0)
        return;
    for (size_t i = 0; i < root->nloops; i++)
        if (!loop_reduces(&root->loops[i]))
            sizes[i] = tiles->workgroup[parallel++];
    text_printf(out, ", %s",
                tile_list(out->arena, "padding_conv", sizes, root->nloops));
}

static void add_padding(const struct tiles *tiles, struct text *out)
{
    int64_t sizes[MAX_RANK] = {0};
    int depth = innermost(&tiles->nest.k);

    for (size_t i = 0; i < tiles->nest.nloops; i++)
        sizes[i] = tiles->workgroup[i] + tiles->reduction[i];
    sizes[depth] *= tiles->intrinsic->k;
    text_printf(out, ", %s", named_list(tiles, "padding", sizes));
    if (tiles->pipeline == GPU_IGEMM)
        add_image_padding(tiles, sizes[depth], out);
}

/* Whether VectorDistribute can copy an operand's tile to shared memory. It
 * gives each thread up to 128 bits of a row, and the threads must then cover
 * whole rows or an even part of one, and likewise the rows. */
static bool threads_can_copy(const struct tiles *tiles, int operand)
{
    const struct root *root = tiles->problem->root;
    const struct value *config = tiles->config;
    int last = root->indices[operand][root->operands[operand].rank - 1];
    int bits = element_bits(root->operands[operand].element);
    int64_t side = config[operand == LHS ? GPU_TILE_M : GPU_TILE_N].integer;
    int64_t depth = config[GPU_TILE_K].integer;
    int64_t threads = config[GPU_SUBGROUPS_M].integer *
                      config[GPU_SUBGROUPS_N].integer *
                      tiles->problem->target->subgroup_size;

    if (threads < 1 || bits < 1 || bits > 128 || side < 1 || depth < 1 ||
        side * depth < threads)
        return false;

    bool depth_is_last = last >= 0 && loop_reduces(&root->loops[last]);
    int64_t row = depth_is_last ? depth : side, rows = side * depth / row;
    int64_t share = side * depth / threads;
    int64_t piece = share < 128 / bits ? share : 128 / bits;

    if (row % piece == 0)
        row /= piece;
    return row % threads == 0 ||
           (threads % row == 0 && rows % (threads / row) == 0);
}

/* An operand that is not promoted is read where it lies. */
static void add_promotions(const struct tiles *tiles, struct text *out)
{
    int64_t operands[2];
    size_t count = 0;

    for (int operand = LHS; operand <= RHS; operand++)
        if (tiles->pipeline != GPU_VECTOR_DISTRIBUTE ||
            threads_can_copy(tiles, operand))
            operands[count++] = operand;
    if (count)
        text_printf(out, ", %s",
                    tile_list(out->arena, "promote_operands", operands, count));
}

static const char *lowering_config(const struct tiles *tiles,
                                   struct strings *proof)
{
    struct arena *arena = tiles->problem->arena;
    struct text out = {.arena = arena};
    const char *inner = tiles->intrinsic ? "subgroup" : "thread";

    strings_add(arena, proof, named_list(tiles, "workgroup", tiles->workgroup));
    strings_add(arena, proof, named_list(tiles, "reduction", tiles->reduction));
    strings_add(arena, proof,
                tiles->pipeline == GPU_VECTOR_DISTRIBUTE
                    ? subgroup_basis(tiles)
                    : named_list(tiles, inner, tiles->inner));
    if (tiles->intrinsic)
        strings_add(arena, proof,
                    arena_printf(arena, "mma_kind = #iree_gpu.mma_layout<%s>",
                                 tiles->intrinsic->name));
    text_add(&out, "#iree_gpu.lowering_config<{");
    for (size_t i = 0; i < proof->count; i++)
        text_printf(&out, "%s%s", i ? ", " : "", proof->items[i]);
    if (tiles->intrinsic || !tiles->problem->root->is_convolution)
        add_promotions(tiles, &out);
    if (tiles->intrinsic && tiles->nest.padded)
        add_padding(tiles, &out);
    text_add(&out, "}>");
    return text_string(&out);
}

static void add_pipeline_options(const struct tiles *tiles, struct text *out)
{
    int64_t conflicts = tiles->config[GPU_NO_REDUCE_CONFLICTS].integer;
    int64_t waves = tiles->config[GPU_WAVES_PER_EU].integer;

    text_add(out, ", {gpu_pipeline_options = #iree_gpu.pipeline_options<"
                  "prefetch_num_stages = ");
    text_int(out, tiles->config[GPU_PREFETCH].integer);
    if (conflicts >= 0)
        text_printf(out, ", no_reduce_shared_memory_bank_conflicts = %s",
                    conflicts ? "true" : "false");
    if (tiles->problem->root->is_convolution &&
        tiles->pipeline != GPU_VECTOR_DISTRIBUTE)
        text_printf(out, ", use_igemm_convolution = %s",
                    tiles->pipeline == GPU_IGEMM ? "true" : "false");
    text_char(out, '>');
    if (waves > 0)
        text_printf(out,
                    ", llvm_func_attrs = {\"amdgpu-waves-per-eu\" = \"%lld\"}",
                    (long long)waves);
    text_char(out, '}');
}

static const char *translation(const struct tiles *tiles)
{
    const struct target *target = tiles->problem->target;
    struct text out = {.arena = tiles->problem->arena};
    bool distributes = tiles->pipeline == GPU_VECTOR_DISTRIBUTE;
    const char *name = distributes ? "VectorDistribute" : "TileAndFuse";
    long long rows = tiles->config[GPU_SUBGROUPS_M].integer;
    long long row = tiles->config[GPU_SUBGROUPS_N].integer *
                    (tiles->intrinsic ? target->subgroup_size : 1);

    if (target->bare_pipelines)
        text_printf(&out, "LLVMGPU%s", name);
    else
        text_printf(&out, "#iree_gpu.pipeline<%s>", name);
    text_printf(&out, " workgroup_size = [%lld, %lld, 1] subgroup_size = %lld",
                distributes ? row : row * rows, distributes ? rows : 1,
                (long long)target->subgroup_size);
    add_pipeline_options(tiles, &out);
    return text_string(&out);
}

static bool lower(const struct tiling_problem *problem,
                  const struct value *config, struct lowering *lowering)
{
    struct tiles tiles = {.problem = problem, .config = config};

    if (!read_tiles(&tiles))
        return false;
    *lowering = (struct lowering){.translation = translation(&tiles)};
    lowering->config = lowering_config(&tiles, &lowering->proof);
    return true;
}

/* In order of weight: accumulators that fit a thread's registers, a depth that
 * is a power of two, subgroups that fill a compute unit's four SIMDs evenly,
 * and the most multiplies for each element loaded. */
static double promise(const struct tiling_problem *problem,
                      const struct value *config)
{
    int64_t subgroup = problem->target->subgroup_size;
    int64_t m = config[GPU_TILE_M].integer, n = config[GPU_TILE_N].integer;
    int64_t k = config[GPU_TILE_K].integer;
    int64_t threads =
        config[GPU_SUBGROUPS_M].integer * config[GPU_SUBGROUPS_N].integer;

    if (target_intrinsic(problem->target, config[GPU_MMA].string))
        threads *= subgroup;
    return 4000 * (m * n <= 64 * threads) + 2000 * ((k & (k - 1)) == 0) +
           1000 * (threads % (4 * subgroup) == 0) +
           1 / (1 / (double)m + 1 / (double)n + 1 / (double)k);
}

static const char *const parameters[GPU_NPARAMETERS] = {
    "pipeline",
    "mma",
    "tile_m",
    "tile_n",
    "tile_k",
    "subgroups_m",
    "subgroups_n",
    "workgroup",
    "inner",
    "reduction",
    "prefetch",
    "waves_per_eu",
    "no_reduce_conflicts",
};

static const struct value untuned[GPU_NPARAMETERS] = {
    {.kind = VALUE_STRING, .string = DEFAULT_PIPELINE},
    {.kind = VALUE_STRING, .string = "none"},
    {.kind = VALUE_INT},
    {.kind = VALUE_INT},
    {.kind = VALUE_INT},
    {.kind = VALUE_INT},
    {.kind = VALUE_INT},
    {.kind = VALUE_STRING, .string = "none"},
    {.kind = VALUE_STRING, .string = "none"},
    {.kind = VALUE_STRING, .string = "none"},
    {.kind = VALUE_INT},
    {.kind = VALUE_INT},
    {.kind = VALUE_INT},
};

const struct tiler gpu_tiler = {
    .parameters = parameters,
    .untuned = untuned,
    .nparameters = GPU_NPARAMETERS,
    .list = gpu_tilings,
    .lower = lower,
    .promise = promise,
};
