/* The warm start: one number for each point, blended from the priors. Each
 * counts by how well it agrees with what this search has measured. */
#pragma once

#include "search/model/features.h"
#include "search/model/gp.h"
#include "search/model/scores.h"

struct hint_source {
    struct scores scores;
    struct gp gp; /* for the points that it did not measure */
    struct gp_block block;
    float share;
};

struct hint {
    const struct features *features;
    struct hint_source *sources;
    size_t nsources; /* 0: a cold start */
    float belief;    /* from 0 to 1: whether the blend has held so far */
    float *row;
};

struct hint hint_new(const struct picker *picker,
                     const struct features *features,
                     const struct scores *seen);

/* Fills `values` for up to GP_LANES points: on the scale of a score, with 0 for
 * a good point, and for all on a cold start. */
void hint_values(const struct hint *hint, const uint32_t *points, size_t count,
                 float *values);
/* Moves the features' usual weights towards those that the sources learnt. */
void hint_adjust_weights(const struct hint *hint, float *weights);
