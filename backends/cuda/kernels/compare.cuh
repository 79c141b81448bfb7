// `struct comparison` of core/driver.h, on the device. This is also plain C, so
// that the tests can run it without a GPU.
#pragma once

#include "flags.h"

typedef unsigned long long bits;

// `enum type` of core/types.h.
enum { I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 };

struct __attribute__((aligned(16))) chunk {
    bits low, high;
};

static __device__ bits load(const char *at, unsigned size)
{
    if (size == 1)
        return *(const unsigned char *)at;
    if (size == 2)
        return *(const unsigned short *)at;
    return size == 4 ? *(const unsigned *)at : *(const bits *)at;
}

static __device__ double real_of(bits raw, int type)
{
    union { bits raw; double real; } wide = {raw};
    union { unsigned raw; float real; } narrow = {(unsigned)raw};

    if (type == F64)
        return wide.real;
    if (type == BF16)
        narrow.raw <<= 16;
    if (type != F16)
        return narrow.real;
    narrow.raw = (narrow.raw & 0x8000) << 16 | (narrow.raw & 0x7fff) << 13;
    if ((raw & 0x7c00) == 0x7c00)
        narrow.raw |= 0x7f800000;
    return narrow.real * 0x1p112; // the difference of the two exponent biases
}

static __device__ int passes(bits got, bits want, int type, unsigned size,
                             double relative, double absolute)
{
    double apart, scale;

    if (got == want)
        return 1;
    if (type >= F16) {
        double a = real_of(got, type), b = real_of(want, type);

        if (a == b || (a != a && b != b))
            return 1;
        apart = a > b ? a - b : b - a;
        scale = b < 0 ? -b : b;
        if (!(scale <= 0x1.fffffffffffffp1023))
            return 0;
    } else {
        // Shifted so that signed order is unsigned order, and nothing rounds
        // before the subtraction.
        bits zero = type <= I64 ? 1ULL << (8 * size - 1) : 0;
        bits a = got ^ zero, b = want ^ zero;

        apart = (double)(a > b ? a - b : b - a);
        scale = (double)(b > zero ? b - zero : zero - b);
    }
    return apart <= absolute + relative * scale;
}

// One thread's part: every `stride`th run of 16 bytes, from the `first`.
static __device__ int part_passes(const char *got, const char *want, bits bytes,
                                  int type, unsigned size, double relative,
                                  double absolute, bits first, bits stride)
{
    int aligned = (((bits)got | (bits)want) & 15) == 0;

    for (bits at = 16 * first; at < bytes; at += 16 * stride) {
        bits end = at + 16 < bytes ? at + 16 : bytes;

        if (aligned && end - at == 16) {
            struct chunk a = *(const struct chunk *)(got + at);
            struct chunk b = *(const struct chunk *)(want + at);

            if (a.low == b.low && a.high == b.high)
                continue;
        }
        for (bits i = at; i < end; i += size)
            if (!passes(load(got + i, size), load(want + i, size), type, size,
                        relative, absolute))
                return 0;
    }
    return 1;
}
