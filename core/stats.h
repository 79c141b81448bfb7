/* Statistics that a few wild samples do not move. */
#pragma once

#include "core/base/arena.h"

void stats_sort(double *values, size_t count);

/* Sorts `values`. NAN if there are none. */
double stats_median(double *values, size_t count);

/* The level of each row of a table, once what its columns add to all rows alike
 * is taken out (Tukey's median polish). */
void stats_polish(struct arena *arena, const double *table, size_t nrows,
                  size_t ncolumns, double *levels);

/* The standard deviation of a series, from the sizes of its steps. It goes by
 * their upper quartile, so that noise in bursts counts. Sorts `steps`. */
double stats_scatter(double *steps, size_t count);

/* How far the medians of a series' two halves lie apart. Reorders `values`. */
double stats_wander(double *values, size_t count);

struct estimate {
    double mean;
    double error;   /* its standard error; infinite from one value */
    double freedom; /* degrees of freedom for the t distribution */
};

/* The 25% trimmed mean, with its error from the winsorized variance (Tukey and
 * McLaughlin). Sorts `values`. */
struct estimate stats_trimmed(double *values, size_t count);

/* How far the truth may lie to one side, but for a chance of `risk`. */
double stats_margin(struct estimate estimate, double risk);

/* The t that Student's distribution exceeds with a chance of `risk` < 0.5. */
double stats_student(int freedom, double risk);
