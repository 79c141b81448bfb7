/* The report as JSON, for scripts and for the HTML page. docs/reports.md
 * describes the fields. */
#include "report/view/views.h"

#include <math.h>
#include <string.h>

enum {
    REPORT_FORMAT = 1,
    MAX_LOG_BYTES = 4000,
    MAX_LOGS = 200
};

struct writer {
    struct json_writer json;
    struct arena *arena;
    bool for_page;
};

/* The page gets text too, since its numbers have only 53 bits. */
static void add_config(struct writer *w, const struct bindings *config)
{
    bindings_to_json(&w->json, "config", config);
    if (w->for_page)
        json_string(&w->json, "label", bindings_describe(w->arena, config));
}

static void add_entrant(struct writer *w, const char *name,
                        const struct finalist *finalist)
{
    struct json_writer *json = &w->json;

    json_object(json, name);
    add_config(w, &finalist->config);
    json_figure(json, "time_ms", finalist->time_ms);
    json_figure(json, "speedup", finalist->speedup);
    if (isfinite(finalist->low) && isfinite(finalist->high)) {
        json_interval(json, "interval", finalist->low, finalist->high);
    }
    if (!name)
        json_bool(json, "tied", finalist->tied);
    json_end_object(json);
}

static void add_baseline(struct writer *w, const struct problem_result *problem)
{
    struct json_writer *json = &w->json;

    json_object(json, "baseline");
    add_config(w, &problem->baseline);
    json_figure(json, "time_ms", problem->baseline_ms);
    json_figure(json, "drift", problem->drift);
    json_array(json, "checks");
    for (size_t i = 0; i < problem->ntracks; i++) {
        json_object(json, NULL);
        json_string(json, "device", problem->tracks[i].device);
        json_array(json, "times_ms");
        for (size_t k = 0; k < problem->tracks[i].count; k++)
            json_figure(json, NULL, problem->tracks[i].times_ms[k]);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void add_race(struct writer *w, const struct problem_result *problem)
{
    json_string(&w->json, "outcome", outcome_name(problem));
    if (problem->skipped || problem->error)
        json_string(&w->json, "why",
                    problem->skipped ? problem->skipped : problem->error);
    if (problem->has_baseline)
        add_baseline(w, problem);
    if (!problem->has_best)
        return;
    add_entrant(w, "best", &problem->best);
    json_figure(&w->json, "gflops",
                problem->flops / problem->best.time_ms / 1e6);
    json_array(&w->json, "finalists");
    for (size_t i = 0; i < problem->nfinalists; i++)
        add_entrant(w, NULL, &problem->finalists[i]);
    json_end_array(&w->json);
}

static void add_costs(struct json_writer *json, const struct analysis *a)
{
    static const char *const names[] = {"best", "lower_quartile", "median",
                                        "upper_quartile", "worst"};

    json_string(json, "cost", a->has_objective ? "objective" : "time_ms");
    json_bool(json, "is_rate", a->stage->is_rate);
    json_object(json, "spread");
    for (size_t i = 0; i < COUNT(names) && a->nworking; i++)
        json_figure(json, names[i], cost_quantile(a, (double)i / 4));
    json_end_object(json);
    json_array(json, "best_so_far");
    for (size_t i = 0; i < a->nimprovements; i++) {
        json_object(json, NULL);
        json_int(json, "tries", (int64_t)a->improvements[i].tries);
        json_figure(json, "cost", a->improvements[i].cost);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_factor(struct writer *w, const struct factor *factor,
                       size_t ncandidates)
{
    struct json_writer *json = &w->json;

    json_object(json, NULL);
    json_string(json, "name", factor->name);
    json_figure(json, "importance", factor->importance);
    json_array(json, "values");
    for (size_t i = 0; i < factor->nsettings; i++) {
        const struct setting *setting = &factor->settings[i];

        json_object(json, NULL);
        value_to_json(json, "value", setting->value);
        if (w->for_page)
            json_string(json, "label", setting->label);
        json_int(json, "ok", (int64_t)setting->working);
        json_int(json, "failed", (int64_t)setting->failed);
        json_figure(json, "best", setting->best);
        json_figure(json, "median", setting->median);
        json_end_object(json);
    }
    json_end_array(json);
    if (w->for_page) {
        json_array(json, "column");
        for (size_t i = 0; i < ncandidates; i++)
            json_int(json, NULL, factor->setting_of[i]);
        json_end_array(json);
    }
    json_end_object(json);
}

static void add_cause(struct writer *w, const struct analysis *a, size_t index)
{
    const struct cause *cause = &a->causes[index];
    const struct candidate_result *example =
        &a->problem->candidates[cause->example];
    const char *log = example->verdict.detail;

    json_object(&w->json, NULL);
    json_string(&w->json, "status", status_name(cause->status));
    json_string(&w->json, "cause", cause->text);
    json_int(&w->json, "count", (int64_t)cause->count);
    json_string(&w->json, "all_have", cause->shared);
    add_config(w, &example->config);
    if (log && index < MAX_LOGS)
        json_string(&w->json, "detail",
                    arena_copy(w->arena, log, strnlen(log, MAX_LOG_BYTES)));
    json_end_object(&w->json);
}

/* Column by column, which is a fifth of the size. */
static void add_candidates(struct json_writer *json, const struct analysis *a)
{
    json_array(json, "costs");
    for (size_t i = 0; i < a->problem->ncandidates; i++)
        json_figure(json, NULL, cost_at(a, i));
    json_end_array(json);
    json_array(json, "causes");
    for (size_t i = 0; i < a->problem->ncandidates; i++)
        json_int(json, NULL,
                 a->problem->candidates[i].verdict.status == STATUS_OK
                     ? -1
                     : (int64_t)a->cause_of[i]);
    json_end_array(json);
}

static void add_sizes(struct json_writer *json, const struct analysis *a)
{
    json_object(json, "space");
    json_number(json, "raw", a->problem->raw);
    json_number(json, "valid", a->problem->valid);
    json_bool(json, "estimated", a->problem->valid_is_estimate);
    json_end_object(json);
    json_object(json, "counts");
    for (enum status status = 0; status < STATUS_COUNT; status++)
        json_int(json, status_name(status), (int64_t)a->counts[status]);
    json_end_object(json);
}

static void add_problem(struct writer *w, const struct analysis *a)
{
    struct json_writer *json = &w->json;

    json_object(json, NULL);
    json_string(json, "title", a->title);
    json_string(json, "stage", a->stage->name);
    bindings_to_json(json, "problem", &a->problem->problem);
    json_string(json, "device", a->problem->device);
    add_sizes(json, a);
    add_race(w, a->problem);
    add_costs(json, a);
    json_array(json, "parameters");
    for (size_t i = 0; i < a->nfactors; i++)
        add_factor(w, &a->factors[i], a->problem->ncandidates);
    json_end_array(json);
    json_array(json, "failures");
    for (size_t i = 0; i < a->ncauses; i++)
        add_cause(w, a, i);
    json_end_array(json);
    if (w->for_page)
        add_candidates(json, a);
    json_end_object(json);
}

static void add_matrix(struct writer *w, const struct matrix *matrix,
                       const struct overview *overview)
{
    struct json_writer *json = &w->json;

    json_object(json, NULL);
    json_int(json, "first_problem", matrix->rows - overview->analyses);
    json_array(json, "configs");
    for (size_t i = 0; i < matrix->ncolumns; i++) {
        json_object(json, NULL);
        add_config(w, matrix->columns[i].config);
        json_string(json, "role", matrix->columns[i].role);
        json_array(json, "shares");
        for (size_t row = 0; row < matrix->nrows; row++)
            json_figure(json, NULL, matrix->columns[i].shares[row]);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void report_json(struct text *out, const struct overview *overview,
                 bool for_page)
{
    const struct results *results = overview->results;
    struct writer w = {
        {.out = out, .pretty_depth = for_page ? 0 : 3}, out->arena, for_page};
    struct json_writer *json = &w.json;

    json_object(json, NULL);
    json_int(json, "format", REPORT_FORMAT);
    json_string(json, "name", results->name);
    json_string(json, "backend", results->backend);
    json_bool(json, "complete", results->complete);
    json_object(json, "work");
    json_int(json, "compiled", (int64_t)results->work.compiled);
    json_int(json, "timed", (int64_t)results->work.timed);
    json_end_object(json);
    json_strings(json, "warnings", &results->warnings);
    json_array(json, "problems");
    for (size_t i = 0; i < overview->nanalyses; i++)
        add_problem(&w, &overview->analyses[i]);
    json_end_array(json);
    json_array(json, "matrices");
    for (size_t i = 0; i < overview->nmatrices; i++)
        add_matrix(&w, &overview->matrices[i], overview);
    json_end_array(json);
    json_end_object(json);
    text_char(out, '\n');
}
