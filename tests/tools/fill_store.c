/* usage: fill_store BUILD_FOLDER
 *
 * Gives each candidate that lacks them the records of a finished run, so that
 * bench/scale.py need not compile for hours. They are copies of the baseline's
 * real ones, but for an artifact of their own and a longer time. */
#include "backends/backends.h"
#include "core/run/gather.h"

static bool fill_candidate(struct job *job, const struct candidate *baseline,
                           const struct candidate *candidate, struct error *err)
{
    struct log *compiles =
        store_log(job->run->store, job->track->candidates.key);
    struct compile_record compile = baseline->binary.record;
    struct timing_record timing = baseline->timing;

    compile.artifact = key_of(&candidate->binary.recipe, sizeof(struct key));
    if (!candidate->binary.known)
        return compile_add(compiles, candidate->binary.recipe, 0, &compile,
                           err);
    timing.time_ms *= 10 + (double)(candidate->key.low % 1000) / 100;
    return !candidate_is_pending(candidate) ||
           timing_add(job->log, candidate->key, (struct demand){0}, &timing,
                      err);
}

/* A timing's key follows from its compile, so this takes two passes. */
static bool fill_job(struct job *job, struct error *err)
{
    struct course course;

    for (int pass = 0; pass < 2; pass++) {
        if (!course_look(job, &course, err))
            return false;
        if (!course_has_baseline(&course))
            return error_input(err, "time the baseline first");
        for (size_t i = 0; i < course.ncandidates; i++)
            if (!fill_candidate(job, &course.baseline.candidate,
                                &course.candidates[i], err))
                return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct error err = {0};
    struct run *run = NEW(&arena, struct run, 1);
    struct job *job = NEW(&arena, struct job, 1);
    bool ok = run_open(&arena, argc > 1 ? argv[1] : ".", backends, run, &err) &&
              job_load(run, 0, &arena, job, &err) && fill_job(job, &err);

    arena_free(&arena);
    return ok ? 0 : error_report("fill_store", &err);
}
