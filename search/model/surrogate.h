/* What the search believes of every point: a Gaussian process over the
 * features and the hint, fitted to the scores of what was seen. */
#pragma once

#include "search/model/hint.h"

struct surrogate {
    size_t naxes;
    struct scores seen;
    struct features features;
    struct hint hint;
    struct gp gp;
    size_t width; /* of a row */
    float best;   /* the score to beat */
};

struct surrogate *surrogate_new(const struct picker *picker);

/* Predicts up to GP_LANES points into `block`, and leaves their rows in `rows`.
 */
void surrogate_predict(const struct surrogate *surrogate,
                       const uint32_t *points, size_t count, float *rows,
                       struct gp_block *block);

/* How much a lane is expected to improve on the best. */
double surrogate_promise(const struct surrogate *surrogate,
                         const struct gp_block *block, size_t lane);
