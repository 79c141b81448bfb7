/* Lists a GPU's tilings with plain loops. Each of M, N and K is cut on its own,
 * and the cuts are combined under the limits on threads and shared memory.
 * docs/backends/iree.md states the rules. */
#include "backends/iree/gpu.h"

#include <string.h>
#include <strings.h>

enum {
    MAX_TILE = 512,
    MAX_SUBGROUPS = 10,
    MAX_REPEATS = 32, /* of the intrinsic, in a subgroup of VectorDistribute */
    MAX_THREAD_TILE = 8,
    MAX_THREAD_DEPTH = 32,
};

/* One way to cut a group of loops. */
struct cut {
    int64_t tiles[MAX_RANK], inner[MAX_RANK];
    int64_t elements; /* the product of `tiles` */
    int64_t workers;  /* the subgroups or threads that share them */
};

struct cuts {
    struct cut *items;
    size_t count;
};

struct cutter {
    struct arena *arena;
    const struct group *group;
    int64_t unit; /* the innermost tile is a multiple of it */
    int64_t max_workers;
    bool innermost_only;
    struct cuts cuts;
};

struct listing {
    const struct tiling_problem *problem;
    const struct gpu_options *options;
    enum gpu_pipeline pipeline;
    const struct intrinsic *intrinsic; /* NULL under GPU_THREADS */
    struct nest nest;
    struct tilings *out;
};

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the group has loops */
static void cut_from(struct cutter *cutter, size_t level, struct cut cut)
{
    if (level == cutter->group->count) {
        PUSH(cutter->arena, cutter->cuts.items, cutter->cuts.count) = cut;
        return;
    }
    bool innermost = level + 1 == cutter->group->count;
    int64_t unit = innermost ? cutter->unit : 1;
    int64_t size = cutter->group->sizes[level];
    int64_t limit = MAX_TILE / cut.elements / (cutter->unit / unit);

    if (cutter->innermost_only && !innermost)
        limit = 1;
    for (int64_t tile = unit; tile <= limit && tile <= size; tile += unit) {
        for (int64_t workers = 1;
             size % tile == 0 && workers * cut.workers <= cutter->max_workers;
             workers++) {
            struct cut next = cut;

            if (tile % (workers * unit) != 0)
                continue;
            next.tiles[level] = tile;
            next.inner[level] = tile / (workers * unit);
            next.elements *= tile;
            next.workers *= workers;
            cut_from(cutter, level + 1, next);
        }
    }
}

static struct cuts cut_group(const struct listing *listing,
                             const struct group *group, int64_t unit,
                             int64_t max_workers)
{
    struct cutter cutter = {
        .arena = listing->problem->arena,
        .group = group,
        .unit = unit,
        .max_workers = max_workers,
        .innermost_only = listing->pipeline == GPU_VECTOR_DISTRIBUTE ||
                          listing->pipeline == GPU_THREADS,
    };

    cut_from(&cutter, 0, (struct cut){.elements = 1, .workers = 1});
    return cutter.cuts;
}

static int64_t threads_of(const struct listing *listing, const struct cut *m,
                          const struct cut *n)
{
    int64_t workers = m->workers * n->workers;

    return listing->intrinsic
               ? workers * listing->problem->target->subgroup_size
               : workers;
}

static bool workers_fit(const struct listing *listing, const struct cut *m,
                        const struct cut *n)
{
    const struct target *target = listing->problem->target;
    int64_t threads = threads_of(listing, m, n);
    int64_t subgroups = threads / target->subgroup_size;
    int64_t wanted = listing->options->subgroups;

    return threads <= target->max_threads &&
           threads % target->subgroup_size == 0 &&
           (wanted ? subgroups == wanted : subgroups <= MAX_SUBGROUPS);
}

static bool distributes(const struct listing *listing, const struct cut *m,
                        const struct cut *n, const struct cut *k)
{
    const struct intrinsic *intrinsic = listing->intrinsic;
    int64_t threads = threads_of(listing, m, n);
    int64_t row = threads / m->workers;

    return m->elements <= MAX_REPEATS * m->workers * intrinsic->m &&
           n->elements <= MAX_REPEATS * n->workers * intrinsic->n &&
           k->elements <= MAX_REPEATS * intrinsic->k &&
           k->elements % intrinsic->m == 0 &&
           (row <= m->elements || row <= n->elements) &&
           k->elements * m->elements % threads == 0 &&
           k->elements * n->elements % threads == 0;
}

