#include "core/run/course.h"

#include "core/run/limits.h"

#include <math.h>

static bool add_candidate(struct job *job, struct course *course,
                          const struct value *config, bool is_proposed,
                          struct error *err)
{
    struct candidate *candidate = &course->candidates[course->ncandidates++];

    if (job->failed_baselines.count) {
        struct bindings bindings = job_bindings(job, config);
        const struct candidate *failed =
            map_get(&job->failed_baselines, bindings_key(&bindings));

        if (failed) {
            *candidate = *failed;
            return true;
        }
    }
    /* The planner saw every known candidate, and reported errors then. One that
     * a search finds later must not end the run. */
    if (!candidate_look(job, config, candidate, err)) {
        if (!is_proposed)
            return false;
        candidate->verdict = (struct verdict){
            STATUS_NOT_MEASURED, arena_strdup(job->arena, err->text)};
    }
    course->pending += candidate_is_pending(candidate);
    return true;
}

static bool look_at_list(struct job *job, struct course *course,
                         struct error *err)
{
    const struct search_settings *search = &job->stage->search;
    struct points points;

    if (search->strategy == STRATEGY_RANDOM
            ? !space_shuffled(job->arena, &job->space, search->seed,
                              job->budget, &points, err)
            : !space_first(job->arena, &job->space, job->budget, &points, err))
        return false;
    for (size_t i = 0; i < points.count; i++) {
        const uint32_t *point = points.indices + i * job->space.naxes;

        if (!add_candidate(job, course, job_config_at(job, point), false, err))
            return false;
    }
    PUSH(job->arena, course->rounds, course->nrounds) =
        (struct round){0, points.count};
    course->all_proposed = true;
    return true;
}

/* No limit enters it, so raising one extends the same path. */
static struct key first_round_key(struct job *job,
                                  const struct candidate *baseline)
{
    const struct search_settings *search = &job->stage->search;
    struct hasher hasher = hasher_start(job->arena, "round 1");

    hash_key(&hasher, "space", space_key(&job->space));
    hash_key(&hasher, "baseline", baseline->key);
    hash_int(&hasher, "epoch", baseline->timing.epoch);
    hash_text(&hasher, "strategy", strategy_name(search->strategy));
    hash_int(&hasher, "seed", (int64_t)search->seed);
    hash_int(&hasher, "batch", (int64_t)search->batch);
    if (search->on_gpu)
        hash_int(&hasher, "on_gpu", true);
    hash_int(&hasher, "population", (int64_t)search->population);
    hash_int(&hasher, "elite", (int64_t)search->elite);
    hash_double(&hasher, "mutation", search->mutation);
    hash_int(&hasher, "cold", search->cold);
    for (size_t i = 0; i < search->nfirst; i++) {
        struct bindings first =
            job_bindings(job, search->first + i * job->def.nparameters);

        hash_key(&hasher, "first", bindings_key(&first));
    }
    return hasher_key(&hasher);
}

static void set_next_round(struct job *job, struct course *course,
                           struct key key)
{
    struct hasher hasher = hasher_start(job->arena, "time out 1");

    hash_key(&hasher, "round", key);
    hash_double(&hasher, "time_limit", job->stage->search.time_limit_s);
    course->next_round = key;
    course->time_out = hasher_key(&hasher);
}

static void add_round(struct job *job, struct course *course,
                      const struct round_record *record, double *costs)
{
    struct hasher hasher = hasher_start(job->arena, "round 1");
    struct round round = {course->ncandidates, 0};
    struct error err;

    hash_key(&hasher, "before", course->next_round);
    for (size_t i = 0; i < record->nconfigs; i++) {
        const struct value *config = job_config(job, &record->configs[i]);
        size_t at = course->ncandidates;

        if (!config || at == job->budget)
            break;
        add_candidate(job, course, config, true, &err);
        costs[at] = course->candidates[at].cost;
        hash_key(&hasher, "config", bindings_key(&record->configs[i]));
        hash_double(&hasher, "cost", costs[at]);
        round.count++;
    }
    PUSH(job->arena, course->rounds, course->nrounds) = round;
    course->spent_s = record->spent_s;
    set_next_round(job, course, hasher_key(&hasher));
}

static void look_at_rounds(struct job *job, struct course *course)
{
    const struct search_settings *search = &job->stage->search;
    double *costs = NEW(job->arena, double, job->budget);
    struct round_record record;

    set_next_round(job, course,
                   first_round_key(job, &course->baseline.candidate));
    while (course->ncandidates < job->budget &&
           !search_is_out_of_patience(search, costs, course->ncandidates)) {
        if (!round_find(job->log, job->arena, course->time_out, &record) &&
            !round_find(job->log, job->arena, course->next_round, &record))
            return;
        if (!record.nconfigs)
            break;
        add_round(job, course, &record, costs);
    }
    course->all_proposed = true;
}

/* With no baseline, the ones that were tried for it are all there is. */
static bool look_at_failures(struct job *job, struct course *course,
                             struct error *err)
{
    const struct points *order = &course->baseline.order;

    for (size_t i = 0; i < order->count && i < job->budget; i++) {
        const struct value *config =
            job_config_at(job, order->indices + i * job->space.naxes);

        job_set_anchor(job, config);
        if (!add_candidate(job, course, config, false, err))
            return false;
    }
    course->all_proposed = true;
    return true;
}

/* Those before a default baseline failed when they were tried for it. Some have
 * no record but that one, and must not be run again. */
static bool recall_failures(struct job *job, struct course *course,
                            struct error *err)
{
    const struct baseline_search *search = &course->baseline;

    for (size_t i = 0; i < search->next; i++) {
        const struct value *config =
            job_config_at(job, search->order.indices + i * job->space.naxes);
        struct bindings bindings = job_bindings(job, config);
        struct candidate *failed = NEW(job->arena, struct candidate, 1);

        job_set_anchor(job, config);
        if (!candidate_look(job, config, failed, err))
            return false;
        map_put(&job->failed_baselines, bindings_key(&bindings), failed);
    }
    job_set_anchor(job, search->candidate.config);
    return true;
}

bool course_look(struct job *job, struct course *course, struct error *err)
{
    *course = (struct course){0};
    job->failed_baselines = (struct map){.arena = job->arena};
    log_expect(job->log, job->budget);
    if (job->track->candidates.compiles)
        log_expect(store_log(job->run->store, job->track->candidates.key),
                   job->budget);
    if (!baseline_look(job, &course->baseline, err))
        return false;
    course->candidates = NEW(job->arena, struct candidate, job->budget);
    if (course->baseline.exhausted)
        return look_at_failures(job, course, err);
    if (!recall_failures(job, course, err))
        return false;
    if (!search_has_rounds(&job->stage->search) || job->stage->compile_only) {
        if (!look_at_list(job, course, err))
            return false;
    } else if (course_has_baseline(course)) {
        look_at_rounds(job, course);
    }
    if (course->all_proposed && course_has_baseline(course))
        course_look_at_race(job, course);
    return true;
}

bool course_has_baseline(const struct course *course)
{
    return !course->baseline.failure &&
           course->baseline.candidate.verdict.status == STATUS_OK;
}

bool course_is_over(const struct job *job, const struct course *course)
{
    if (course->baseline.failure)
        return true;
    return course->all_proposed && !course->pending &&
           (course->raced || job->stage->compile_only);
}
