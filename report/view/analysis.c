#include "report/view/analysis.h"

#include "core/stats.h"

#include <math.h>

double cost_at(const struct analysis *analysis, size_t candidate)
{
    const struct candidate_result *result =
        &analysis->problem->candidates[candidate];
    double cost = candidate_cost(result);

    return result->verdict.status == STATUS_OK && isfinite(cost) ? cost : NAN;
}

double cost_quantile(const struct analysis *analysis, double share)
{
    double at = share * (double)(analysis->nworking - 1);
    double low = analysis->costs[(size_t)at];

    return low + (analysis->costs[(size_t)ceil(at)] - low) * (at - floor(at));
}

static void rank_costs(struct arena *arena, struct analysis *a)
{
    size_t count = results_rank(arena, a->problem, SIZE_MAX, &a->ranked);

    a->costs = NEW(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        if (isnan(cost_at(a, a->ranked[i])))
            continue;
        a->costs[a->nworking] = cost_at(a, a->ranked[i]);
        a->ranked[a->nworking++] = a->ranked[i];
    }
    stats_sort(a->costs, a->nworking);
}

static void fill_bins(struct analysis *a)
{
    double low = a->costs[0], high = a->costs[a->nworking - 1];
    size_t bin = 0;

    for (size_t i = 0; i <= NBINS; i++) {
        double share = (double)i / NBINS;

        a->edges[i] =
            low > 0 ? low * pow(high / low, share) : low + (high - low) * share;
    }
    for (size_t i = 0; i < a->nworking; i++) {
        while (bin + 1 < NBINS && a->costs[i] > a->edges[bin + 1])
            bin++;
        a->bins[bin]++;
    }
}

static void follow_tries(struct arena *arena, struct analysis *a)
{
    double best = INFINITY;

    for (size_t i = 0; i < a->problem->ncandidates; i++) {
        const struct candidate_result *candidate = &a->problem->candidates[i];

        a->counts[candidate->verdict.status]++;
        a->has_objective |= candidate->verdict.status == STATUS_OK &&
                            !isnan(candidate->objective);
        if (cost_at(a, i) < best) {
            best = cost_at(a, i);
            PUSH(arena, a->improvements, a->nimprovements) =
                (struct improvement){i + 1, best};
        }
    }
}

static const char *title_of(struct arena *arena, const struct results *results,
                            const struct analysis *a)
{
    const struct problem_result *problem = a->problem;
    struct text title = {.arena = arena};

    if (results->nstages > 1 && a->stage->name)
        text_printf(&title, "%s: ", a->stage->name);
    if (problem->problem.count)
        text_add(&title, bindings_describe(arena, &problem->problem));
    if (problem->device && *problem->device)
        text_printf(&title, "%s%s", problem->problem.count ? " on " : "",
                    problem->device);
    return title.size ? title.data : "the problem";
}

static void analyse(struct arena *arena, const struct results *results,
                    struct analysis *a)
{
    a->title = title_of(arena, results, a);
    follow_tries(arena, a);
    rank_costs(arena, a);
    if (a->nworking)
        fill_bins(a);
    find_factors(arena, a);
    find_causes(arena, a);
}

struct overview overview_of(struct arena *arena, const struct results *results)
{
    struct overview overview = {.results = results};
    size_t total = 0;

    for (size_t i = 0; i < results->nstages; i++)
        total += results->stages[i].nproblems;
    overview.analyses = NEW(arena, struct analysis, total);
    for (size_t i = 0; i < results->nstages; i++) {
        const struct stage_result *stage = &results->stages[i];
        struct analysis *rows = overview.analyses + overview.nanalyses;

        for (size_t k = 0; k < stage->nproblems; k++) {
            rows[k].stage = stage;
            rows[k].problem = &stage->problems[k];
            analyse(arena, results, &rows[k]);
        }
        overview.nanalyses += stage->nproblems;
        if (stage->nproblems > 1)
            PUSH(arena, overview.matrices, overview.nmatrices) =
                matrix_of(arena, rows, stage->nproblems);
    }
    return overview;
}
