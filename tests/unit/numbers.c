/* Statistics, element types and printed numbers, against tables and oracles. */
#include "core/base/random.h"
#include "core/stats.h"
#include "core/types.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static double draw_normal(struct random *random)
{
    return sqrt(-2 * log1p(-random_unit(random))) *
           cos(2 * M_PI * random_unit(random));
}

static void student_matches_its_tables(void **state)
{
    static const struct {
        int freedom;
        double risk, t;
    } rows[] = {{1, 0.025, 12.706},
                {2, 0.005, 9.925},
                {5, 0.05, 2.015},
                {10, 0.005, 3.169},
                {120, 0.0005, 3.373}};

    (void)state;
    for (size_t i = 0; i < COUNT(rows); i++)
        assert_true(fabs(stats_student(rows[i].freedom, rows[i].risk) -
                         rows[i].t) < 0.001);
}

static void a_wild_sample_moves_nothing(void **state)
{
    double values[] = {3, 1e9, 1, 2, 4, 5, 6, -1e9};

    (void)state;
    assert_true(stats_trimmed(values, COUNT(values)).mean == 3.5);
    assert_true(stats_median(values, COUNT(values)) == 3.5);
    assert_true(isinf(stats_margin(stats_trimmed(values, 1), 0.01)));
}

static void intervals_miss_as_often_as_they_say(void **state)
{
    struct random random = {1};
    double values[20];
    int misses = 0;

    (void)state;
    for (int run = 0; run < 4000; run++) {
        for (size_t i = 0; i < COUNT(values); i++)
            values[i] = draw_normal(&random);

        struct estimate estimate = stats_trimmed(values, COUNT(values));
        misses += fabs(estimate.mean) > stats_margin(estimate, 0.005);
    }
    assert_in_range(misses, 20, 70);
}

static void scatter_finds_the_deviation(void **state)
{
    struct random random = {1};
    double steps[4000], last = 0;

    (void)state;
    for (size_t i = 0; i < COUNT(steps); i++) {
        double value = 3 * draw_normal(&random);

        steps[i] = fabs(value - last);
        last = value;
    }
    assert_true(fabs(stats_scatter(steps, COUNT(steps)) - 3) < 0.15);
}

static uint16_t stored(enum type type, double number)
{
    uint16_t bits;

    type_store(type, &bits, 0, number);
    return bits;
}

/* Every finite value comes back, and a half-way one goes to the even side. */
static void short_floats_round_to_nearest(void **state)
{
    static const enum type types[] = {TYPE_F16, TYPE_BF16};

    (void)state;
    for (size_t t = 0; t < COUNT(types); t++) {
        for (uint16_t bits = 0, next = 1;; bits++, next++) {
            double low = type_load(types[t], &bits, 0);
            double high = type_load(types[t], &next, 0);

            assert_int_equal(stored(types[t], -low), bits | 0x8000);
            if (isinf(high))
                break;
            assert_int_equal(stored(types[t], (low + high) / 2), next & ~1);
            assert_int_equal(stored(types[t], (3 * low + high) / 4), bits);
        }
    }
    assert_int_equal(stored(TYPE_F16, 65504), 0x7bff);
    assert_int_equal(stored(TYPE_BF16, 1), 0x3f80);
}

static void printed_numbers_read_back(void **state)
{
    struct random random = {1};
    struct arena arena = {0};
    struct text text = {.arena = &arena};

    (void)state;
    for (int i = 0; i < 20000; i++) {
        uint64_t bits = random_next(&random);
        double number;

        memcpy(&number, &bits, sizeof number);
        text_clear(&text);
        text_double(&text, number);
        assert_true(!isfinite(number) || strtod(text.data, NULL) == number);
    }
    text_clear(&text);
    text_double(&text, 0.1);
    assert_string_equal(text.data, "0.1");
    arena_free(&arena);
}

static void polish_sees_through_slow_rounds_and_a_wild_sample(void **state)
{
    const double table[] = {1, 9, 3, 1, 6, 2, 10, 4, 50, 7, 4, 12, 6, 4, 9};
    struct arena arena = {0};
    double levels[3];

    (void)state;
    stats_polish(&arena, table, 3, 5, levels);
    assert_true(levels[1] - levels[0] == 1 && levels[2] - levels[0] == 3);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(student_matches_its_tables),
        cmocka_unit_test(a_wild_sample_moves_nothing),
        cmocka_unit_test(intervals_miss_as_often_as_they_say),
        cmocka_unit_test(polish_sees_through_slow_rounds_and_a_wild_sample),
        cmocka_unit_test(scatter_finds_the_deviation),
        cmocka_unit_test(short_floats_round_to_nearest),
        cmocka_unit_test(printed_numbers_read_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
