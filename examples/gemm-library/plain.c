/* The reference. */
#include <stddef.h>

void plain_gemm(float *c, const float *a, const float *b, int m, int n, int k)
{
    for (size_t i = 0; i < (size_t)m * n; i++) {
        double sum = 0;

        for (size_t l = 0; l < (size_t)k; l++)
            sum += a[i / n * k + l] * b[l * n + i % n];
        c[i] = (float)sum;
    }
}
