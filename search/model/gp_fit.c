/* Fits the weights of a Gaussian process: a few steps up the marginal
 * likelihood, under a log-normal prior. Steps follow the gradient's sign only
 * (Rprop), so that no learning rate needs to suit the data. */
#include "search/model/lanes.h"

#include <math.h>
#include <string.h>

enum {
    FIT_STEPS = 10
};

static const float usual_signal = 1.2F, usual_noise = 0.007F;
static const float prior_variance = 1.4F; /* of a weight's logarithm */

struct gradient {
    float *lower; /* U'^-1 */
    float *sums;  /* a line of lanes for each weight */
};

VECTORISED static void invert(const struct gp *gp, float *lower)
{
    size_t stride = gp->stride;

    for (size_t i = 0; i < gp->count; i++) {
        float *line = lower + i * stride;
        float scale = 1 / gp->upper[i * stride + i];

        memset(line, 0, stride * sizeof *line);
        line[i] = 1;
        for (size_t at = 0; at <= i; at += GP_LANES) {
            lanes_add(line + at, -1,
                      (struct strided){gp->upper + at * stride + i, stride},
                      (struct strided){lower + at * stride + at, stride},
                      i - at);
            for (int lane = 0; lane < GP_LANES; lane++)
                line[at + lane] *= scale;
        }
    }
}

/* How the likelihood moves with the covariances of `row` and the lanes from
 * `at`. Each pair counts once, so the lower triangle is 0. */
static inline void find_pull(float *restrict pull, const struct gp *gp,
                             const float *lower, size_t row, size_t at)
{
    size_t from = at > row ? at : row;
    const float *lines = lower + from * gp->stride;

    for (int lane = 0; lane < GP_LANES; lane++)
        pull[lane] = gp->alpha[row] * gp->alpha[at + lane];
    lanes_add(pull, -1, (struct strided){lines + row, gp->stride},
              (struct strided){lines + at, gp->stride}, gp->count - from);
    if (at <= row) {
        memset(pull, 0, (row - at) * sizeof *pull);
        pull[row - at] /= 2;
    }
}

VECTORISED static void add_pairs(const struct gp *gp, const float *lower,
                                 size_t row, size_t at, float *restrict sums)
{
    float *of_signal = sums + gp->nfeatures * GP_LANES;
    float pull[GP_LANES], likeness[GP_LANES], signal = gp_signal(gp);

    find_pull(pull, gp, lower, row, at);
    if (at <= row)
        of_signal[GP_LANES] += pull[row - at];
    lanes_likeness(likeness, gp, gp_row(gp, row),
                   (struct strided){gp->columns + at, gp->stride});
    for (int lane = 0; lane < GP_LANES; lane++) {
        of_signal[lane] += pull[lane] * likeness[lane];
        pull[lane] *= -signal * likeness[lane] * likeness[lane];
    }
    for (size_t i = 0; i < gp->nfeatures; i++, sums += GP_LANES) {
        const float *line = gp->columns + i * gp->stride + at;
        float own = gp_row(gp, row)[i];

        for (int lane = 0; lane < GP_LANES; lane++)
            sums[lane] += pull[lane] * capped_square(own - line[lane]);
    }
}

static void find_gradient(const struct gp *gp, struct gradient *gradient)
{
    memset(gradient->sums, 0, (gp->nfeatures + 2) * GP_LANES * sizeof(float));
    invert(gp, gradient->lower);
    for (size_t row = 0; row < gp->count; row++)
        for (size_t at = row / GP_LANES * GP_LANES; at < gp->stride;
             at += GP_LANES)
            add_pairs(gp, gradient->lower, row, at, gradient->sums);
}

/* The way of one weight's logarithm. */
struct walk {
    float offset; /* from the usual one */
    float step, last_slope;
};

static void take_step(struct walk *walk, const float *sums, float *weight)
{
    float slope = 0;

    for (int lane = 0; lane < GP_LANES; lane++)
        slope += sums[lane];
    slope = slope * *weight - walk->offset / prior_variance;
    if (slope * walk->last_slope > 0)
        walk->step = fminf(1.2F * walk->step, 1);
    else
        walk->step = walk->last_slope == 0 ? 0.5F : walk->step / 2;
    walk->last_slope = slope;
    walk->offset += copysignf(walk->step, slope);
    *weight *= expf(copysignf(walk->step, slope));
}

void gp_fit(struct arena *arena, struct gp *gp, const float *usual)
{
    size_t nweights = gp->nfeatures + 2;
    struct walk *walks = NEW(arena, struct walk, nweights);
    struct gradient gradient = {
        .lower = NEW(arena, float, gp->stride * gp->stride),
        .sums = NEW(arena, float, (nweights * GP_LANES)),
    };

    memcpy(gp->weights, usual, gp->nfeatures * sizeof *usual);
    gp->weights[gp->nfeatures] = usual_signal;
    gp->weights[gp->nfeatures + 1] = usual_noise;
    gp_factor(gp);
    for (int step = 0; step < FIT_STEPS && gp->count > 1; step++) {
        find_gradient(gp, &gradient);
        for (size_t i = 0; i < nweights; i++)
            take_step(&walks[i], gradient.sums + i * GP_LANES, &gp->weights[i]);
        gp_factor(gp);
    }
}
