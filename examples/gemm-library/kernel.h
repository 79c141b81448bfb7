/* C = A B, all row-major, in tiles of `rows` by `columns` that are summed
 * `depth` steps at a time. The tiles must divide C. */
#pragma once

#include <stddef.h>

enum {
    MAX_ROWS = 8,
    MAX_COLUMNS = 64
};

/* Inlined, so that each caller's constants shape the loops. */
static inline __attribute__((always_inline)) void
tiled_gemm(int rows, int columns, int depth, float *c, const float *a,
           const float *b, size_t m, size_t n, size_t k)
{
    for (size_t start = 0; start < k; start += depth) {
        size_t end = start + depth < k ? start + depth : k;

        for (size_t j = 0; j < n; j += columns)
            for (size_t i = 0; i < m; i += rows) {
                float sums[MAX_ROWS][MAX_COLUMNS];

                for (int r = 0; r < rows; r++)
                    for (int s = 0; s < columns; s++)
                        sums[r][s] = start ? c[(i + r) * n + j + s] : 0;
                for (size_t l = start; l < end; l++)
                    for (int r = 0; r < rows; r++)
                        for (int s = 0; s < columns; s++)
                            sums[r][s] += a[(i + r) * k + l] * b[l * n + j + s];
                for (int r = 0; r < rows; r++)
                    for (int s = 0; s < columns; s++)
                        c[(i + r) * n + j + s] = sums[r][s];
            }
    }
}
