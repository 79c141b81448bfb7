/* The textbook's loops: what every candidate's output must equal. */
#include <stddef.h>

void matmul(float *c, const float *a, const float *b, int m, int n, int k)
{
    for (size_t i = 0; i < (size_t)m; i++)
        for (size_t j = 0; j < (size_t)n; j++) {
            float sum = 0;

            for (size_t l = 0; l < (size_t)k; l++)
                sum += a[i * k + l] * b[l * n + j];
            c[i * n + j] = sum;
        }
}
