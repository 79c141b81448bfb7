#include "search/model/hint.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SOURCES = 6,
    MOST_LEARNT = 128, /* points of one source */
    LEAST_WORKING = 2,
};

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
    float *rows = NEW(arena, float, count *width);

    for (size_t i = 0; i < count; i++)
        features_encode(features, point_at(&few.set.points, few.set.naxes, i),
                        rows + i * width,
                        rows + i * width + features->nfeatures);
    source->gp = gp_new(arena, rows, few.values, count, features->nfeatures,
                        features->ntrends);
    gp_fit(arena, &source->gp, features_weights(arena, features, 0));
    source->block = gp_block_new(arena, &source->gp, 0);
}

/* What it measured, else what it predicts. Valid until the next call. */
static const float *source_values(const struct hint *hint,
                                  struct hint_source *source,
                                  const uint32_t *points, size_t count)
{
    size_t naxes = source->scores.set.naxes, found[GP_LANES], nabsent = 0;

    for (size_t i = 0; i < count; i++) {
        found[i] = point_set_find(&source->scores.set, points + i * naxes);
        if (found[i] != POINT_ABSENT)
            continue;
        features_encode(hint->features, points + i * naxes, hint->row,
                        hint->row + hint->features->nfeatures);
        gp_block_set(&source->gp, &source->block, i, hint->row);
        nabsent++;
    }
    if (nabsent)
        gp_predict_mean(&source->gp, &source->block);
    for (size_t i = 0; i < count; i++)
        if (found[i] != POINT_ABSENT)
            source->block.mean[i] = source->scores.values[found[i]];
    return source->block.mean;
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

/* Until measurements say otherwise, newer sources count for more. */
static void share_out(struct hint *hint, const struct scores *seen)
{
    double evidence = sqrt(seen->set.points.count), total = 0;

    for (size_t i = 0; i < hint->nsources; i++) {
        struct hint_source *source = &hint->sources[i];

        source->share = exp(evidence * agreement(hint, source, seen)) / (i + 1);
        total += source->share;
    }
    for (size_t i = 0; i < hint->nsources; i++)
        hint->sources[i].share /= total;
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
}
