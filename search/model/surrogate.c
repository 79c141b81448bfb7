#include "search/model/surrogate.h"

#include <math.h>

enum {
    MOST_LEARNT = 384 /* a fit takes the cube of this */
};

/* The hint is assumed to hold by `hint_trust`, give or take `hint_doubt`; the
 * fit may find that it means nothing, or the opposite. The trust halves over
 * `hint_life` observations. */
static const float hint_trust = 1.4F, hint_doubt = 0.3F, hint_life = 24;
/* As a feature, it also makes points alike that were alike elsewhere. */
static const float hint_scale = 0.2F, hint_weight = 0.4F;

/* A fitted model is a little too sure of itself. */
static const double boldness = 1.1;

/* Fills a row, and the score that is assumed, for up to GP_LANES points. */
static void encode(const struct surrogate *surrogate, const uint32_t *points,
                   size_t count, float *rows, float *assumed)
{
    const struct features *features = &surrogate->features;
    float hints[GP_LANES], belief = surrogate->hint.belief;
    float trust =
        hint_trust * hint_life / (hint_life + surrogate->seen.set.points.count);

    hint_values(&surrogate->hint, points, count, hints);
    for (size_t i = 0; i < count; i++) {
        float *row = rows + i * surrogate->width;
        float *of_hint = row + features->nfeatures;
        float usual = features_encode(features, points + i * surrogate->naxes,
                                      row, of_hint + 2);

        assumed[i] = (1 - belief) * usual + trust * hints[i];
        of_hint[0] = hint_scale * hints[i]; /* the last feature */
        of_hint[1] = hint_doubt * hints[i]; /* the first trend */
    }
}

static void learn(struct arena *arena, struct surrogate *surrogate,
                  const struct scores *few)
{
    const struct features *features = &surrogate->features;
    size_t count = few->set.points.count;
    float *rows = NEW(arena, float, (count + 1) * surrogate->width);
    float *goals = NEW(arena, float, count + 1);
    float *usual = features_weights(arena, features, 1);

    for (size_t at = 0; at < count; at += GP_LANES)
        encode(surrogate, point_at(&few->set.points, surrogate->naxes, at),
               count - at < GP_LANES ? count - at : GP_LANES,
               rows + at * surrogate->width, goals + at);
    for (size_t i = 0; i < count; i++)
        goals[i] = few->values[i] - goals[i];
    hint_adjust_weights(&surrogate->hint, usual);
    usual[features->nfeatures] = hint_weight;
    surrogate->gp = gp_new(arena, rows, goals, count, features->nfeatures + 1,
                           features->ntrends + 1);
    gp_fit(arena, &surrogate->gp, usual);
}

struct surrogate *surrogate_new(const struct picker *picker)
{
    struct surrogate *surrogate = NEW(picker->arena, struct surrogate, 1);
    struct features *features = &surrogate->features;

    surrogate->naxes = picker->space->naxes;
    surrogate->seen =
        scores_new(picker->arena, surrogate->naxes, &picker->search->seen);
    *features = features_new(picker);
    surrogate->width = features->nfeatures + features->ntrends + 2;
    surrogate->best = fmaxf(surrogate->seen.values[0], 1);

    struct scores few = scores_thin(&surrogate->seen, MOST_LEARNT);

    surrogate->hint = hint_new(picker, features, &few);
    learn(picker->arena, surrogate, &few);
    return surrogate;
}

void surrogate_predict(const struct surrogate *surrogate,
                       const uint32_t *points, size_t count, float *rows,
                       struct gp_block *block)
{
    float assumed[GP_LANES];

    encode(surrogate, points, count, rows, assumed);
    for (size_t i = 0; i < count; i++)
        gp_block_set(&surrogate->gp, block, i, rows + i * surrogate->width);
    gp_predict(&surrogate->gp, block);
    for (size_t i = 0; i < count; i++)
        block->mean[i] += assumed[i];
}

double surrogate_promise(const struct surrogate *surrogate,
                         const struct gp_block *block, size_t lane)
{
    double spread = boldness * sqrt(fmax(block->variance[lane], 1e-6));
    double z = (block->mean[lane] - surrogate->best) / spread;

    /* Far out, the formula underflows; this keeps the order. */
    if (!(z > -20))
        return isnan(z) ? -INFINITY : z;
    return spread *
           (z * erfc(-z / M_SQRT2) / 2 + exp(-z * z / 2) / sqrt(2 * M_PI));
}
