/* The propose edge: fills one round's slots, from the store if it has the
 * round, else by asking the search. */
#include "core/base/clock.h"
#include "runtime/edge.h"
#include "runtime/history.h"

/* What the search had taken when this run began, plus this run's share. */
static double seconds_spent(const struct job *job, const struct course *course)
{
    const struct note *notes;
    size_t count = notes_read(job, &notes);

    for (size_t i = 0; i < count; i++)
        if (notes[i].kind == NOTE_SEARCH)
            return notes[i].value + (clock_ms() - notes[i].at_ms) / 1e3;
    note_add(job, (struct note){.kind = NOTE_SEARCH, .value = course->spent_s});
    return course->spent_s;
}

static struct observations observe(struct job *job, const struct course *course)
{
    size_t count = 0, width = job->space.naxes;
    uint32_t *indices = NEW(job->arena, uint32_t, course->ncandidates * width);
    double *costs = NEW(job->arena, double, course->ncandidates);

    for (size_t i = 0; i < course->ncandidates; i++)
        if (space_point(&job->space, course->candidates[i].config,
                        indices + count * width))
            costs[count++] = course->candidates[i].cost;
    return (struct observations){{indices, count}, costs};
}

static bool ask_search(struct job *job, const struct course *course,
                       struct round_record *record, struct error *err)
{
    struct search search = {.space = &job->space,
                            .settings = &job->stage->search,
                            .seen = observe(job, course)};
    struct observations *priors = NULL;
    struct points batch;

    if (search.settings->strategy == STRATEGY_MODEL && !search.settings->cold)
        search.npriors = history_priors(job, course, &priors);
    search.priors = priors;
    if (!cores_enter(err))
        return false;

    bool ok = search_propose(job->arena, &search, &batch, err);
    cores_leave();
    for (size_t i = 0; ok && i < batch.count; i++)
        PUSH(job->arena, record->configs, record->nconfigs) = job_bindings(
            job, job_config_at(job, batch.indices + i * job->space.naxes));
    return ok;
}

static bool add_round(struct job *job, const struct course *course,
                      double spent_s, struct error *err)
{
    struct store *store = job->run->store;
    double limit_s = job->stage->search.time_limit_s;
    struct round_record record = {.spent_s = spent_s}, stored;

    if (limit_s > 0 && spent_s >= limit_s)
        return round_add(job->log, course->time_out, &record, err);
    if (!store_lock(store, course->next_round, err))
        return false;

    bool ok = round_find(job->log, job->arena, course->next_round, &stored) ||
              (ask_search(job, course, &record, err) &&
               round_add(job->log, course->next_round, &record, err));
    store_unlock(store, course->next_round);
    return ok;
}

static bool fill_slots(struct job *job, const struct course *course,
                       size_t round, struct error *err)
{
    const struct round *batch = &course->rounds[round];
    const struct value **configs = NULL;
    size_t count = 0;

    for (size_t i = batch->first; i < batch->first + batch->count; i++)
        if (candidate_is_pending(&course->candidates[i]))
            PUSH(job->arena, configs, count) = course->candidates[i].config;
    return !count || batch_write(job, (int)round, configs, count, err);
}

static bool propose(struct job *job, size_t round, struct error *err)
{
    struct course course;

    if (!course_look(job, &course, err))
        return false;

    double spent_s = seconds_spent(job, &course);
    if (course.nrounds == round && !course.all_proposed &&
        course_has_baseline(&course) &&
        (!add_round(job, &course, spent_s, err) ||
         !course_look(job, &course, err)))
        return false;
    if (round < course.nrounds)
        return fill_slots(job, &course, round, err);
    edge_halt(job);
    return true;
}

bool propose_main(struct arena *arena, const char *const *argv,
                  struct error *err)
{
    enum {
        JOB,
        ROUND,
        NUMBERS
    };
    size_t at[NUMBERS];
    struct job *job;

    if (!edge_numbers(argv, NUMBERS, at, err))
        return false;
    if (edge_is_halted(arena, at[JOB]))
        return true;
    if (!(job = edge_job(arena, at[JOB], true, err)))
        return false;
    if (!job->skipped && !propose(job, at[ROUND], err)) {
        edge_trouble(job, NULL, err);
        edge_halt(job);
    }
    return true;
}
