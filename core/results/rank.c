#include "core/results.h"

#include <math.h>
#include <stdlib.h>

const struct stage_result *results_last(const struct results *results)
{
    return &results->stages[results->nstages - 1];
}

bool results_extremes(const struct problem_result *problem,
                      const struct candidate_result **fastest,
                      const struct candidate_result **slowest)
{
    *fastest = *slowest = NULL;
    for (size_t i = 0; i < problem->ncandidates; i++) {
        const struct candidate_result *candidate = &problem->candidates[i];

        if (candidate->verdict.status != STATUS_OK)
            continue;
        if (!*fastest || candidate->time_ms < (*fastest)->time_ms)
            *fastest = candidate;
        if (!*slowest || candidate->time_ms > (*slowest)->time_ms)
            *slowest = candidate;
    }
    return *fastest != NULL;
}

double candidate_cost(const struct candidate_result *candidate)
{
    return isnan(candidate->objective) ? candidate->time_ms
                                       : candidate->objective;
}

struct rank {
    size_t place; /* in the race; SIZE_MAX if it did not run */
    double cost;
    struct key config;
    size_t index;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;

    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    return key_compare(a->config, b->config);
}

/* The winner, then the finalists, with the baseline where its time puts it. */
static struct key *race_order(struct arena *arena,
                              const struct problem_result *problem,
                              size_t *count)
{
    struct key *order = NEW(arena, struct key, problem->nfinalists + 2);
    bool placed = !problem->has_baseline;

    *count = 0;
    if (!problem->has_best || !problem->raced)
        return order;
    order[(*count)++] = bindings_key(&problem->best.config);
    for (size_t i = 0; i < problem->nfinalists; i++) {
        if (!placed && problem->finalists[i].speedup < 1) {
            order[(*count)++] = bindings_key(&problem->baseline);
            placed = true;
        }
        order[(*count)++] = bindings_key(&problem->finalists[i].config);
    }
    return order;
}

size_t results_rank(struct arena *arena, const struct problem_result *problem,
                    size_t limit, size_t **indices)
{
    struct rank *ranks = NEW(arena, struct rank, problem->ncandidates);
    size_t nraced, count = 0;
    const struct key *raced = race_order(arena, problem, &nraced);

    for (size_t i = 0; i < problem->ncandidates; i++) {
        const struct candidate_result *candidate = &problem->candidates[i];
        if (candidate->verdict.status != STATUS_OK)
            continue;

        struct rank *rank = &ranks[count++];
        *rank = (struct rank){SIZE_MAX, candidate_cost(candidate),
                              bindings_key(&candidate->config), i};
        for (size_t place = nraced; place-- > 0;)
            if (key_equal(raced[place], rank->config))
                rank->place = place;
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    count = count < limit ? count : limit;
    *indices = NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        (*indices)[i] = ranks[i].index;
    return count;
}
