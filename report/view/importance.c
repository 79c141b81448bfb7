/* Which parameters matter. Log cost is fitted as a sum of one effect for each
 * parameter's value, so that a strong parameter does not drown a weak one. */
#include "report/view/analysis.h"

#include <math.h>

enum {
    ROUNDS = 8
};

static double sum_of_squares(const double *numbers, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += numbers[i] * numbers[i];
    return sum;
}

/* One for each working candidate, in the order of `ranked`. */
static double *deviations(struct arena *arena, const struct analysis *a)
{
    double *numbers = NEW(arena, double, a->nworking), mean = 0;

    for (size_t i = 0; i < a->nworking; i++) {
        double cost = cost_at(a, a->ranked[i]);

        numbers[i] = a->costs[0] > 0 ? log(cost) : cost;
        mean += numbers[i] / (double)a->nworking;
    }
    for (size_t i = 0; i < a->nworking; i++)
        numbers[i] -= mean;
    return numbers;
}

/* Moves into `effects` what the factor can explain of `rest`. */
static void refit(struct arena *arena, const struct analysis *a,
                  const struct factor *factor, double *effects, double *rest)
{
    double *steps = NEW(arena, double, factor->nsettings);

    for (size_t i = 0; i < a->nworking; i++) {
        size_t setting = factor->setting_of[a->ranked[i]];

        steps[setting] += rest[i] / (double)factor->settings[setting].working;
    }
    for (size_t i = 0; i < a->nworking; i++)
        rest[i] -= steps[factor->setting_of[a->ranked[i]]];
    for (size_t i = 0; i < factor->nsettings; i++)
        effects[i] += steps[i];
}

static double freedom_of(const struct factor *factor)
{
    double freedom = -1;

    for (size_t i = 0; i < factor->nsettings; i++)
        freedom += factor->settings[i].working > 0;
    return freedom;
}

static double explained(const struct factor *factor, const double *effects)
{
    double sum = 0;

    for (size_t i = 0; i < factor->nsettings; i++)
        sum += (double)factor->settings[i].working * effects[i] * effects[i];
    return sum;
}

void find_importance(struct arena *arena, struct analysis *a)
{
    if (!a->nworking || a->costs[0] == a->costs[a->nworking - 1])
        return;

    double **effects = NEW(arena, double *, a->nfactors);
    double *rest = deviations(arena, a), freedom = (double)a->nworking - 1;
    double total = sum_of_squares(rest, a->nworking), shares = 0;

    for (size_t i = 0; i < a->nfactors; i++) {
        effects[i] = NEW(arena, double, a->factors[i].nsettings);
        freedom -= freedom_of(&a->factors[i]);
    }
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < a->nfactors; i++)
            refit(arena, a, &a->factors[i], effects[i], rest);

    double chance = sum_of_squares(rest, a->nworking) / fmax(freedom, 1);

    for (size_t i = 0; i < a->nfactors; i++) {
        struct factor *factor = &a->factors[i];
        double gain =
            explained(factor, effects[i]) - chance * freedom_of(factor);

        factor->importance = fmax(gain / total, 0);
        shares += factor->importance;
    }
    /* Effects that cancel, as constraints can make them, may exceed the whole.
     */
    for (size_t i = 0; i < a->nfactors && shares > 1; i++)
        a->factors[i].importance /= shares;
}
