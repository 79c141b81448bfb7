#include "gen/plan.h"

#include "core/run/gather.h"
#include "core/run/seal.h"
#include "core/run/trail.h"
#include "gen/graph.h"
#include "gen/manifest.h"

#include <math.h>
#include <stdio.h>

/* Candidates of one problem in one run. */
enum {
    BUDGET_LIMIT = SPACE_MAX_LISTED
};

/* What makes a whole stage bad input, though one problem may be so. */
struct stage_check {
    size_t jobs, misfits, empty;
    struct error misfit, emptiness;
};

static void note_problem(const struct job *job, struct error *err)
{
    if (*job_describe(job))
        error_note(err, "for %s", job_describe(job));
}

static bool check_job(struct job *job, struct stage_check *check,
                      struct error *err)
{
    struct origin origin = job->stage->baseline_origin;

    check->jobs++;
    /* The spec's baseline was chosen for the spec's problems. */
    if (job->misfit && !job->run->options.problems && !check->misfits++)
        (void)error_at(&check->misfit, origin.source, origin.offset,
                       "the baseline is not valid in this space (%s)",
                       job->misfit);
    if (!job->budget && !check->empty++)
        space_explain_empty(&job->space, &check->emptiness);
    if (job->budget <= BUDGET_LIMIT)
        return true;
    return error_input(err,
                       "%zu candidates are more than the %d that one problem "
                       "may try: set a --budget, or narrow the space",
                       job->budget, BUDGET_LIMIT);
}

static bool check_stage(const struct stage_check *check, struct error *err)
{
    if (check->jobs && check->empty == check->jobs)
        *err = check->emptiness;
    else if (check->jobs && check->misfits == check->jobs)
        *err = check->misfit;
    else
        return true;
    return false;
}

/* Lets new timings stop early against the stored ones. */
static void note_best(struct job *job, const struct course *course)
{
    double best = NAN;

    for (size_t i = 0; i < course->ncandidates; i++)
        best = fmin(best, course->candidates[i].cost);
    if (!isnan(best))
        note_add(job, (struct note){.kind = NOTE_BEST, .value = best});
}

static bool plan_job(struct graph *graph, struct job *job,
                     const struct results *earlier, struct stage_check *check,
                     struct error *err)
{
    struct course course;

    if (job->skipped)
        return true;
    if (!earlier)
        return graph_add_job(graph, job, NULL, err);
    if (!job_list(job, earlier, err))
        return false;
    if (job->skipped)
        return true;
    if (!check_job(job, check, err))
        return false;
    if (!job->budget && !job->named_baseline)
        return true;
    if (!course_look(job, &course, err))
        return false;
    if (course_is_over(job, &course))
        return true;
    note_best(job, &course);
    return graph_add_job(graph, job, &course, err);
}

/* A later stage's own baseline that fits none of its problems is found before
 * any time is spent. One that it inherits gives way, with a warning. */
static bool check_own_baseline(struct run *run, size_t index, struct error *err)
{
    const struct stage *stage = run->spec.stages[index];
    struct origin origin = stage->baseline_origin;
    struct arena arena = {0};
    bool ok = true,
         fits = !origin.source ||
                origin.offset == run->spec.stages[0]->baseline_origin.offset;

    for (size_t i = 0; i < run->njobs && ok && !fits; i++) {
        if (run->tracks[run->jobs[i].track].stage != index)
            continue;

        struct job *job = NEW(&arena, struct job, 1);
        job_open(run, i, &arena, job);
        ok = job_fit_baseline(job, stage->baseline, err);
        fits = !job->misfit;
        if (ok && !fits)
            (void)error_at(err, origin.source, origin.offset,
                           "the baseline is not valid: it breaks %s",
                           job->misfit);
    }
    arena_free(&arena);
    return ok && fits;
}

