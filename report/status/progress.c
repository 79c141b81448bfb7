#include "report/status/progress.h"

#include "backends/backends.h"
#include "core/base/clock.h"
#include "core/run/gather.h"
#include "core/run/turns.h"
#include "report/operands.h"

#include <math.h>

/* The steps that are left in the stages under way. */
struct backlog {
    struct map recipes;
    size_t compiles, timings;
    double limit_s; /* the sum of their searches' time limits */
};

void counts_add(struct counts *counts, const struct problem_result *problem)
{
    counts->planned += problem->planned;
    for (size_t i = 0; i < problem->ncandidates; i++) {
        enum status status = problem->candidates[i].verdict.status;

        counts->by_status[status]++;
        counts->done += status != STATUS_NOT_MEASURED;
        counts->failed += status != STATUS_NOT_MEASURED && status != STATUS_OK;
    }
}

static void add_backlog(void *context, struct job *job,
                        const struct course *course)
{
    struct backlog *backlog = context;
    double limit_s = job->stage->search.time_limit_s;
    size_t open = course->all_proposed ? 0 : job->budget - course->ncandidates;

    if (course_is_over(job, course))
        return;
    backlog->limit_s +=
        limit_s > 0 ? fmax(limit_s - course->spent_s, 0) : INFINITY;
    backlog->compiles += job->track->candidates.compiles ? open : 0;
    backlog->timings += job->stage->compile_only ? 0 : open + course->pending;
    for (size_t i = 0; i < course->ncandidates; i++)
        if (!course->candidates[i].binary.known)
            map_put(&backlog->recipes, course->candidates[i].binary.recipe,
                    backlog);
}

/* Timings go at the pace of the devices so far. The time in which those were
 * idle went to compiles, or, if there are none, to the edges around timings. */
static double estimate_left_s(const struct progress *progress,
                              const struct backlog *backlog)
{
    const struct work *work = &progress->results.work;
    double compiles = (double)(backlog->compiles + backlog->recipes.count);
    double timings = (double)backlog->timings, busy_s = 0, in_use = 0;

    for (size_t i = 0; i < progress->ndevices; i++) {
        busy_s += progress->devices[i].busy_s;
        in_use += progress->devices[i].busy_s > 0;
    }
    if ((timings > 0 && !work->timed) || (compiles > 0 && !work->compiled))
        return NAN;
    busy_s = work->compiled
                 ? fmin(busy_s / fmax(in_use, 1), progress->elapsed_s)
                 : progress->elapsed_s;

    double idle_s = progress->elapsed_s - busy_s;
    return fmin(timings * busy_s / fmax((double)work->timed, 1) +
                    compiles * idle_s / fmax((double)work->compiled, 1),
                backlog->limit_s);
}

static struct device_progress look_at_device(struct run *run, size_t kind,
                                             size_t index)
{
    const struct device_info *info = &run->kinds[kind].devices[index];
    struct turns turns = turns_read(run, kind, index);
    struct device_progress device = {
        .uri = info->uri,
        .name = info->name,
        .busy = turns.holder.pid != 0,
        .job = "",
        .stopped = turns_why_stopped(run, kind, index),
        .turns = turns.count,
        .busy_s = turns.busy_s,
    };

    if (device.busy) {
        struct job *job = NEW(run->arena, struct job, 1);

        job_open(run, turns.job, run->arena, job);
        device.job = job_describe(job);
        device.busy_s += fmax(clock_date_s() - turns.since_s, 0);
    }
    return device;
}

static bool find_results(struct run *run, struct progress *progress,
                         struct backlog *backlog, struct error *err)
{
    const char *path = results_in(run->arena, run->folder);

    if (progress->phase == RUN_FINISHED && file_exists(path))
        return results_read(run->arena, path, &progress->results, err);

    struct gathering gathering =
        gathering_start(run, run->arena, &progress->results);
    gathering.visit = add_backlog;
    gathering.context = backlog;
    return gather_rest(&gathering, err);
}

bool progress_look(struct arena *arena, const char *folder,
                   struct progress *progress, struct error *err)
{
    struct run *run = NEW(arena, struct run, 1);
    struct backlog backlog = {.recipes = {.arena = arena}};
    const struct results *results = &progress->results;

    *progress = (struct progress){.left_s = NAN};
    if (!run_open_settled(arena, folder, backends, run, err))
        return false;
    progress->phase = run_phase(run, &progress->elapsed_s);
    if (!find_results(run, progress, &backlog, err))
        return false;
    for (size_t s = 0; s < results->nstages; s++)
        for (size_t i = 0; i < results->stages[s].nproblems; i++)
            counts_add(&progress->counts, &results->stages[s].problems[i]);
    for (size_t k = 0; k < run->nkinds; k++)
        for (size_t i = 0; i < run->kinds[k].ndevices; i++)
            PUSH(arena, progress->devices, progress->ndevices) =
                look_at_device(run, k, i);
    if (progress->phase == RUN_RUNNING)
        progress->left_s = estimate_left_s(progress, &backlog);
    else if (progress->phase == RUN_FINISHED)
        progress->left_s = 0;
    return true;
}
