/* Tilings for llvm-cpu: a block of the result for each task, and in it a block
 * of accumulators that fits the vector registers. */
#include "backends/iree/tiling.h"

#include <math.h>
#include <string.h>

enum {
    PIPELINE,
    TILE_OUTER,
    TILE_M,
    TILE_N,
    VECTOR_M,
    VECTOR_N,
    VECTOR_K,
    NPARAMETERS,
};

enum {
    MAX_VECTOR_ROWS = 16,
    MIN_TILE = 16,
    MAX_TILE = 256,
    MAX_OUTER_TILE = 8,
};

/* The loops that are tiled; -1 where there is none. `n` runs along the result's
 * last dimension, so it is the one that fills a vector. */
struct axes {
    int outer, m, n, k;
};

struct sizes {
    int64_t items[MAX_TILE];
    size_t count;
};

static struct axes find_axes(const struct root *root)
{
    const int *result = root->indices[RESULT];
    int dimension = (int)root->operands[RESULT].rank - 1;
    struct axes axes = {-1, -1, result[dimension], root_last(root, LOOP_K)};

    while (--dimension >= 0) {
        int loop = result[dimension];
        /* IREE vectorises a convolution along one image dimension only. */
        bool is_row = root->loops[loop].role == LOOP_IMAGE &&
                      loop != root_last(root, LOOP_IMAGE);

        if (axes.m < 0 && !is_row)
            axes.m = loop;
        else if (axes.outer < 0)
            axes.outer = loop;
    }
    return axes;
}

static int64_t loop_size(const struct root *root, int loop)
{
    return loop < 0 ? 1 : root->loops[loop].size;
}

static int64_t lanes(const struct tiling_problem *problem)
{
    int bits = element_bits(problem->root->operands[RESULT].element);
    int64_t count = problem->target->vector_bytes * 8 / (bits < 8 ? 8 : bits);

    return count < 1 ? 1 : count;
}

static int64_t registers(const struct tiling_problem *problem, int64_t rows,
                         int64_t columns)
{
    return rows * ((columns + lanes(problem) - 1) / lanes(problem));
}

static bool is_power_of_two(int64_t number)
{
    return (number & (number - 1)) == 0;
}

/* Only a contraction can peel off what a vector leaves over. */
static struct sizes vector_rows(const struct root *root, int64_t size)
{
    struct sizes rows = {0};

    for (int64_t n = 1; n <= size && n <= MAX_VECTOR_ROWS; n++)
        if (size % n == 0 ||
            (!root->is_convolution && (n == 4 || n == 6 || n == 8)))
            rows.items[rows.count++] = n;
    return rows;
}

static struct sizes vector_columns(const struct tiling_problem *problem,
                                   int64_t size)
{
    struct sizes columns = {0};
    int64_t width = lanes(problem), n = width;

    for (; n <= size && n <= 4 * width; n += width)
        if (size % n == 0 || (!problem->root->is_convolution && n <= 2 * width))
            columns.items[columns.count++] = n;
    if (columns.count > 0)
        return columns;
    for (n = 4 * width; n > 0 && columns.count < 2; n--)
        if (size % n == 0)
            columns.items[columns.count++] = n;
    return columns;
}

/* Powers of two that divide `size`, and a small `size` itself. */
static struct sizes steps(int64_t size, int64_t limit)
{
    struct sizes found = {0};

    for (int64_t n = 1; n <= limit; n++)
        if (size % n == 0 && (is_power_of_two(n) || n == size))
            found.items[found.count++] = n;
    return found;
}

/* Whole vectors: a power of two of them, or a power-of-two share of `size`. */
static struct sizes task_tiles(const struct root *root, int64_t size,
                               int64_t vector)
{
    struct sizes tiles = {0};
    bool peels = size % vector != 0 || (size > MAX_TILE && size / vector % 2);

    for (int64_t n = vector; n <= size && n <= MAX_TILE; n += vector) {
        bool regular = is_power_of_two(n / vector);

        if (n >= MIN_TILE &&
            (size % n == 0 ? regular || is_power_of_two(size / n)
                           : regular && peels && !root->is_convolution))
            tiles.items[tiles.count++] = n;
    }
    if (tiles.count == 0)
        tiles.items[tiles.count++] = size <= MAX_TILE ? size : vector;
    return tiles;
}

static void list_for_vector(const struct tiling_problem *problem,
                            struct value *config, struct tilings *out)
{
    const struct root *root = problem->root;
    struct axes axes = find_axes(root);
    struct sizes outers = steps(loop_size(root, axes.outer), MAX_OUTER_TILE);
    struct sizes depths = steps(loop_size(root, axes.k), MAX_VECTOR_ROWS);
    struct sizes ms =
        task_tiles(root, loop_size(root, axes.m), config[VECTOR_M].integer);
    struct sizes ns =
        task_tiles(root, loop_size(root, axes.n), config[VECTOR_N].integer);

