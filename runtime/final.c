/* The race edge: makes the entrants ready, holds the race, and stores it. */
#include "runtime/compile.h"
#include "runtime/history.h"
#include "runtime/race/race.h"
#include "runtime/screen.h"

enum {
    TRIES = 4
};

/* An artifact that was lost may come out differently when it is built again,
 * and then needs a timing of its own: so the field may change. */
static bool make_ready(struct job *job, const struct course *course,
                       bool *changed, struct error *err)
{
    const struct candidate *baseline = &course->baseline.candidate;
    struct candidate now;

    if (!baseline_ensure(job, baseline->config, &now, err))
        return false;
    *changed = !key_equal(now.key, baseline->key);
    for (size_t i = 0; i < course->nentrants; i++) {
        const struct value *config = course->entrants[i]->config;

        if (!binary_ensure(job, &job->track->candidates, config, true,
                           &now.binary, err))
            return false;
        if (key_equal(now.binary.record.artifact,
                      course->entrants[i]->binary.record.artifact))
            continue;
        *changed = true;
        if (!screen(job, baseline, &config, 1, err))
            return false;
    }
    return true;
}

static bool has_devices_to_itself(const struct job *job)
{
    const struct run *run = job->run;

    for (size_t i = 0; i < run->njobs; i++)
        if (i != job->index &&
            run->tracks[run->jobs[i].track].kind == job->track->kind)
            return false;
    return true;
}

static bool hold_race(struct bench *bench, void *context, struct error *err)
{
    const struct course *course = context;
    struct job *job = bench->job;
    double limit_s = job->stage->run_timeout_s;
    struct baseline_track *tracks = NULL;
    struct race_record record;

    if (has_devices_to_itself(job))
        pool_keep_only(&bench->lease);
    if (!store_lock(job->run->store, course->race_key, err))
        return false;

    bool ok =
        race_find(job->log, job->arena, course->race_key, limit_s, &record);
    if (!ok && race_run(bench, course, &record, err)) {
        size_t ntracks = notes_tracks(job, &tracks);

        record.drift = tracks_drift(tracks, ntracks);
        ok = inputs_held_still(job, bench->since_s, err) &&
             race_add(job->log, course->race_key, limit_s, &record, err);
    }
    store_unlock(job->run->store, course->race_key);
    return ok;
}

static bool race_job(struct job *job, struct error *err)
{
    struct course course;
    bool changed = true;

    for (int i = 0; i < TRIES && changed; i++) {
        if (!course_look(job, &course, err))
            return false;
        if (course.raced || !course.all_proposed ||
            !course_has_baseline(&course))
            return true;
        if (!make_ready(job, &course, &changed, err))
            return false;
    }
    if (changed)
        return error_job(err, "the finalists' artifacts keep changing");
    if (!with_bench(job, ANY_DEVICE, hold_race, &course, err))
        return false;
    history_add(job, &course);
    return true;
}

bool race_main(struct arena *arena, const char *const *argv, struct error *err)
{
    const cJSON *baseline;
    struct job *job;
    size_t index;

    if (!edge_numbers(argv, 1, &index, err))
        return false;
    if (!batch_read(arena, ".", index, BASELINE_ROUND, 0, &baseline))
        return true;
    if (!(job = edge_job(arena, index, true, err)))
        return false;
    if (!job->skipped && !race_job(job, err))
        edge_trouble(job, NULL, err);
    return true;
}
