#include "core/run/gather.h"

#include "core/run/trail.h"

static bool gather_stage(struct gathering *gathering, size_t index,
                         struct error *err)
{
    struct run *run = gathering->run;
    struct arena *arena = gathering->arena;
    struct results *results = gathering->results;
    const struct stage *stage = run->spec.stages[index];
    struct stage_result result = {.name = stage->name,
                                  .definition = stage->definition,
                                  .is_rate = stage->is_rate};

    for (size_t i = 0; i < run->njobs; i++) {
        if (run->tracks[run->jobs[i].track].stage != index)
            continue;

        struct job *job = NEW(arena, struct job, 1);
        job_open(run, i, arena, job);
        if (index > 0 && !gathering->earlier_are_over)
            job->skipped = JOB_WAITS;
        else if (!job_list(job, results, err))
            return false;
        if (!gather_job(gathering, job,
                        &PUSH(arena, result.problems, result.nproblems), err))
            return false;
        arena_free(&job->scratch);
    }
    for (size_t i = 0; i < result.nproblems && !stage->compile_only; i++) {
        const struct problem_result *problem = &result.problems[i];

        if (!problem->raced && !problem->skipped && !problem->error)
            gathering->earlier_are_over = false;
    }
    PUSH(arena, results->stages, results->nstages) = result;
    return true;
}

static void warn_of_missing_stores(const struct run *run, struct arena *arena,
                                   struct strings *warnings)
{
    const struct strings *roots = &run->store->roots;

    for (size_t i = 1; i < roots->count; i++)
        if (!file_exists(roots->items[i]))
            strings_add(
                arena, warnings,
                arena_printf(
                    arena, "the shared cache '%s' is missing or holds no store",
                    path_folder(arena, roots->items[i])));
}

struct gathering gathering_start(struct run *run, struct arena *arena,
                                 struct results *results)
{
    struct gathering gathering = {.run = run,
                                  .arena = arena,
                                  .results = results,
                                  .counted = {.arena = arena},
                                  .earlier_are_over = true};

    *results = (struct results){.name = run->spec.name,
                                .backend = run->spec.backend->name,
                                .complete = true};
    events_read(run, arena, &gathering.events);
    strings_add_all(arena, &results->warnings, &run->spec.warnings);
    strings_add_all(arena, &results->warnings, &gathering.events.warnings);
    warn_of_missing_stores(run, arena, &results->warnings);
    return gathering;
}

bool gather_stages(struct gathering *gathering, size_t end, struct error *err)
{
    while (gathering->results->nstages < end)
        if (!gather_stage(gathering, gathering->results->nstages, err))
            return false;
    return true;
}

bool gather_rest(struct gathering *gathering, struct error *err)
{
    struct results *results = gathering->results;

    if (!gather_stages(gathering, gathering->run->spec.nstages, err))
        return false;
    if (!results->nstages)
        PUSH(gathering->arena, results->stages, results->nstages) =
            (struct stage_result){0};
    return true;
}

bool run_gather(struct run *run, struct arena *arena, struct results *results,
                struct error *err)
{
    struct gathering gathering = gathering_start(run, arena, results);

    return gather_rest(&gathering, err);
}

bool job_load(struct run *run, size_t index, struct arena *arena,
              struct job *job, struct error *err)
{
    struct results *earlier = NEW(arena, struct results, 1);

    job_open(run, index, arena, job);
    if (job->track->stage > 0) {
        struct gathering gathering = gathering_start(run, arena, earlier);

        if (!gather_stages(&gathering, job->track->stage, err))
            return false;
        if (!gathering.earlier_are_over) {
            job->skipped = JOB_WAITS;
            return true;
        }
    }
    return job_list(job, earlier, err);
}

bool results_of_folder(struct arena *arena, const char *folder,
                       const struct backend *const *backends,
                       struct results *results, struct error *err)
{
    const char *path = path_join(arena, folder, "results.json");
    const char *state = path_join(arena, folder, RUN_STATE);
    struct run *run = NEW(arena, struct run, 1);

    if (file_exists(path) &&
        (!file_exists(state) ||
         file_exists(path_join(arena, state, FINISHED_FILE))))
        return results_read(arena, path, results, err);
    return run_open_settled(arena, folder, backends, run, err) &&
           run_gather(run, arena, results, err);
}
