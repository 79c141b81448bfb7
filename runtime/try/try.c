/* Compiles, checks and times the one candidate, and says how it fared. */
#include "runtime/try/try.h"

#include "runtime/compile.h"
#include "runtime/heat.h"
#include "runtime/screen.h"

#include <math.h>
#include <stdio.h>

enum {
    HEATS = 5,
    ENOUGH_MS = 1000
};

struct attempt {
    struct job *job;
    struct baseline_search baseline;
    const struct value *config;
    struct binary binary;
    struct verdict verdict;
    double time_ms, speedup;
    struct strings warnings;
};

static void warn(struct attempt *it, const char *what, const char *why)
{
    strings_add(it->job->arena, &it->warnings,
                arena_printf(it->job->arena, "%s: %s", what, why));
}

/* A broken baseline or reference is just what one may want to look into. */
static bool check_output(struct bench *bench, struct attempt *it,
                         struct runner *runner, struct error *err)
{
    struct order order = order_for(it->job, OP_CHECK);
    const struct expectation *expectation;
    struct answer answer;

    order.entries = &runner->entry;
    order.nentries = 1;
    if (!expectation_ensure(bench, it->config, err) ||
        !expectation_look(it->job, it->config, &expectation, err))
        return false;
    if (expectation && expectation->record.verdict.status != STATUS_OK)
        warn(it, "the output is not checked, as the reference fails",
             expectation->record.verdict.detail);
    else if (!order_reference(it->job, it->config, &order, err))
        return false;
    if (!bench_ask(bench, &order, &answer, err))
        return false;
    runner->verdict = answer.verdict;
    runner->entry.usual_ms = answer.ntimes ? answer.times_ms[0] : NAN;
    return true;
}

static bool measure(struct bench *bench, void *context, struct error *err)
{
    struct attempt *it = context;
    struct job *job = it->job;
    struct candidate candidate;
    struct runner own, other, *runner = &own;
    struct runner *baseline = it->baseline.failure ? NULL : &other;

    if (!candidate_look(job, it->config, &candidate, err) ||
        !runner_start(job, &candidate, runner, err) ||
        (baseline &&
         !runner_start(job, &it->baseline.candidate, baseline, err)) ||
        !check_output(bench, it, runner, err))
        return false;
    while (own.verdict.status == STATUS_OK && own.nheats < HEATS &&
           own.spent_ms + (baseline ? other.spent_ms : 0) < ENOUGH_MS)
        if (!heat_run(bench, baseline, &runner, 1,
                      (struct heat_plan){-1, -1, FOR_RACE}, err))
            return false;
    it->verdict = own.verdict;
    if (own.verdict.status != STATUS_OK)
        return true;
    it->time_ms = runner_ms(job, runner);
    it->speedup = baseline ? exp(-runner_ratio(job, runner)) : NAN;
    return true;
}

static bool attempt_run(struct attempt *it, const struct try_request *request,
                        struct error *err)
{
    struct job *job = it->job;
    struct candidate *baseline = &it->baseline.candidate;
    const char *why;

    if (!baseline_settle(job, &it->baseline, err) ||
        (!it->baseline.failure &&
         !baseline_ensure(job, baseline->config, baseline, err)))
        return false;
    it->config = try_pick_config(job, request, baseline->config);
    if (!space_def_check(&job->def, &job->env, it->config, false, &why, err))
        return false;
    if (why)
        warn(it, "this configuration is outside the space", why);
    if (!binaries_ensure(job, it->config, err) ||
        !binary_look(job, &job->track->candidates, it->config, NULL,
                     &it->binary, err))
        return false;
    it->verdict = it->binary.record.verdict;
    return it->verdict.status != STATUS_OK || job->stage->compile_only ||
           with_bench(job, 0, measure, it, err);
}

static void add_json(struct text *out, const struct attempt *it)
{
    const struct job *job = it->job;
    struct json_writer json = {.out = out, .pretty_depth = 1};
    struct bindings config = job_bindings(job, it->config);

    json_object(&json, NULL);
    bindings_to_json(&json, "problem", job->problem);
    json_string(&json, "device", job->kind->devices->name);
    bindings_to_json(&json, "config", &config);
    json_string(&json, "status", status_name(it->verdict.status));
    if (it->verdict.status != STATUS_OK)
        json_string(&json, "detail", it->verdict.detail);
    if (isfinite(it->time_ms))
        json_figure(&json, "time_ms", it->time_ms);
    if (isfinite(it->speedup))
        json_figure(&json, "speedup", it->speedup);
    if (it->binary.record.resources.count)
        bindings_to_json(&json, "resources", &it->binary.record.resources);
    json_strings(&json, "warnings", &it->warnings);
    json_end_object(&json);
    text_char(out, '\n');
}

