/* Times a matrix product, and shares no code with ctuner.
 *
 *   harness M N K ROUNDS LIBRARY...
 *
 * Each round launches every library's `matmul` once, and prints a line of their
 * times in milliseconds. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    MOST_LIBRARIES = 4096
};

typedef void matmul_fn(float *c, const float *a, const float *b, int m, int n,
                       int k);

static double now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static float *matrix(size_t rows, size_t columns)
{
    size_t pages = rows * columns * sizeof(float) / 4096 + 1;
    float *data = aligned_alloc(4096, pages * 4096);

    for (size_t i = 0; data && i < rows * columns; i++)
        data[i] = (float)(2 * drand48() - 1);
    return data;
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
    static matmul_fn *kernels[MOST_LIBRARIES];
    int count = argc - 5;

    if (count < 1 || count > MOST_LIBRARIES)
        return 2;
    for (int i = 0; i < count; i++) {
        void *library = dlopen(argv[5 + i], RTLD_NOW);

        if (!library || !(*(void **)&kernels[i] = dlsym(library, "matmul")))
            return 1;
    }

    int m = number(argv[1]), n = number(argv[2]), k = number(argv[3]);
    float *a = matrix(m, k), *b = matrix(k, n), *c = matrix(m, n);
    for (int round = number(argv[4]); a && b && c && round > 0; round--) {
        for (int i = 0; i < count; i++) {
            double start = now_ms();

            kernels[i](c, a, b, m, n, k);
            printf("%.6f%c", now_ms() - start, i + 1 < count ? ' ' : '\n');
        }
    }
    free(a);
    free(b);
    free(c);
    return 0;
}
