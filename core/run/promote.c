/* "The top N go on": a later stage's space, from the stage before. */
#include "core/run/job.h"

#include <string.h>

struct feeder {
    const struct problem_result *problem;
    size_t *ranking, count;
};

enum match {
    SAME_PROBLEM,
    SAME_PLACE,
    SAME_DEVICE,
    ANY
};

static bool matches(const struct job *job, const struct stage_result *before,
                    size_t index, enum match match)
{
    const struct problem_result *problem = &before->problems[index];
    const struct stage *stage = job->run->spec.stages[job->track->stage - 1];
    bool same_device = strcmp(problem->device, job->kind->devices->name) == 0;
    size_t kinds = before->nproblems / stage->nproblems;

    if (!problem->has_best)
        return false;
    if (match == SAME_PROBLEM)
        return same_device && key_equal(bindings_key(&problem->problem),
                                        bindings_key(job->problem));
    if (match == SAME_PLACE)
        return (same_device || kinds == 1) &&
               stage->nproblems == job->stage->nproblems &&
               index / kinds == job->run->jobs[job->index].problem;
    return match == ANY || same_device;
}

/* The earlier problems that are most like the job's. */
static size_t find_feeders(const struct job *job,
                           const struct stage_result *before,
                           struct feeder **feeders)
{
    size_t count = 0;

    for (enum match match = SAME_PROBLEM; match <= ANY && !count; match++) {
        for (size_t i = 0; i < before->nproblems; i++) {
            struct feeder feeder = {.problem = &before->problems[i]};

            if (!matches(job, before, i, match))
                continue;
            feeder.count = results_rank(job->arena, feeder.problem,
                                        job->stage->top, &feeder.ranking);
            PUSH(job->arena, *feeders, count) = feeder;
        }
    }
    return count;
}

void job_promote(struct job *job, const struct results *earlier)
{
    size_t width = job->def.nparameters, top = job->stage->top, count = 0;
    struct feeder *feeders = NULL;
    size_t nfeeders = find_feeders(job, results_last(earlier), &feeders);
    struct value *configs = NEW(job->arena, struct value, top * width);
    struct map taken = {.arena = job->arena};

    /* Every feeder's winner, then every runner-up, and so on. */
    for (size_t i = 0; i < top * nfeeders && count < top; i++) {
        const struct feeder *feeder = &feeders[i % nfeeders];
        if (i / nfeeders >= feeder->count)
            continue;

        const struct bindings *bindings =
            &feeder->problem->candidates[feeder->ranking[i / nfeeders]].config;
        const struct value *config = job_config(job, bindings);
        if (!config || map_get(&taken, bindings_key(bindings)))
            continue;
        map_put(&taken, bindings_key(bindings), configs);
        memcpy(configs + count++ * width, config, width * sizeof *config);
    }
    job->def.is_list = true;
    job->def.configs = configs;
    job->def.nconfigs = count;
    if (!nfeeders)
        job->skipped = "the stage before has no winner";
    else if (!job->stage->baseline)
        job->named_baseline = job_config(job, &feeders->problem->baseline);
}
