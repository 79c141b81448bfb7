/* What each kernel of the tests and examples computes. */
#include "tests/standin/standin.h"

#include <math.h>
#include <string.h>

#define __device__
#include "backends/cuda/kernels/compare.cuh"

#define ARG(type, index) (*(type *)call->parameters[index])

static void hold(const struct invocation *call)
{
    standin_hold(&ARG(struct support_flags *, 0)->let_go);
}

/* The device's own code, as three threads. */
static void compare(const struct invocation *call)
{
    for (bits thread = 0; thread < 3; thread++)
        if (!part_passes(ARG(const char *, 1), ARG(const char *, 2),
                         ARG(bits, 3), ARG(int, 4), ARG(unsigned, 5),
                         ARG(double, 6), ARG(double, 7), thread, 3))
            ARG(struct support_flags *, 0)->mismatch = 1;
}

static void twice(const struct invocation *call)
{
    float *y = ARG(float *, 0);
    int n = ARG(int, 2);

    for (int i = 0; i < n; i++)
        y[i] = 2 * ARG(const float *, 1)[i];
    if (call->module->role == WRONG)
        y[n - 1] += 1;
    if (call->module->role == OVERRUN)
        y[n] = 1;
}

static void weigh(const struct invocation *call)
{
    float *out = ARG(float *, 0);

    for (int i = 0; i < ARG(int, 2); i++)
        out[i] = ARG(float *, 1)[i] * call->module->constants[i % 4];
}

static void gemm(const struct invocation *call)
{
    float *c = ARG(float *, 0);
    const float *a = ARG(const float *, 1), *b = ARG(const float *, 2);
    size_t m = ARG(int, 3), n = ARG(int, 4), k = ARG(int, 5);

    memset(c, 0, m * n * sizeof *c);
    for (size_t i = 0; i < m; i++)
        for (size_t step = 0; step < k; step++)
            for (size_t j = 0; j < n; j++)
                c[i * n + j] += a[i * k + step] * b[step * n + j];
}

/* Truncates, and flushes what is tiny to zero. */
static unsigned short to_half(double number)
{
    int exponent;
    double fraction = frexp(fabs(number), &exponent);

    if (number == 0 || exponent < -13)
        return 0;
    return (number < 0) << 15 | (exponent + 14) << 10 |
           ((int)(fraction * 2048) & 0x3ff);
}

/* Takes B as K x N, however it is stored. */
static void half_gemm(const struct invocation *call)
{
    const unsigned short *a = ARG(void *, 1), *b = ARG(void *, 2);
    size_t m = ARG(int, 4), n = ARG(int, 5), k = ARG(int, 6);

    for (size_t at = 0; at < ARG(int, 3) * m * n; at++) {
        double sum = 0;

        for (size_t step = 0; step < k; step++)
            sum += real_of(a[at / n * k + step], F16) *
                   real_of(b[(at / n / m * k + step) * n + at % n], F16);
        ARG(unsigned short *, 0)[at] = to_half(sum);
    }
}

/* Each block's share of the array: one block gives the total. */
static void sum(const struct invocation *call)
{
    for (unsigned block = 0; block < call->blocks; block++) {
        double part = 0;

        for (size_t i = block; i < (size_t)ARG(int, 2); i += call->blocks)
            part += ARG(const float *, 1)[i];
        ARG(float *, 0)[block] = (float)part;
    }
}

/* The tests give the example a filter of this size. */
static void convolve(const struct invocation *call)
{
    const int size = 3, width = ARG(int, 2);

    for (int at = 0; at < width * ARG(int, 3); at++) {
        const float *in = ARG(const float *, 1) + at + at / width * (size - 1);
        float total = 0;

        for (int i = 0; i < size * size; i++)
            total += in[i / size * (width + size - 1) + i % size] *
                     call->module->constants[i];
        ARG(float *, 0)[at] = total;
    }
}

static void transpose(const struct invocation *call)
{
    int rows = ARG(int, 2), columns = ARG(int, 3);
    float *out = ARG(float *, 0);

    for (int at = 0; at < rows * columns; at++)
        out[at % columns * rows + at / columns] = ARG(float *, 1)[at];
}

const struct twin *twin_find(const char *name)
{
    static const struct twin twins[] = {
        {"ctuner_hold", "88", hold},
        {"ctuner_compare", "88884488", compare},
        {"twice", "884", twice},
        {"weigh", "884", weigh},
        {"half_gemm", "8884444", half_gemm},
        {"gemm", "888444", gemm},
        {"sum_", "884", sum},
        {"convolve", "8844", convolve},
        {"transpose", "8844", transpose},
    };

    for (size_t i = 0; i < sizeof twins / sizeof *twins; i++)
        if (strstr(name, twins[i].stem))
            return &twins[i];
    return NULL;
}
