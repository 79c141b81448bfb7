#include "search/model/features.h"

#include <math.h>

/* Usual weights, for a space of 8 axes. */
static const float switch_weight = 0.15F, identity_weight = 0.03F,
                   position_weight = 0.5F, power_weight = 0.07F,
                   alignment_weight = 0.04F;

/* The spread of each trend, in standard deviations of the scores. */
static const float slope_size = 0.5F, bend_size = 0.3F, power_size = 0.3F;

struct builder {
    struct arena *arena;
    struct features all;
    const struct axis *axis;
    size_t axis_index;
    float scale;
};

static float *add_feature(struct builder *builder, float weight)
{
    float *of_value = NEW(builder->arena, float, builder->axis->count);

    PUSH(builder->arena, builder->all.features, builder->all.nfeatures) =
        (struct feature){builder->axis_index, of_value,
                         weight * builder->scale};
    return of_value;
}

static float *add_trend(struct builder *builder, float coefficient)
{
    float *of_value = NEW(builder->arena, float, builder->axis->count);

    PUSH(builder->arena, builder->all.trends, builder->all.ntrends) =
        (struct feature){builder->axis_index, of_value, coefficient};
    return of_value;
}

/* Tells every value from every other. */
static void add_identity(struct builder *builder, float weight)
{
    float *identity = add_feature(builder, weight);

    for (size_t i = 0; i < builder->axis->count; i++)
        identity[i] = i;
}

static void add_switch(struct builder *builder)
{
    float *slope = add_trend(builder, 0);

    add_identity(builder, switch_weight);
    slope[0] = -slope_size / 2;
    slope[1] = slope_size / 2;
}

/* From 0 to 1: halfway between its rank and, for sizes, its logarithm. */
static float position_of(const struct axis *axis, size_t index)
{
    double rank = (double)index / (axis->count - 1);
    struct value low = axis->values[0], high = axis->values[axis->count - 1];

    if (!value_is_number(high) || value_to_double(low) <= 0)
        return rank;

    double least = value_to_double(low);
    double share = log(value_to_double(axis->values[index]) / least) /
                   log(value_to_double(high) / least);

    return isfinite(share) ? (rank + share) / 2 : rank;
}

/* The ends of a range are assumed to be a little worse than its middle. */
static void add_position(struct builder *builder)
{
    float *position = add_feature(builder, position_weight);
    float *slope = add_trend(builder, 0), *bend = add_trend(builder, 0.5F);

    for (size_t i = 0; i < builder->axis->count; i++) {
        position[i] = position_of(builder->axis, i);

        float off_centre = position[i] - 0.5F;

        slope[i] = slope_size * off_centre;
        bend[i] = bend_size * (1.F / 3 - 4 * off_centre * off_centre);
    }
}

/* Hardware comes in powers of two, so they are assumed to be a little better.
 */
static void add_powers(struct builder *builder, size_t npowers)
{
    const struct axis *axis = builder->axis;
    float *is_power = add_feature(builder, power_weight);
    float *trend = add_trend(builder, 1);

    for (size_t i = 0; i < axis->count; i++) {
        is_power[i] = is_power_of_two(axis->values[i]);
        trend[i] = power_size * (is_power[i] - (float)npowers / axis->count);
    }
}

/* How often 2 divides a value: 96 is aligned as 32 is, and 100 is not. */
static void add_alignment(struct builder *builder)
{
    const struct axis *axis = builder->axis;
    float *alignment = add_feature(builder, alignment_weight);
    float least = INFINITY, most = 0;

    for (size_t i = 0; i < axis->count; i++) {
        for (int64_t rest = axis->values[i].integer; rest && rest % 2 == 0;
             rest /= 2)
            alignment[i]++;
        least = fminf(least, alignment[i]);
        most = fmaxf(most, alignment[i]);
    }
    for (size_t i = 0; i < axis->count; i++)
        alignment[i] = (alignment[i] - least) / fmaxf(most - least, 1);
}

static void add_axis(struct builder *builder)
{
    const struct axis *axis = builder->axis;
    size_t nstrings = 0, nintegers = 0, npowers = 0;

    for (size_t i = 0; i < axis->count; i++) {
        nstrings += axis->values[i].kind == VALUE_STRING;
        nintegers += axis->values[i].kind == VALUE_INT;
        npowers += is_power_of_two(axis->values[i]);
    }
    if (axis->count == 2) {
        add_switch(builder);
        return;
    }
    add_identity(builder, nstrings ? switch_weight : identity_weight);
    if (2 * nstrings < axis->count)
        add_position(builder);
    if (nintegers < axis->count || npowers == axis->count)
        return;
    if (npowers)
        add_powers(builder, npowers);
    add_alignment(builder);
}

struct features features_new(const struct picker *picker)
{
    /* The more axes there are, the less each is likely to matter. */
    struct builder builder = {.arena = picker->arena,
                              .scale = sqrtf(8.F / picker->nfree)};

    for (size_t i = 0; i < picker->nfree; i++) {
        builder.axis_index = picker->free_axes[i];
        builder.axis = &picker->space->axes[builder.axis_index];
        add_axis(&builder);
    }
    if (!builder.axis)
        return builder.all;

    float *constant = add_trend(&builder, 0);

    for (size_t i = 0; i < builder.axis->count; i++)
        constant[i] = 1;
    return builder.all;
}

float *features_weights(struct arena *arena, const struct features *features,
                        size_t spare)
{
    float *weights = NEW(arena, float, features->nfeatures + spare);

    for (size_t i = 0; i < features->nfeatures; i++)
        weights[i] = features->features[i].usual;
    return weights;
}

float features_encode(const struct features *features, const uint32_t *point,
                      float *feature_row, float *trend_row)
{
    float score = 0;

    for (size_t i = 0; i < features->nfeatures; i++) {
        const struct feature *feature = &features->features[i];

        feature_row[i] = feature->of_value[point[feature->axis]];
    }
    for (size_t i = 0; i < features->ntrends; i++) {
        const struct feature *trend = &features->trends[i];

        trend_row[i] = trend->of_value[point[trend->axis]];
        score += trend->usual * trend_row[i];
    }
    return score;
}