/* A thread keeps its tile in registers, and unrolls the depth. */
static bool suits_threads(const struct listing *listing, const struct cut *m,
                          const struct cut *n, const struct cut *k)
{
    const struct group *depth = &listing->nest.k;

    return m->elements <= MAX_THREAD_TILE * m->workers &&
           n->elements <= MAX_THREAD_TILE * n->workers &&
           k->elements <= MAX_THREAD_DEPTH &&
           (k->elements >= 4 || depth->sizes[depth->count - 1] % 4 != 0);
}

static bool tiles_fit(const struct listing *listing, const struct cut *m,
                      const struct cut *n, const struct cut *k)
{
    const struct tensor *operands = listing->problem->root->operands;
    int64_t bits = (m->elements * element_bits(operands[LHS].element) +
                    n->elements * element_bits(operands[RHS].element)) *
                   k->elements;

    if (bits > listing->problem->target->max_shared * 8)
        return false;
    if (listing->pipeline == GPU_VECTOR_DISTRIBUTE)
        return distributes(listing, m, n, k);
    return listing->pipeline != GPU_THREADS || suits_threads(listing, m, n, k);
}

static void spread(int64_t *list, const struct group *group,
                   const int64_t *sizes)
{
    for (size_t i = 0; i < group->count; i++)
        list[group->loops[i]] = sizes[i];
}

/* An entry for each loop: 1 for those of role `ones`, else 0 or from a group.
 */
static struct value join(const struct listing *listing, enum loop_role ones,
                         const int64_t *m, const int64_t *n, const int64_t *k)
{
    const struct nest *nest = &listing->nest;
    struct text out = {.arena = listing->problem->arena};
    int64_t list[MAX_RANK];

    for (size_t i = 0; i < nest->nloops; i++)
        list[i] = nest->loops[i].role == ones;
    if (k) {
        spread(list, &nest->k, k);
    } else {
        spread(list, &nest->m, m);
        spread(list, &nest->n, n);
    }
    for (size_t i = 0; i < nest->nloops; i++) {
        text_add(&out, i ? "x" : "");
        text_int(&out, list[i]);
    }
    return value_string(text_string(&out));
}

static void add_variants(const struct listing *listing, struct value *config)
{
    const struct choices *prefetch = &listing->options->prefetch;
    const struct choices *waves = &listing->options->waves_per_eu;
    const struct choices *conflicts = &listing->options->no_reduce_conflicts;

    for (size_t i = 0; i < prefetch->count * waves->count; i++) {
        config[GPU_PREFETCH] = value_int(prefetch->values[i / waves->count]);
        config[GPU_WAVES_PER_EU] = value_int(waves->values[i % waves->count]);
        for (size_t j = 0; j < conflicts->count; j++) {
            config[GPU_NO_REDUCE_CONFLICTS] = value_int(conflicts->values[j]);
            tilings_add(listing->problem->arena, listing->out, config,
                        GPU_NPARAMETERS);
        }
    }
}

static void add_depths(const struct listing *listing, const struct cut *m,
                       const struct cut *n, const struct cuts *ks)
{
    bool in_elements = listing->pipeline == GPU_VECTOR_DISTRIBUTE;
    struct value config[GPU_NPARAMETERS] = {
        [GPU_PIPELINE] = value_string(gpu_pipeline_names[listing->pipeline]),
        [GPU_MMA] = value_string(listing->intrinsic ? listing->intrinsic->name
                                                    : "none"),
        [GPU_TILE_M] = value_int(m->elements),
        [GPU_TILE_N] = value_int(n->elements),
        [GPU_SUBGROUPS_M] = value_int(m->workers),
        [GPU_SUBGROUPS_N] = value_int(n->workers),
        [GPU_WORKGROUP] = join(listing, LOOP_BATCH, m->tiles, n->tiles, NULL),
        [GPU_INNER] = join(listing, LOOP_BATCH, m->inner, n->inner, NULL),
    };

    for (size_t i = 0; i < ks->count; i++) {
        const struct cut *k = &ks->items[i];

        if (!tiles_fit(listing, m, n, k))
            continue;
        config[GPU_TILE_K] = value_int(k->elements);
        config[GPU_REDUCTION] = join(listing, LOOP_FILTER, NULL, NULL,
                                     in_elements ? k->tiles : k->inner);
        add_variants(listing, config);
    }
}

