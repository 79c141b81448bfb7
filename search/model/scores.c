/* A score blends the logarithm of a cost, which keeps a smooth valley smooth,
 * with its rank, which tells the best few apart however close they are. */
#include "search/model/scores.h"

#include "search/picker.h"

#include <math.h>

static const double rank_share = 0.35;
/* Where the best cost is 0 and the upper quartile 1. A failure is bad, but not
 * so bad that it scares the search away from the limits where winners live. */
static const double failure_gap = 1.25, widest_gap = 3;

/* Close to the normal distribution's (Tukey's lambda). */
static double normal_quantile(double share)
{
    return (pow(share, 0.135) - pow(1 - share, 0.135)) / 0.1975;
}

static double gap_of(double cost, double best, double quartile)
{
    if (!isfinite(cost))
        return failure_gap;
    if (cost == best)
        return 0;

    double gap = best > 0 ? log(cost / best) / log(quartile / best)
                          : (cost - best) / (quartile - best);

    return fmin(gap, widest_gap);
}

static void standardise(float *values, size_t count)
{
    double mean = 0, variance = 0;

    for (size_t i = 0; i < count; i++)
        mean += (double)values[i] / count;
    for (size_t i = 0; i < count; i++)
        variance += (values[i] - mean) * (values[i] - mean) / count;
    for (size_t i = 0; i < count; i++)
        values[i] = (values[i] - mean) / (sqrt(variance) + 1e-6);
}

/* `costs` ascend, and failures are infinite. */
static void score_costs(const double *costs, size_t count, float *values)
{
    size_t working = 0;

    while (working < count && isfinite(costs[working]))
        working++;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && costs[end] == costs[first])
            end++;

        double rank = normal_quantile((first + end) / (2.0 * count));
        double gap = gap_of(costs[first], costs[0], costs[working * 3 / 4]);

        for (size_t i = first; i < end; i++)
            values[i] = -gap - rank_share * rank;
    }
    standardise(values, count);
}

struct scores scores_new(struct arena *arena, size_t naxes,
                         const struct observations *observations)
{
    size_t count = observations->points.count, distinct = 0;
    const size_t *ranked = observations_rank(arena, observations);
    double *costs = NEW(arena, double, count + 1);
    struct scores scores = {{.arena = arena, .naxes = naxes},
                            NEW(arena, float, count + 1)};

    for (size_t i = 0; i < count; i++) {
        double cost = observations->costs[ranked[i]];

        if (point_set_add(&scores.set,
                          point_at(&observations->points, naxes, ranked[i])))
            costs[distinct++] = isfinite(cost) ? cost : INFINITY;
    }
    score_costs(costs, distinct, scores.values);
    return scores;
}

struct scores scores_thin(const struct scores *scores, size_t limit)
{
    const struct point_set *set = &scores->set;
    size_t count = set->points.count, best = limit / 3;

    if (count <= limit)
        return *scores;

    struct scores few = {{.arena = set->arena, .naxes = set->naxes},
                         NEW(set->arena, float, limit)};

    for (size_t i = 0; i < limit; i++) {
        size_t index =
            i < best ? i : best + (i - best) * (count - best) / (limit - best);

        point_set_add(&few.set, point_at(&set->points, set->naxes, index));
        few.values[i] = scores->values[index];
    }
    return few;
}
