/* The inner loops of the Gaussian process. Each works on GP_LANES columns that
 * never mix, so a vector unit of any width gives the same bits. */
#pragma once

#include "search/model/gp.h"

#include <stdlib.h>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define VECTORISED
#endif

/* Lines of lanes, or single numbers, that lie `stride` apart. */
struct strided {
    const float *first;
    size_t stride;
};

/* Adds `sign` times the sum of factors[i] * lines[i]. */
static inline void lanes_add(float *restrict out, float sign,
                             struct strided factors, struct strided lines,
                             size_t count)
{
    float sum[GP_LANES] = {0};

    for (size_t i = 0; i < count; i++) {
        float factor = factors.first[i * factors.stride];
        const float *line = lines.first + i * lines.stride;

        for (int lane = 0; lane < GP_LANES; lane++)
            sum[lane] += factor * line[lane];
    }
    for (int lane = 0; lane < GP_LANES; lane++)
        out[lane] += sign * sum[lane];
}

static inline float capped_square(float difference)
{
    float square = difference * difference;

    return square < 1 ? square : 1;
}

/* The features' part of the covariance, without the signal. */
static inline void lanes_likeness(float *restrict out, const struct gp *gp,
                                  const float *row, struct strided columns)
{
    float distance[GP_LANES] = {0};

    for (size_t i = 0; i < gp->nfeatures; i++) {
        const float *line = columns.first + i * columns.stride;
        float weight = gp->weights[i], own = row[i];

        for (int lane = 0; lane < GP_LANES; lane++)
            distance[lane] += weight * capped_square(own - line[lane]);
    }
    for (int lane = 0; lane < GP_LANES; lane++)
        out[lane] = 1 / (1 + distance[lane]);
}

static inline float gp_signal(const struct gp *gp)
{
    return gp->weights[gp->nfeatures];
}

static inline const float *gp_row(const struct gp *gp, size_t index)
{
    return gp->rows + index * (gp->nfeatures + gp->ntrends);
}
