#include "gen/foresee.h"

#include "core/run/history_log.h"
#include "search/search.h"

static bool has_hints(struct job *job)
{
    const struct search_settings *settings = &job->stage->search;
    struct key name = history_log_name(job);
    struct record *entries;

    return settings->strategy == STRATEGY_MODEL && !settings->cold &&
           log_find(store_log(job->run->store, name), job->arena, name,
                    &entries);
}

/* An error is left for the search itself to meet. */
size_t foresee_batch(struct job *job, const struct course *course,
                     const struct candidate ***candidates)
{
    struct search search = {.space = &job->space,
                            .settings = &job->stage->search};
    struct points batch;
    struct error later;
    size_t count = 0;

    if (!job->track->candidates.compiles ||
        course->baseline.candidate.binary.known || has_hints(job) ||
        !search_propose(job->arena, &search, &batch, &later))
        return 0;
    for (size_t i = 0; i < batch.count && i < job->budget; i++) {
        const uint32_t *point = batch.indices + i * job->space.naxes;
        struct candidate *candidate = NEW(job->arena, struct candidate, 1);

        if (!candidate_look(job, job_config_at(job, point), candidate, &later))
            break;
        PUSH(job->arena, *candidates, count) = candidate;
    }
    return count;
}
