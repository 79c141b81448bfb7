#include "core/stats.h"

#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

void stats_sort(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
}

double stats_median(double *values, size_t count)
{
    if (!count)
        return NAN;
    stats_sort(values, count);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Of `count` values that lie `stride` apart, each less its offset. */
static double median_less(const double *values, size_t stride,
                          const double *offsets, size_t count, double *room)
{
    for (size_t i = 0; i < count; i++)
        room[i] = values[i * stride] - offsets[i];
    return stats_median(room, count);
}

void stats_polish(struct arena *arena, const double *table, size_t nrows,
                  size_t ncolumns, double *levels)
{
    double *shifts = NEW(arena, double, ncolumns);
    double *room = NEW(arena, double, nrows + ncolumns);

    for (size_t r = 0; r < nrows; r++)
        levels[r] =
            median_less(table + r * ncolumns, 1, shifts, ncolumns, room);
    for (size_t c = 0; c < ncolumns; c++)
        shifts[c] = median_less(table + c, ncolumns, levels, nrows, room);
    for (size_t r = 0; r < nrows; r++)
        levels[r] =
            median_less(table + r * ncolumns, 1, shifts, ncolumns, room);
}

double stats_scatter(double *steps, size_t count)
{
    static const double QUARTILE_IF_NORMAL = 1.627;

    if (!count)
        return NAN;
    stats_sort(steps, count);
    return steps[3 * (count - 1) / 4] / QUARTILE_IF_NORMAL;
}

double stats_wander(double *values, size_t count)
{
    size_t half = count / 2;

    if (!half)
        return 0;
    return fabs(stats_median(values, half) -
                stats_median(values + half, count - half));
}

struct estimate stats_trimmed(double *values, size_t count)
{
    if (count < 2)
        return (struct estimate){count ? values[0] : NAN, INFINITY, 0};

    size_t cut = count / 4, kept = count - 2 * cut;
    stats_sort(values, count);

    double low = values[cut], high = values[count - 1 - cut];
    double sum = 0, squares = 0;
    for (size_t i = cut; i < count - cut; i++)
        sum += values[i] - low;

    double centre = low + (sum + (double)cut * (high - low)) / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += pow(fmin(fmax(values[i], low), high) - centre, 2);
    return (struct estimate){low + sum / (double)kept,
                             sqrt(squares / (double)(kept * (kept - 1))),
                             (double)(kept - 1)};
}

double stats_margin(struct estimate estimate, double risk)
{
    if (estimate.freedom < 1)
        return INFINITY;
    return estimate.error * stats_student((int)estimate.freedom, risk);
}

/* The chance that |t| < tan(angle) * sqrt(freedom): a finite series in the
 * cosine (Abramowitz and Stegun, 26.7.3 and 26.7.4). */
static double student_within(int freedom, double angle)
{
    double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;

    for (int power = freedom % 2; power <= freedom - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    sum *= sin(angle);
    return freedom % 2 ? (angle + sum) / M_PI_2 : sum;
}

double stats_student(int freedom, double risk)
{
    double low = 0, high = M_PI_2;

    for (int step = 0; step < 50; step++) {
        double angle = (low + high) / 2;

        if (student_within(freedom, angle) < 1 - 2 * risk)
            low = angle;
        else
            high = angle;
    }
    return tan(low) * sqrt(freedom);
}
