#include "core/run/gather.h"

#include "core/run/trail.h"

#include <math.h>

static void count_step(struct gathering *gathering, struct key key,
                       size_t *done, size_t *reused)
{
    if (key_is_zero(key) || map_get(&gathering->counted, key))
        return;
    map_put(&gathering->counted, key, gathering);
    ++*(map_get(&gathering->events.by_key, key) ? done : reused);
}

static void count_work(struct gathering *gathering, struct job *job,
                       const struct candidate *candidate)
{
    struct work *work = &gathering->results->work;
    struct key run = candidate->timed ? candidate->key : (struct key){0};
    enum status compiled = candidate->binary.record.verdict.status;

    if (candidate->binary.known)
        count_step(gathering, candidate->binary.recipe, &work->compiled,
                   &work->compiles_reused);
    /* One that failed as its own reference has no measurement key. */
    if (!candidate->timed && compiled == STATUS_OK &&
        candidate->verdict.status != STATUS_NOT_MEASURED)
        run = failed_run_key(job, candidate->config);
    count_step(gathering, run, &work->timed, &work->timings_reused);
}

static const char *trouble_of(const struct gathering *gathering,
                              const struct job *job, const struct value *config)
{
    return map_get(&gathering->events.by_key, trouble_key(job, config));
}

/* A candidate can pass the screen and still fail in the race. */
static struct verdict final_verdict(const struct course *course,
                                    const struct candidate *candidate)
{
    for (size_t i = 0; course->raced && i < course->race.nentries; i++) {
        const struct race_entry *entry = &course->race.entries[i];

        if (entry->verdict.status != STATUS_OK &&
            key_equal(entry->key, candidate->key))
            return entry->verdict;
    }
    return candidate->verdict;
}

static struct candidate_result
describe_candidate(struct gathering *gathering, struct job *job,
                   const struct course *course,
                   const struct candidate *candidate)
{
    struct candidate_result result = {
        .config = job_bindings(job, candidate->config),
        .verdict = final_verdict(course, candidate),
        .time_ms = NAN,
        .objective = NAN,
        .noise = NAN,
        .resources = candidate->binary.record.resources,
    };

    if (candidate_is_pending(candidate)) {
        const char *why = trouble_of(gathering, job, candidate->config);

        result.verdict.detail = why                        ? why
                                : course->baseline.failure ? "no baseline"
                                                           : "not run yet";
    } else if (result.verdict.status == STATUS_OK) {
        result.time_ms = candidate->time_ms;
        result.objective = job->stage->objective ? candidate->cost : NAN;
        result.noise = candidate->timing.noise;
        result.samples = candidate->timing.nsamples;
    }
    return result;
}

static const struct candidate *find_entrant(const struct course *course,
                                            struct key key)
{
    for (size_t i = 0; i < course->nentrants; i++)
        if (key_equal(course->entrants[i]->key, key))
            return course->entrants[i];
    return NULL;
}

static void describe_race(struct job *job, const struct course *course,
                          struct problem_result *result)
{
    const struct race_record *race = &course->race;

    for (size_t i = 0; i < race->nentries; i++) {
        const struct race_entry *entry = &race->entries[i];
        const struct candidate *entrant = find_entrant(course, entry->key);

        if (entrant && entry->verdict.status == STATUS_OK)
            PUSH(job->arena, result->finalists, result->nfinalists) =
                (struct finalist){job_bindings(job, entrant->config),
                                  entry->time_ms,
                                  entry->speedup,
                                  entry->low,
                                  entry->high,
                                  entry->tied};
    }
    result->raced = true;
    result->baseline_ms = race->baseline_ms;
    result->best_is_baseline = !race->beaten || !result->nfinalists;
    result->best = result->best_is_baseline
                       ? (struct finalist){result->baseline,
                                           race->baseline_ms,
                                           1,
                                           1,
                                           1,
                                           false}
                       : result->finalists[0];
    if (!result->ntracks)
        result->drift = race->drift;
}

