#include "core/summary.h"

#include "core/cause.h"

#include <math.h>
#include <string.h>

enum {
    PROBLEMS_IN_FULL = 4, /* with more, each gets one line */
    WARNINGS_SHOWN = 10,
    LOG_SHOWN = 2000,
};

static void add_config(struct text *out, const struct bindings *config)
{
    text_add(out, bindings_describe(out->arena, config));
}

static void add_verdict(struct text *out, const struct stage_result *stage,
                        const struct problem_result *problem)
{
    const struct finalist *best = &problem->best;

    text_time_or_rate(out, best->time_ms, stage->is_rate);
    if (isfinite(problem->flops))
        text_printf(out, ", %.4g GFLOP/s",
                    problem->flops / best->time_ms / 1e6);
    if (!problem->raced)
        text_add(out, ", leading the screen; not raced yet");
    else if (problem->best_is_baseline)
        text_add(out, "; no candidate beats the baseline");
    else
        text_printf(out,
                    ", speed-up %.3fx over the baseline (99%% interval %.3f to "
                    "%.3f)",
                    best->speedup, best->low, best->high);
}

static void add_ties(struct text *out, const struct problem_result *problem)
{
    for (size_t i = !problem->best_is_baseline; i < problem->nfinalists; i++) {
        if (!problem->finalists[i].tied)
            continue;
        text_add(out, "  tied      ");
        add_config(out, &problem->finalists[i].config);
        text_char(out, '\n');
    }
}

static void add_timed(struct text *out, const struct stage_result *stage,
                      const char *label, const struct bindings *config,
                      double ms)
{
    text_printf(out, "  %-9s ", label);
    add_config(out, config);
    text_add(out, ": ");
    text_time_or_rate(out, ms, stage->is_rate);
    text_char(out, '\n');
}

static void add_tally(struct text *out, const struct problem_result *problems,
                      size_t count)
{
    size_t counts[STATUS_COUNT] = {0};

    for (size_t p = 0; p < count; p++)
        for (size_t i = 0; i < problems[p].ncandidates; i++)
            counts[problems[p].candidates[i].verdict.status]++;
    text_printf(out, "%zu ok", counts[STATUS_OK]);
    for (int status = STATUS_OK + 1; status < STATUS_COUNT; status++)
        if (counts[status])
            text_printf(out, ", %zu %s", counts[status],
                        status_name((enum status)status));
    text_char(out, '\n');
}

const struct candidate_result *
summary_commonest_failure(struct arena *arena,
                          const struct problem_result *problem, size_t *count)
{
    const struct candidate_result *commonest = NULL;
    struct map counts = {.arena = arena};

    *count = 0;
    for (size_t i = 0; i < problem->ncandidates; i++) {
        const struct verdict *verdict = &problem->candidates[i].verdict;
        if (verdict->status == STATUS_OK || !verdict->detail)
            continue;

        struct key cause =
            cause_key(verdict->status, cause_of_failure(arena, *verdict));
        size_t *seen = map_get(&counts, cause);
        if (!seen)
            map_put(&counts, cause, seen = NEW(arena, size_t, 1));
        if (++*seen > *count) {
            *count = *seen;
            commonest = &problem->candidates[i];
        }
    }
    return commonest;
}

static void add_log(struct text *out, const char *log)
{
    text_printable(out, arena_copy(out->arena, log, strnlen(log, LOG_SHOWN)),
                   true);
    if (!ends_with(text_string(out), "\n"))
        text_char(out, '\n');
}

static void add_error(struct text *out, const struct problem_result *problem)
{
    size_t count;
    const struct candidate_result *failure =
        summary_commonest_failure(out->arena, problem, &count);

    text_add(out, "  error     ");
    add_log(out, problem->error);
    if (!failure || problem->has_baseline)
        return;
    text_printf(out, "  commonest cause, in %zu of %zu (such as ", count,
                problem->ncandidates);
    add_config(out, &failure->config);
    text_printf(out, "): %s: ", status_name(failure->verdict.status));
    add_log(out, failure->verdict.detail);
}

/* One problem's lines, each indented. */
static void print_problem(struct text *out, const struct stage_result *stage,
                          const struct problem_result *problem)
{
    const struct candidate_result *fastest, *slowest;

    if (problem->has_best) {
        text_add(out, "  winner    ");
        add_config(out, &problem->best.config);
        text_add(out, "\n            ");
        add_verdict(out, stage, problem);
        text_char(out, '\n');
        add_ties(out, problem);
        add_timed(out, stage, "baseline", &problem->baseline,
                  problem->baseline_ms);
    }
    if (results_extremes(problem, &fastest, &slowest)) {
        add_timed(out, stage, "fastest", &fastest->config, fastest->time_ms);
        add_timed(out, stage, "slowest", &slowest->config, slowest->time_ms);
    }
    text_printf(out, "  tried     %zu of %s%.0f valid: ", problem->ncandidates,
                problem->valid_is_estimate ? "about " : "", problem->valid);
    add_tally(out, problem, 1);
    if (problem->error)
        add_error(out, problem);
}

static bool is_only_baseline(const struct problem_result *problem)
{
    return problem->raced && problem->ncandidates == 1 &&
           key_equal(bindings_key(&problem->candidates->config),
                     bindings_key(&problem->baseline));
}

static void add_problem(struct text *out, const struct results *results,
                        const struct stage_result *stage,
                        const struct problem_result *problem)
{
    text_printable(out, results->name ? results->name : "", false);
    if (results->nstages > 1 && stage->name) {
        text_char(out, '/');
        text_printable(out, stage->name, false);
    }
    text_add(out, problem->problem.count ? " " : "");
    add_config(out, &problem->problem);
    text_add(out, " on ");
    text_printable(out, problem->device, false);
    if (problem->skipped) {
        text_add(out, ": skipped: ");
        add_log(out, problem->skipped);
    } else if (stage != results_last(results) && is_only_baseline(problem)) {
        text_add(out, ": ");
        text_time_or_rate(out, problem->baseline_ms, stage->is_rate);
        text_char(out, '\n');
    } else if (stage->nproblems > PROBLEMS_IN_FULL && problem->raced) {
        text_add(out, "\n  winner ");
        add_config(out, &problem->best.config);
        text_add(out, ": ");
        add_verdict(out, stage, problem);
        text_char(out, '\n');
    } else {
        text_char(out, '\n');
        print_problem(out, stage, problem);
    }
}

void summary_print(struct text *out, const struct results *results)
{
    const struct strings *warnings = &results->warnings;
    const struct work *work = &results->work;

    for (size_t s = 0; s < results->nstages; s++) {
        const struct stage_result *stage = &results->stages[s];

        for (size_t i = 0; i < stage->nproblems; i++)
            add_problem(out, results, stage, &stage->problems[i]);
        if (stage->nproblems > PROBLEMS_IN_FULL) {
            text_add(out, "in all: ");
            add_tally(out, stage->problems, stage->nproblems);
        }
    }
    text_printf(out,
                "work: %zu compiled, %zu timed; reused: %zu compiles, %zu "
                "timings\n",
                work->compiled, work->timed, work->compiles_reused,
                work->timings_reused);
    for (size_t i = 0; i < warnings->count && i < WARNINGS_SHOWN; i++) {
        text_add(out, "warning: ");
        add_log(out, warnings->items[i]);
    }
    if (warnings->count > WARNINGS_SHOWN)
        text_printf(out, "%zu more warnings are in results.json\n",
                    warnings->count - WARNINGS_SHOWN);
}
