/* What is tuned. */
#include "kernel.h"

void gemm(float *c, const float *a, const float *b, int m, int n, int k)
{
    tiled_gemm(ROWS, COLUMNS, DEPTH, c, a, b, m, n, k);
}