    for (size_t i = 0; i < outers.count * depths.count; i++) {
        config[TILE_OUTER] = value_int(outers.items[i / depths.count]);
        config[VECTOR_K] = value_int(depths.items[i % depths.count]);
        for (size_t j = 0; j < ms.count * ns.count; j++) {
            config[TILE_M] = value_int(ms.items[j / ns.count]);
            config[TILE_N] = value_int(ns.items[j % ns.count]);
            tilings_add(problem->arena, out, config, NPARAMETERS);
        }
    }
}

static const char *list(const struct tiling_problem *problem,
                        const struct gpu_options *options, struct tilings *out)
{
    const struct root *root = problem->root;
    struct axes axes = find_axes(root);
    struct sizes rows = vector_rows(root, loop_size(root, axes.m));
    struct sizes columns = vector_columns(problem, loop_size(root, axes.n));
    int64_t most = problem->target->vector_registers;
    struct value config[NPARAMETERS] = {
        value_string(root->is_convolution ? "convolution" : "contraction"),
    };

    (void)options;
    /* A small op may have no block that uses a quarter of the registers. */
    for (int64_t least = most / 4; least > 0 && !out->count; least /= 2) {
        for (size_t i = 0; i < rows.count * columns.count; i++) {
            int64_t m = rows.items[i / columns.count];
            int64_t n = columns.items[i % columns.count];
            int64_t used = registers(problem, m, n);

            config[VECTOR_M] = value_int(m);
            config[VECTOR_N] = value_int(n);
            if (used >= least && used <= most)
                list_for_vector(problem, config, out);
        }
    }
    return NULL;
}

static void place(int64_t *sizes, int loop, struct value size)
{
    if (loop >= 0)
        sizes[loop] = size.integer;
}

static const char *translation(const struct tiling_problem *problem)
{
    bool bare = problem->target->bare_pipelines;

    if (problem->root->is_convolution)
        return bare ? "CPUConvTileAndDecomposeExpert"
                    : "#iree_cpu.pipeline<ConvTileAndDecomposeExpert>";
    return bare ? "CPUDoubleTilingExpert, {enable_loop_peeling}"
                : "#iree_cpu.pipeline<DoubleTilingExpert>, "
                  "{enable_loop_peeling}";
}

static bool lower(const struct tiling_problem *problem,
                  const struct value *config, struct lowering *lowering)
{
    static const char *const names[] = {
        "distribution",
        "vector_common_parallel",
        "vector_reduction",
    };
    const struct root *root = problem->root;
    struct arena *arena = problem->arena;
    struct axes axes = find_axes(root);
    int64_t levels[3][MAX_RANK];

    for (size_t i = 0; i < root->nloops; i++) {
        levels[2][i] = loop_reduces(&root->loops[i]);
        levels[0][i] = levels[1][i] = !levels[2][i];
    }
    place(levels[0], axes.outer, config[TILE_OUTER]);
    place(levels[0], axes.m, config[TILE_M]);
    place(levels[0], axes.n, config[TILE_N]);
    place(levels[1], axes.m, config[VECTOR_M]);
    place(levels[1], axes.n, config[VECTOR_N]);
    place(levels[2], axes.k, config[VECTOR_K]);

    struct strings lists = {0};
    for (size_t i = 0; i < COUNT(names); i++)
        strings_add(arena, &lists,
                    tile_list(arena, names[i], levels[i], root->nloops));
    *lowering = (struct lowering){
        .config = arena_printf(arena, "#iree_cpu.lowering_config<%s, %s, %s>",
                               lists.items[0], lists.items[1], lists.items[2]),
        .translation = translation(problem),
        .proof = lists,
    };
    return true;
}

/* Most multiplies for each load, with registers to spare for the operands. */
static double promise(const struct tiling_problem *problem,
                      const struct value *config)
{
    double rows = (double)config[VECTOR_M].integer;
    double vectors = (double)registers(problem, 1, config[VECTOR_N].integer);
    double reuse = rows * vectors / (rows + vectors);

    if ((rows + 1) * vectors >= (double)problem->target->vector_registers)
        reuse /= 2;
    return reuse - 0.1 * fabs(log2((double)config[VECTOR_K].integer / 8));
}

static const char *const parameters[NPARAMETERS] = {
    "pipeline", "tile_outer", "tile_m",   "tile_n",
    "vector_m", "vector_n",   "vector_k",
};

static const struct value untuned[NPARAMETERS] = {
    {.kind = VALUE_STRING, .string = DEFAULT_PIPELINE},
    {.kind = VALUE_INT},
    {.kind = VALUE_INT},
    {.kind = VALUE_INT},
    {.kind = VALUE_INT},
    {.kind = VALUE_INT},
    {.kind = VALUE_INT},
};

const struct tiler cpu_tiler = {
    .parameters = parameters,
    .untuned = untuned,
    .nparameters = NPARAMETERS,
    .list = list,
    .lower = lower,
    .promise = promise,
};
