/* The comparison that runs on a CUDA device, against its definition. */
#include "core/base/random.h"
#include "core/types.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define __device__
#include "backends/cuda/kernels/compare.cuh"

enum {
    ROOM = 128
};

/* Wide enough for every 64-bit integer. */
static long double element(enum type type, const char *array, size_t index)
{
    if (type == TYPE_I64)
        return ((const int64_t *)array)[index];
    if (type == TYPE_U64)
        return ((const uint64_t *)array)[index];
    return type_load(type, array, index);
}

static bool oracle(enum type type, const char *got, const char *want,
                   size_t count, double relative, double absolute)
{
    for (size_t i = 0; i < count; i++) {
        long double a = element(type, got, i), b = element(type, want, i);

        if (a == b || (isnan(a) && isnan(b)))
            continue;
        if (!isfinite(b) ||
            !((double)fabsl(a - b) <= absolute + relative * (double)fabsl(b)))
            return false;
    }
    return true;
}

/* Often one of those that make zeros, infinities and NaNs. */
static char edgy_byte(struct random *random)
{
    static const unsigned char edges[] = {0, 0, 0x7f, 0x80, 0xff, 0x7c, 0xf0};

    return (char)(random_below(random, 2)
                      ? edges[random_below(random, COUNT(edges))]
                      : random_next(random));
}

static void agrees_with_the_definition(void **state)
{
    struct random random = {1};
    int outcomes[2] = {0};

    (void)state;
    for (int round = 0; round < 100000; round++) {
        _Alignas(16) char got[ROOM], want[ROOM];
        enum type type = (enum type)random_below(&random, TYPE_COUNT);
        size_t size = type_size(type), count = 1 + random_below(&random, 12);
        size_t skip = size * random_below(&random, 2);
        size_t changed = skip + random_below(&random, (count + 1) * size);
        double relative = 0.01 * (double)random_below(&random, 2);
        double absolute = 3.0 * (double)random_below(&random, 2);
        bool expected, found = true;

        for (size_t i = 0; i < ROOM; i++)
            got[i] = want[i] = edgy_byte(&random);
        got[changed] ^= (char)(1 << random_below(&random, 8));
        expected =
            oracle(type, got + skip, want + skip, count, relative, absolute);
        for (bits thread = 0; thread < 2; thread++)
            found &=
                part_passes(got + skip, want + skip, count * size, (int)type,
                            size, relative, absolute, thread, 2);
        assert_int_equal(found, expected);
        outcomes[found]++;
    }
    assert_true(outcomes[0] > 10000 && outcomes[1] > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_definition),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
