/* One job's entry in the results, from its course. */
#include "core/run/gather.h"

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
        .device = job_device_name(job),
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

bool gather_job(struct gathering *gathering, struct job *job,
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
