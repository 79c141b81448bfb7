/* How the model sees a point. It goes by the values of each axis, never by
 * their names. */
#pragma once

#include "search/picker.h"

/* One number that depends on one axis. */
struct feature {
    size_t axis;
    float *of_value;
    /* What is assumed before anything is measured: a feature's weight, or a
     * trend's coefficient. */
    float usual;
};

/* See gp.h for the difference between the two kinds. */
struct features {
    struct feature *features, *trends;
    size_t nfeatures, ntrends;
};

struct features features_new(const struct picker *picker);
/* The usual weights, with room for `spare` more. */
float *features_weights(struct arena *arena, const struct features *features,
                        size_t spare);
/* Returns the score that the usual trends give. */
float features_encode(const struct features *features, const uint32_t *point,
                      float *feature_row, float *trend_row);
