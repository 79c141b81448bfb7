/* A Gaussian process. An input is a row of `nfeatures` features, then `ntrends`
 * trends. The covariance of two rows is
 *
 *     signal / (1 + sum of weight * min(1, difference^2) over the features)
 *       + the dot product of their trends
 *
 * The first term is a mixture of length scales, which suits times that have
 * both slopes and cliffs. The cap makes a feature whose values lie 1 or more
 * apart a category. */
#pragma once

#include "core/base/arena.h"

enum {
    GP_LANES = 32 /* rows that are predicted at once */
};

struct gp {
    size_t count, nfeatures, ntrends;
    size_t stride;      /* `count`, rounded up to whole lanes */
    const float *rows;  /* one after the other */
    const float *goals; /* what was observed at each */
    float *columns;     /* `rows`, transposed */
    float *weights;     /* one a feature, then the signal and the noise */
    float *upper;       /* U, where the covariance is U'U */
    float *whitened;    /* U'^-1 goals */
    float *alpha;       /* U^-1 whitened */
};

/* Up to GP_LANES inputs, and what is believed of them. */
struct gp_block {
    float *columns; /* a line of lanes for each feature and trend */
    float *solved;  /* a line for each row that is known or assumed */
    size_t nsolved;
    float mean[GP_LANES], variance[GP_LANES];
};

/* Keeps `rows` and `goals`. Call gp_fit before anything is predicted. */
struct gp gp_new(struct arena *arena, const float *rows, const float *goals,
                 size_t count, size_t nfeatures, size_t ntrends);
/* Finds the likeliest weights, given the `usual` ones of the features. */
void gp_fit(struct arena *arena, struct gp *gp, const float *usual);
/* Takes the weights as they are. */
void gp_factor(struct gp *gp);

/* With room for `assumed` calls of gp_assume. */
struct gp_block gp_block_new(struct arena *arena, const struct gp *gp,
                             size_t assumed);
void gp_block_set(const struct gp *gp, struct gp_block *block, size_t lane,
                  const float *row);
/* Only the mean, which is much cheaper. */
void gp_predict_mean(const struct gp *gp, struct gp_block *block);
void gp_predict(const struct gp *gp, struct gp_block *block);
/* Lowers the variances as if input `index` of the blocks, which is `row`, had
 * been measured. */
void gp_assume(const struct gp *gp, struct gp_block *blocks, size_t nblocks,
               size_t index, const float *row);