static void list_pipeline(struct listing *listing, enum gpu_pipeline pipeline)
{
    static const struct intrinsic scalar = {.m = 1, .n = 1, .k = 1};
    const struct intrinsic *unit =
        listing->intrinsic ? listing->intrinsic : &scalar;
    const struct target *target = listing->problem->target;
    const struct nest *nest = &listing->nest;
    int64_t most = listing->intrinsic
                       ? target->max_threads / target->subgroup_size
                       : target->subgroup_size;

    listing->pipeline = pipeline;
    listing->nest =
        gpu_nest(listing->problem->root, pipeline, listing->intrinsic);
    struct cuts ms = cut_group(listing, &nest->m, unit->m, most);
    struct cuts ns = cut_group(listing, &nest->n, unit->n, most);
    struct cuts ks = cut_group(listing, &nest->k, unit->k, 1);

    for (size_t i = 0; i < ms.count && !listing->out->overflowed; i++)
        for (size_t j = 0; j < ns.count; j++)
            if (workers_fit(listing, &ms.items[i], &ns.items[j]))
                add_depths(listing, &ms.items[i], &ns.items[j], &ks);
}

static bool intrinsic_fits(const struct intrinsic *intrinsic,
                           const struct root *root)
{
    const char *result = root->operands[RESULT].element;
    bool widens = strcmp(result, "f16") == 0 || strcmp(result, "bf16") == 0;

    /* IREE lists NVIDIA's WMMA, but these pipelines cannot lower it. */
    return !starts_with(intrinsic->name, "NV_WMMA") &&
           strcasecmp(intrinsic->lhs, root->operands[LHS].element) == 0 &&
           strcasecmp(intrinsic->rhs, root->operands[RHS].element) == 0 &&
           (strcasecmp(intrinsic->accumulator, result) == 0 ||
            (widens && strcmp(intrinsic->accumulator, "F32") == 0));
}

/* NHWC images and HWCF filters. */
static bool channels_are_last(const struct root *root)
{
    static const enum loop_role last[] = {LOOP_K, LOOP_N, LOOP_N};

    for (int i = LHS; i <= RESULT; i++) {
        int loop = root->indices[i][root->operands[i].rank - 1];

        if (loop < 0 || root->loops[loop].role != last[i])
            return false;
    }
    return true;
}

static void list_intrinsic(struct listing *listing)
{
    const struct root *root = listing->problem->root;
    const struct gpu_options *options = listing->options;

    if (options->vector_distribute) {
        list_pipeline(listing, GPU_VECTOR_DISTRIBUTE);
    } else if (!root->is_convolution) {
        list_pipeline(listing, GPU_TILE_AND_FUSE);
    } else {
        if (options->igemm)
            list_pipeline(listing, GPU_IGEMM);
        if (options->direct && !root->is_strided)
            list_pipeline(listing, GPU_DIRECT);
    }
}

const char *gpu_tilings(const struct tiling_problem *problem,
                        const struct gpu_options *options, struct tilings *out)
{
    const struct root *root = problem->root;
    const struct target *target = problem->target;
    struct listing listing = {
        .problem = problem, .options = options, .out = out};
    struct nest nest = gpu_nest(root, GPU_DIRECT, NULL);

    if (!nest.m.count || !nest.n.count || !nest.k.count)
        return root->is_convolution
                   ? "a convolution without both kinds of channel is no matmul"
                   : "a product with a vector is no matmul";
    if (options->vector_distribute && root->is_convolution &&
        !channels_are_last(root))
        return "VectorDistribute takes only NHWC images and HWCF filters";
    for (size_t i = 0; i < target->nintrinsics; i++) {
        if (intrinsic_fits(&target->intrinsics[i], root)) {
            listing.intrinsic = &target->intrinsics[i];
            list_intrinsic(&listing);
        }
    }
    if (listing.intrinsic)
        return NULL;
    if (options->vector_distribute)
        return "the target has no matrix instruction for its types";
    list_pipeline(&listing, GPU_THREADS);
    return NULL;
}