static void describe_leader(struct job *job, const struct course *course,
                            struct problem_result *result)
{
    const struct candidate *baseline = &course->baseline.candidate;
    const struct candidate *leader = baseline;

    for (size_t i = 0; i < course->ncandidates; i++)
        if (course->candidates[i].cost < leader->cost)
            leader = &course->candidates[i];
    result->baseline_ms = baseline->time_ms;
    result->best_is_baseline = leader == baseline;
    result->best = (struct finalist){
        .config = job_bindings(job, leader->config),
        .time_ms = leader->time_ms,
        .speedup = baseline->time_ms / leader->time_ms,
        .low = NAN,
        .high = NAN,
    };
}

static void describe_outcome(struct gathering *gathering, struct job *job,
                             const struct course *course,
                             struct problem_result *result)
{
    const struct baseline_search *search = &course->baseline;

    result->has_baseline = !search->exhausted;
    result->baseline = job_bindings(job, search->candidate.config);
    result->baseline_key = search->candidate.key;
    result->ntracks = notes_tracks(job, &result->tracks);
    result->drift = tracks_drift(result->tracks, result->ntracks);
    result->has_best = course_has_baseline(course);
    if (course->raced)
        describe_race(job, course, result);
    else if (result->has_best)
        describe_leader(job, course, result);
    if (search->failure)
        result->error = search->failure;
    else if (!course->raced)
        result->error = trouble_of(gathering, job, NULL);
}

static double count_flops(struct job *job, const struct value *config)
{
    struct subject subject =
        job_subject(job, &job->track->candidates, config, job->arena);
    struct error ignored;
    double flops;

    if (!job->stage->flops ||
        !expr_number(job->stage->flops, subject.env, &flops, &ignored))
        return NAN;
    return flops;
}

static struct problem_result describe_job(const struct job *job)
{
    const struct device_info *device = job->kind->devices;

    return (struct problem_result){
        .problem = *job->problem,
        .device = device->name,
        .target = device->target,
        .cores = device->cores,
        .max_threads = device->max_threads,
        .max_shared = device->max_shared,
        .raw = job->space.raw,
        .valid = job->space.valid,
        .valid_is_estimate = !job->skipped && !job->space.exact,
        .flops = NAN,
        .skipped = job->skipped,
        .baseline_ms = NAN,
        .drift = NAN,
        .planned = job->budget,
    };
}

static bool gather_job(struct gathering *gathering, struct job *job,
                       struct problem_result *result, struct error *err)
{
    struct course course;

    *result = describe_job(job);
    if (job->skipped)
        return true;
    if (!job->budget && !job->named_baseline) {
        space_explain_empty(&job->space, err);
        result->error = arena_strdup(job->arena, err->text);
        return true;
    }
    if (!course_look(job, &course, err))
        return false;
    result->ncandidates = course.ncandidates;
    result->candidates =
        NEW(job->arena, struct candidate_result, course.ncandidates);
    for (size_t i = 0; i < course.ncandidates; i++) {
        result->candidates[i] =
            describe_candidate(gathering, job, &course, &course.candidates[i]);
        count_work(gathering, job, &course.candidates[i]);
    }
    if (course.all_proposed)
        result->planned = course.ncandidates;
    describe_outcome(gathering, job, &course, result);
    if (result->has_best)
        result->flops = count_flops(job, result->best.config.values);
    add_job_warnings(gathering, job, &course, result);
    gathering->results->complete &= course_is_over(job, &course);
    if (gathering->visit)
        gathering->visit(gathering->context, job, &course);
    return true;
}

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
    const struct strings *lists[] = {&run->spec.warnings,
                                     &gathering.events.warnings};

    *results = (struct results){.name = run->spec.name,
                                .backend = run->spec.backend->name,
                                .complete = true};
    events_read(run, arena, &gathering.events);
    for (size_t i = 0; i < COUNT(lists); i++)
        for (size_t j = 0; j < lists[i]->count; j++)
            strings_add(arena, &results->warnings, lists[i]->items[j]);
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
