/* "The top N go on": a later stage's space, from the stage before. */
#include "core/run/job.h"

#include <string.h>

struct feeder {
    const struct problem_result *problem;
    const struct value **configs; /* those that may go on, best first */
    size_t count;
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
    bool same_device = strcmp(problem->device, job_device_name(job)) == 0;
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
            if (matches(job, before, i, match))
                PUSH(job->arena, *feeders, count) =
                    (struct feeder){.problem = &before->problems[i]};
        }
    }
    return count;
}

static struct key config_key(const struct job *job, const struct value *config)
{
    struct bindings bindings = job_bindings(job, config);

    return bindings_key(&bindings);
}

static bool is_same(const struct job *job, const struct value *a,
                    const struct value *b)
{
    return a && b && key_equal(config_key(job, a), config_key(job, b));
}

/* One that does not fit this stage's problem leaves its place to the next. */
static bool offer(struct job *job, struct feeder *feeder,
                  const struct value *config, struct error *err)
{
    struct space_def rules = job->def;
    const char *misfit = NULL;

    if (!config || (feeder->count && is_same(job, config, *feeder->configs)))
        return true;
    rules.is_list = false;
    if (!space_def_check(&rules, &job->env, config, true, &misfit, err))
        return false;
    if (!misfit)
        PUSH(job->arena, feeder->configs, feeder->count) = config;
    return true;
}

static bool fill_feeder(struct job *job, struct feeder *feeder,
                        struct error *err)
{
    const struct problem_result *problem = feeder->problem;
    const struct value *winner = job_config(job, &problem->best.config);
    size_t *ranking;
    size_t count = results_rank(job->arena, problem, SIZE_MAX, &ranking);

    /* A baseline can win from outside the space, and is then in no ranking. */
    if (!is_same(job, winner, job->named_baseline) &&
        !offer(job, feeder, winner, err))
        return false;
    for (size_t i = 0; i < count && feeder->count < job->stage->top; i++)
        if (!offer(job, feeder,
                   job_config(job, &problem->candidates[ranking[i]].config),
                   err))
            return false;
    return true;
}

/* Every feeder's winner, then every runner-up, and so on. */
static void take_turns(struct job *job, const struct feeder *feeders,
                       size_t nfeeders)
{
    size_t width = job->def.nparameters, top = job->stage->top, count = 0;
    struct value *configs = NEW(job->arena, struct value, top * width);
    struct map taken = {.arena = job->arena};

    for (size_t i = 0; i < top * nfeeders && count < top; i++) {
        const struct feeder *feeder = &feeders[i % nfeeders];
        if (i / nfeeders >= feeder->count)
            continue;

        const struct value *config = feeder->configs[i / nfeeders];
        if (map_get(&taken, config_key(job, config)))
            continue;
        map_put(&taken, config_key(job, config), configs);
        memcpy(configs + count++ * width, config, width * sizeof *config);
    }
    job->def.is_list = true;
    job->def.configs = configs;
    job->def.nconfigs = count;
}

bool job_promote(struct job *job, const struct results *earlier,
                 struct error *err)
{
    struct feeder *feeders = NULL;
    size_t nfeeders = find_feeders(job, results_last(earlier), &feeders);

    if (!nfeeders) {
        job->skipped = "the stage before has no winner";
        return true;
    }

    const struct value *inherited =
        job_config(job, &feeders->problem->baseline);
    if (!job->stage->baseline && inherited &&
        !job_fit_baseline(job, inherited, err))
        return false;
    for (size_t i = 0; i < nfeeders; i++)
        if (!fill_feeder(job, &feeders[i], err))
            return false;
    take_turns(job, feeders, nfeeders);
    /* An empty space can then name the constraint that is to blame. */
    if (!job->def.nconfigs) {
        job->def.configs = job_config(job, &feeders->problem->best.config);
        job->def.nconfigs = job->def.configs != NULL;
    }
    return true;
}
