#include "core/run/limits.h"

#include <math.h>

bool search_has_rounds(const struct search_settings *settings)
{
    return (settings->strategy != STRATEGY_GRID &&
            settings->strategy != STRATEGY_RANDOM) ||
           settings->patience || settings->time_limit_s > 0 ||
           (settings->nfirst && (settings->budget || settings->budget_share));
}

bool search_has_default_budget(const struct search_settings *settings)
{
    return !settings->budget && settings->budget_share == 0 &&
           (settings->patience || settings->time_limit_s > 0);
}

size_t search_budget(const struct search_settings *settings,
                     const struct space *space)
{
    double budget = space->valid;

    if (settings->budget)
        budget = (double)settings->budget;
    else if (settings->budget_share > 0)
        /* 7% of 100 must not round up to 8. */
        budget = fmax(1, ceil(settings->budget_share * space->valid - 1e-9));
    else if (search_has_default_budget(settings))
        budget = DEFAULT_BUDGET;
    return (size_t)fmin(fmin(budget, space->valid), 0x1p53);
}

bool search_is_out_of_patience(const struct search_settings *settings,
                               const double *costs, size_t count)
{
    double best = INFINITY;
    size_t idle = 0;

    for (size_t i = 0; i < count; i++) {
        idle = costs[i] < best ? 0 : idle + 1;
        best = fmin(best, costs[i]);
    }
    return settings->patience && idle >= settings->patience;
}
