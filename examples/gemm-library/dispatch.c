/* What ships: a kernel for each configuration of the exported header, and a
 * call that picks one for any shape. `dispatch M N K` checks it on that shape.
 */
#include "gemm_lookup.h"
#include "kernel.h"

#include <stdio.h>
#include <stdlib.h>

typedef void gemm_fn(float *c, const float *a, const float *b, int m, int n,
                     int k);

gemm_fn plain_gemm;

#define DEFINE(index, rows, columns, depth)                                    \
    static void gemm_##index(float *c, const float *a, const float *b, int m,  \
                             int n, int k)                                     \
    {                                                                          \
        tiled_gemm(rows, columns, depth, c, a, b, m, n, k);                    \
    }
#define NAME(index, ...) gemm_##index,

GEMM_CONFIGS(DEFINE)

static gemm_fn *const kernels[] = {GEMM_CONFIGS(NAME)};

/* A caller that repeats a shape can keep the answer. */
static gemm_fn *choose_gemm(int m, int n, int k)
{
    const struct gemm_config *config = gemm_lookup(m, n, k);

    if (!config) {
        printf("%dx%dx%d: no tuned tile fits, so the plain kernel", m, n, k);
        return plain_gemm;
    }
    printf("%dx%dx%d: ROWS=%d COLUMNS=%d DEPTH=%d", m, n, k, config->ROWS,
           config->COLUMNS, config->DEPTH);
    return kernels[config - gemm_configs];
}

/* Small whole numbers, whose sums are exact in any order. */
static float *new_matrix(size_t size)
{
    float *matrix = calloc(size, sizeof *matrix);

    if (!matrix)
        abort();
    for (size_t i = 0; i < size; i++)
        matrix[i] = (float)(i * 7919 % 13) - 6;
    return matrix;
}

static int check(int m, int n, int k)
{
    size_t size = (size_t)m * n, wrong = 0;
    float *a = new_matrix((size_t)m * k), *b = new_matrix((size_t)k * n);
    float *got = new_matrix(size), *want = new_matrix(size);

    choose_gemm(m, n, k)(got, a, b, m, n, k);
    plain_gemm(want, a, b, m, n, k);
    for (size_t i = 0; i < size; i++)
        wrong += got[i] != want[i];
    puts(wrong ? ": WRONG" : ": correct");
    free(a);
    free(b);
    free(got);
    free(want);
    return wrong > 0;
}

int main(int argc, char **argv)
{
    int sizes[3] = {0};

    for (int i = 0; i < 3; i++) {
        long size = argc == 4 ? strtol(argv[i + 1], NULL, 10) : 0;

        if (size < 1 || size > 1 << 15) {
            fputs("usage: dispatch M N K, each from 1 to 32768\n", stderr);
            return 2;
        }
        sizes[i] = (int)size;
    }
    return check(sizes[0], sizes[1], sizes[2]);
}
