/* The references. */
#include <stddef.h>

void matmul(float *c, const float *a, const float *b, float *partials, int m,
            int n, int k)
{
    (void)partials;
    for (size_t i = 0; i < (size_t)m; i++) {
        for (int j = 0; j < n; j++)
            c[i * n + j] = 0;
        for (size_t l = 0; l < (size_t)k; l++)
            for (int j = 0; j < n; j++)
                c[i * n + j] += a[i * k + l] * b[l * n + j];
    }
}

void mlp(float *out, const float *in, const float *w1, const float *w2,
         float *hidden, float *partials, int batch, int nin, int nhidden,
         int nout)
{
    matmul(hidden, in, w1, partials, batch, nhidden, nin);
    for (int i = 0; i < batch * nhidden; i++)
        if (hidden[i] < 0)
            hidden[i] = 0;
    matmul(out, hidden, w2, partials, batch, nout, nhidden);
}