/* `earlier` is NULL if the stages before have work left. */
static bool plan_stage(struct graph *graph, size_t stage,
                       const struct results *earlier, struct error *err)
{
    struct run *run = graph->run;
    struct stage_check *check = NEW(run->arena, struct stage_check, 1);
    bool ok = true;

    for (size_t i = 0; i < run->njobs && ok; i++) {
        if (run->tracks[run->jobs[i].track].stage != stage)
            continue;

        struct arena arena = {0};
        struct job job;
        job_open(run, i, &arena, &job);
        ok = plan_job(graph, &job, earlier, check, err);
        if (!ok)
            note_problem(&job, err);
        arena_free(&arena);
    }
    return ok && (stage > 0 ? check_own_baseline(run, stage, err)
                            : check_stage(check, err));
}

static bool plan_stages(struct run *run, struct graph *graph, struct error *err)
{
    struct results earlier;
    struct gathering gathering = gathering_start(run, run->arena, &earlier);
    size_t nstages = seal_says_done(run) ? 0 : run->spec.nstages;
    bool known = true;

    graph_start(graph, run);
    for (size_t stage = 0; stage < nstages; stage++) {
        if ((known && !gather_stages(&gathering, stage, err)) ||
            !plan_stage(graph, stage, known ? &earlier : NULL, err))
            return false;
        if (graph_end_stage(graph, stage))
            known = false;
    }
    graph_end(graph);
    return true;
}

static bool plan_anew(struct run *run, const char *loaded, struct error *err)
{
    const char *state = path_join(run->arena, run->folder, RUN_STATE);
    struct graph graph;

    if (!folder_make_empty(state, err) || !plan_stages(run, &graph, err) ||
        !request_save(&run->request, run->folder, err) ||
        !manifest_write(run->arena, run->folder, text_bytes(&graph.text),
                        run->spec.compile_jobs, loaded, err) ||
        !run_save(run, err))
        return false;
    if (!loaded)
        seal_write(run, manifest_graph_name(text_bytes(&graph.text)).text);
    return true;
}

bool plan_write(struct run *run, const char *loaded, struct error *err)
{
    if (!run_find_devices(run, err) || !run_identify(run, err))
        return false;
    if (!loaded)
        return plan_anew(run, NULL, err);
    trail_enter(run);
    if (!seal_break(run, loaded) && !plan_anew(run, loaded, err))
        return false;
    trail_keep(run);
    return true;
}

static bool count_job(struct job *job, struct stage_check *check,
                      struct error *err)
{
    struct space *space = &job->space;

    if (!job_shape(job, &(struct results){0}, err))
        return false;
    if (!job->skipped &&
        !space_count(job->arena, &job->def, &job->env, space, err))
        return false;
    printf("%.0f raw, %.0f valid%s\n", space->raw, space->valid,
           space->exact || job->skipped ? "" : " (estimated)");
    job->budget = space->valid > 0;
    return job->skipped || check_job(job, check, err);
}

static bool count_jobs(struct run *run, struct error *err)
{
    struct stage_check *check = NEW(run->arena, struct stage_check, 1);
    bool ok = true;

    for (size_t i = 0; i < run->njobs && ok; i++) {
        if (run->jobs[i].track != 0)
            continue;

        struct arena arena = {0};
        struct job job;
        job_open(run, i, &arena, &job);
        ok = count_job(&job, check, err);
        if (!ok)
            note_problem(&job, err);
        arena_free(&arena);
    }
    return ok && check_stage(check, err);
}

static bool asks_device(const struct stage *stage, const struct expr *expr)
{
    for (int slot = SLOT_CORES; expr && slot <= SLOT_MAX_SHARED; slot++)
        if (expr_uses(expr, stage->names, slot))
            return true;
    return false;
}

static bool space_needs_device(const struct stage *stage)
{
    const struct space_def *def = &stage->space;

    for (size_t i = 0; i < def->nparameters; i++)
        if (asks_device(stage, def->parameters[i].values))
            return true;
    for (size_t i = 0; i < def->nconstraints; i++)
        if (asks_device(stage, def->constraints[i].expr))
            return true;
    return stage->code.backend->shape_space != NULL;
}

bool plan_count(struct run *run, struct error *err)
{
    if (!run->spec.nstages)
        return true;
    run->spec.nstages = 1;
    if (!space_needs_device(run->spec.stages[0]))
        run_assume_device(run);
    else if (!run_find_devices(run, err))
        return false;
    return count_jobs(run, err);
}
