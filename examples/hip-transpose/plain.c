#include <stddef.h>

/* The reference: plain C checks the GPU. */
void plain_transpose(float *out, const float *in, int rows, int columns)
{
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++)
            out[(size_t)x * rows + y] = in[(size_t)y * columns + x];
}
