#include "search/model/hint.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SOURCES = 6,
    MOST_LEARNT = 128, /* points of one source */
    LEAST_WORKING = 2,
    CREDIT = 16, /* observations that it takes to halve the belief */
};

/* Of a measured point's value, so much is the model's: slopes carry over to
 * another device better than single times do. */
static const float smoothing = 0.25F;
static const double sound_agreement = 0.4;
/* Which points are bad carries over well, and the order of the good ones does
 * not: so above this score, only a share of a lead counts. */
static const float good_score = 0.6F, lead_share = 0.3F;

static bool says_something(const struct observations *prior)
{
    size_t working = 0;

    for (size_t i = 0; i < prior->points.count; i++)
        working += isfinite(prior->costs[i]) != 0;
    return working >= LEAST_WORKING;
}

static void learn(struct arena *arena, const struct features *features,
                  struct hint_source *source)
{
    struct scores few = scores_thin(&source->scores, MOST_LEARNT);
    size_t count = few.set.points.count;
    size_t width = features->nfeatures + features->ntrends;
    float *rows = NEW(arena, float, (count * width));
    float *goals = NEW(arena, float, count);

    for (size_t i = 0; i < count; i++)
        goals[i] = few.values[i] -
                   features_encode(features,
                                   point_at(&few.set.points, few.set.naxes, i),
                                   rows + i * width,
                                   rows + i * width + features->nfeatures);
    source->gp = gp_new(arena, rows, goals, count, features->nfeatures,
                        features->ntrends);
    gp_fit(arena, &source->gp, features_weights(arena, features, 0));
    source->block = gp_block_new(arena, &source->gp, 0);
}

/* Valid until the next call. */
static const float *source_values(const struct hint *hint,
                                  struct hint_source *source,
                                  const uint32_t *points, size_t count)
{
    size_t naxes = source->scores.set.naxes;
    float assumed[GP_LANES], *values = source->block.mean;

    for (size_t i = 0; i < count; i++) {
        assumed[i] =
            features_encode(hint->features, points + i * naxes, hint->row,
                            hint->row + hint->features->nfeatures);
        gp_block_set(&source->gp, &source->block, i, hint->row);
    }
    gp_predict_mean(&source->gp, &source->block);
    for (size_t i = 0; i < count; i++) {
        size_t found = point_set_find(&source->scores.set, points + i * naxes);

        values[i] += assumed[i];
        if (found != POINT_ABSENT)
            values[i] = smoothing * values[i] +
                        (1 - smoothing) * source->scores.values[found];
    }
    return values;
}

/* The correlation of its values with the scores of `seen`. */
static double agreement(const struct hint *hint, struct hint_source *source,
                        const struct scores *seen)
{
    size_t count = seen->set.points.count;
    double x = 0, y = 0, xx = 0, yy = 0, xy = 0;

    for (size_t at = 0; at < count; at += GP_LANES) {
        size_t lanes = count - at < GP_LANES ? count - at : GP_LANES;
        const float *values = source_values(
            hint, source, point_at(&seen->set.points, seen->set.naxes, at),
            lanes);

        for (size_t i = 0; i < lanes; i++) {
            double theirs = values[i], ours = seen->values[at + i];

            x += theirs;
            y += ours;
            xx += theirs * theirs;
            yy += ours * ours;
            xy += theirs * ours;
        }
    }

    double spread = (count * xx - x * x) * (count * yy - y * y);

    return spread > 1e-9 ? (count * xy - x * y) / sqrt(spread) : 0;
}

/* Until measurements say otherwise, newer sources count for more, and the blend
 * is believed. A search sees mostly good points, among which even a sound
 * source agrees only in part. */
static void share_out(struct hint *hint, const struct scores *seen)
{
    double count = seen->set.points.count, total = 0, agreed = 0;

    if (!hint->nsources)
        return;
    for (size_t i = 0; i < hint->nsources; i++) {
        struct hint_source *source = &hint->sources[i];
        double own = agreement(hint, source, seen);

        source->share = exp(sqrt(count) * own) / (i + 1);
        total += source->share;
        agreed += source->share * own;
    }
    for (size_t i = 0; i < hint->nsources; i++)
        hint->sources[i].share /= total;

    double belief =
        (CREDIT + count * agreed / total / sound_agreement) / (CREDIT + count);

    hint->belief = fmax(0, fmin(belief, 1));
}

struct hint hint_new(const struct picker *picker,
                     const struct features *features, const struct scores *seen)
{
    const struct search *search = picker->search;
    struct arena *arena = picker->arena;
    struct hint hint = {
        .features = features,
        .sources = NEW(arena, struct hint_source, MOST_SOURCES),
        .row = NEW(arena, float, features->nfeatures + features->ntrends),
    };
    size_t npriors = search->settings->cold ? 0 : search->npriors;

    for (size_t i = 0; i < npriors && hint.nsources < MOST_SOURCES; i++) {
        if (!says_something(&search->priors[i]))
            continue;

        struct hint_source *source = &hint.sources[hint.nsources++];

        source->scores =
            scores_new(arena, picker->space->naxes, &search->priors[i]);
        learn(arena, features, source);
    }
    share_out(&hint, seen);
    return hint;
}

void hint_values(const struct hint *hint, const uint32_t *points, size_t count,
                 float *values)
{
    memset(values, 0, count * sizeof *values);
    for (size_t i = 0; i < hint->nsources; i++) {
        struct hint_source *source = &hint->sources[i];
        const float *own = source_values(hint, source, points, count);

        for (size_t lane = 0; lane < count; lane++)
            values[lane] += source->share * own[lane];
    }
    for (size_t lane = 0; hint->nsources && lane < count; lane++) {
        float lead = values[lane] - good_score;

        values[lane] = lead > 0 ? lead_share * lead : lead;
    }
}

void hint_adjust_weights(const struct hint *hint, float *weights)
{
    for (size_t i = 0; i < hint->features->nfeatures; i++) {
        float shift = 0;

        for (size_t k = 0; k < hint->nsources; k++)
            shift += hint->sources[k].share *
                     logf(hint->sources[k].gp.weights[i] / weights[i]);
        weights[i] *= expf(hint->belief * shift / 2);
    }
}
