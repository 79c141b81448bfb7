/* C = A B in f32, all row-major, for any m, n and k of 1 or more.
 *
 * A TILE_M by TILE_N tile of C stays in vector registers while TILE_K of its
 * products are summed. B is first copied, BLOCK_N columns at a time, into
 * strips as wide as a tile, so that the inner loop reads it in order. */
#include <stddef.h>
#include <string.h>

#if defined(__AVX512F__) && TILE_N % 16 == 0
#define LANES 16
#elif defined(__AVX__) && TILE_N % 8 == 0
#define LANES 8
#else
#define LANES 4
#endif
#define VECTORS (TILE_N / LANES) /* in a row of a tile */
#define STRIPS (BLOCK_N / TILE_N)

/* The sums stay in registers only if every index is a constant. */
#define UNROLLED _Pragma("GCC unroll 16")

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));
typedef vector unaligned __attribute__((aligned(sizeof(float)), may_alias));
typedef vector strip[TILE_K][VECTORS];

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Pads with zeros, so that the last strip needs no loop of its own. */
static void pack(strip to, const float *b, size_t n, size_t depth, size_t width)
{
    for (size_t l = 0; l < depth; l++) {
        if (width == TILE_N) {
            memcpy(to[l], b + l * n, sizeof to[l]);
        } else {
            memset(to[l], 0, sizeof to[l]);
            memcpy(to[l], b + l * n, width * sizeof *b);
        }
    }
}

static void add_tile(float *c, size_t n, const float *const a[TILE_M], strip b,
                     size_t depth)
{
    vector sums[TILE_M][VECTORS] = {{{0}}};

    for (size_t l = 0; l < depth; l++) {
        UNROLLED
        for (int i = 0; i < TILE_M; i++) {
            UNROLLED
            for (int j = 0; j < VECTORS; j++)
                sums[i][j] += a[i][l] * b[l][j];
        }
    }
    UNROLLED
    for (int i = 0; i < TILE_M; i++) {
        UNROLLED
        for (int j = 0; j < VECTORS; j++)
            ((unaligned *)(c + i * n))[j] += sums[i][j];
    }
}

/* A tile that hangs over the edge of C is summed aside. */
static void add_edge(float *c, size_t n, const float *const a[TILE_M], strip b,
                     size_t depth, size_t height, size_t width)
{
    float whole[TILE_M * TILE_N] = {0};

    add_tile(whole, TILE_N, a, b, depth);
    for (size_t i = 0; i < height; i++)
        for (size_t j = 0; j < width; j++)
            c[i * n + j] += whole[i * TILE_N + j];
}

/* Adds m by `depth` of A times `depth` by `width` of B. */
static void add_block(float *c, const float *a, const float *b, size_t m,
                      size_t n, size_t k, size_t depth, size_t width)
{
    strip packed[STRIPS];

    for (size_t j = 0; j < width; j += TILE_N)
        pack(packed[j / TILE_N], b + j, n, depth, least(TILE_N, width - j));
    for (size_t i = 0; i < m; i += TILE_M) {
        const float *rows[TILE_M];

        for (size_t r = 0; r < TILE_M; r++)
            rows[r] = a + least(i + r, m - 1) * k;
        for (size_t j = 0; j < width; j += TILE_N) {
            if (i + TILE_M <= m && j + TILE_N <= width)
                add_tile(c + i * n + j, n, rows, packed[j / TILE_N], depth);
            else
                add_edge(c + i * n + j, n, rows, packed[j / TILE_N], depth,
                         least(TILE_M, m - i), least(TILE_N, width - j));
        }
    }
}

void matmul(float *c, const float *a, const float *b, int m, int n, int k)
{
    memset(c, 0, (size_t)m * n * sizeof *c);
    for (size_t j = 0; j < (size_t)n; j += STRIPS * TILE_N)
        for (size_t l = 0; l < (size_t)k; l += TILE_K)
            add_block(c + j, a + l, b + l * n + j, m, n, k,
                      least(TILE_K, k - l), least(STRIPS * TILE_N, n - j));
}
