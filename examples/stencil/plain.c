/* One sweep of the whole grid a step: what every candidate must equal. */
#include <stddef.h>
#include <string.h>

void heat(float *out, const float *in, float *spare, int height, int width,
          int steps)
{
    size_t w = width, bytes = height * w * sizeof *in;

    memcpy(out, in, bytes);
    for (int step = 0; step < steps; step++) {
        memcpy(spare, out, bytes);
        for (size_t y = 1; y + 1 < (size_t)height; y++)
            for (size_t i = y * w + 1; i < y * w + w - 1; i++)
                out[i] = 0.2F * (spare[i] + spare[i - 1] + spare[i + 1] +
                                 spare[i - w] + spare[i + w]);
    }
}