static void add_lines(struct text *out, const char *label, const char *lines)
{
    if (!lines || !*lines)
        return;
    text_add(out, label);
    text_printable(out, lines, true);
    if (!ends_with(text_string(out), "\n"))
        text_char(out, '\n');
}

static void add_figures(struct text *out, const struct attempt *it)
{
    text_add(out, "ok");
    if (isnan(it->time_ms)) {
        text_add(out, ": compiled");
    } else {
        text_add(out, ": ");
        text_time_or_rate(out, it->time_ms, it->job->stage->is_rate);
    }
    if (isfinite(it->speedup))
        text_printf(out, ", about %.2fx the baseline's speed", it->speedup);
    text_char(out, '\n');
}

static void add_prose(struct text *out, const struct attempt *it)
{
    const struct job *job = it->job;
    struct bindings config = job_bindings(job, it->config);

    text_add(out, bindings_describe(job->arena, &config));
    if (job->problem->count)
        text_printf(out, " for %s",
                    bindings_describe(job->arena, job->problem));
    add_lines(out, " on ", job->kind->devices->name);
    add_lines(out, "", it->binary.record.log);
    add_lines(out, "",
              bindings_describe(job->arena, &it->binary.record.resources));
    for (size_t i = 0; i < it->warnings.count; i++)
        add_lines(out, "warning: ", it->warnings.items[i]);
    if (it->verdict.status == STATUS_OK) {
        add_figures(out, it);
    } else {
        text_add(out, status_name(it->verdict.status));
        add_lines(out, ": ", it->verdict.detail);
    }
}

static bool attempt_print(const struct attempt *it, bool json,
                          struct error *err)
{
    struct text out = {.arena = it->job->arena};

    (json ? add_json : add_prose)(&out, it);
    return file_output(NULL, text_bytes(&out), err);
}

/* With no tool, this shows what a kernel prints, which a worker swallows. */
static bool launch_in_view(const struct attempt *it,
                           const struct try_request *request, struct error *err)
{
    const struct strings *tool = &request->operands.rest;
    struct job *job = it->job;
    enum status status = it->verdict.status;
    struct process_result end;

    if (it->binary.record.verdict.status != STATUS_OK ||
        job->stage->compile_only)
        return true;
    if (!tool->count &&
        (request->json || job->kind->devices->is_remote ||
         job->kind->backend->driver->run ||
         (status != STATUS_OK && status != STATUS_WRONG_RESULT)))
        return true;
    if (!try_launch(job, it->config, tool, &end, err))
        return false;
    return !tool->count || process_succeeded(&end) ||
           error_job(err, "'%s' %s", tool->items[0],
                     process_describe(job->arena, &end));
}

bool try_main(struct arena *arena, const char *const *argv, struct error *err)
{
    struct try_request request = {0};
    const struct flag flags[] = {
        {"-B", .text = &request.build_folder},
        {"--spec", .text = &request.spec},
        {"--stage", .text = &request.stage},
        {"--devices", .text = &request.devices},
        {"--cache", .text = &request.cache},
        {"--json", .on = &request.json},
        {0},
    };
    struct run *run = NEW(arena, struct run, 1);
    struct attempt it = {
        .job = NEW(arena, struct job, 1), .time_ms = NAN, .speedup = NAN};

    if (!flags_parse(arena, argv, flags, &request.operands, err) ||
        !try_open_run(arena, &request, run, err) ||
        !try_pick_job(run, &request, it.job, err))
        return false;
    if (request.operands.rest.count && it.job->kind->devices->is_remote)
        return error_input(err, "a tool needs a device of this machine");

    struct pool pool = edge_pool(run, it.job->kind);
    bool ok = attempt_run(&it, &request, err);
    pool_shut_down(&pool);
    return ok && attempt_print(&it, request.json, err) &&
           launch_in_view(&it, &request, err) &&
           (it.verdict.status == STATUS_OK ||
            error_job(err, "the candidate failed"));
}
