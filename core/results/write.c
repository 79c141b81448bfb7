#include "core/results.h"

#include <math.h>

/* One line for each candidate. */
enum {
    PRETTY_DEPTH = 4
};

static void add_figure(struct json_writer *json, const char *name,
                       double figure)
{
    if (isfinite(figure))
        json_figure(json, name, figure);
}

static void add_time(struct json_writer *json, double ms, bool is_rate)
{
    add_figure(json, "time_ms", ms);
    if (is_rate)
        add_figure(json, "rate", 1e3 / ms);
}

static void add_candidate(struct json_writer *json,
                          const struct candidate_result *candidate,
                          bool is_rate)
{
    json_object(json, NULL);
    bindings_to_json(json, "config", &candidate->config);
    json_string(json, "status", status_name(candidate->verdict.status));
    if (candidate->verdict.status == STATUS_OK) {
        add_time(json, candidate->time_ms, is_rate);
        add_figure(json, "objective", candidate->objective);
        add_figure(json, "noise", candidate->noise);
        json_int(json, "samples", (int64_t)candidate->samples);
    } else {
        const char *detail = candidate->verdict.detail;

        json_string(json, "detail", detail ? detail : "");
    }
    if (candidate->resources.count)
        bindings_to_json(json, "resources", &candidate->resources);
    json_end_object(json);
}

static void add_finalist(struct json_writer *json,
                         const struct finalist *finalist, bool is_rate)
{
    bindings_to_json(json, "config", &finalist->config);
    add_time(json, finalist->time_ms, is_rate);
    add_figure(json, "speedup", finalist->speedup);
    if (isfinite(finalist->low) && isfinite(finalist->high)) {
        int depth = json->pretty_depth;

        json_array(json, "interval");
        json->pretty_depth = 1;
        json_figure(json, NULL, finalist->low);
        json_figure(json, NULL, finalist->high);
        json_end_array(json);
        json->pretty_depth = depth;
    }
}

static void add_baseline(struct json_writer *json,
                         const struct problem_result *problem, bool is_rate)
{
    json_object(json, "baseline");
    bindings_to_json(json, "config", &problem->baseline);
    add_time(json, problem->baseline_ms, is_rate);
    if (!key_is_zero(problem->baseline_key))
        json_key(json, "key", problem->baseline_key);
    add_figure(json, "drift", problem->drift);
    json_array(json, "checks");
    for (size_t i = 0; i < problem->ntracks; i++) {
        const struct baseline_track *track = &problem->tracks[i];

        json_object(json, NULL);
        json_string(json, "device", track->device);
        json_array(json, "times_ms");
        for (size_t j = 0; j < track->count; j++)
            json_figure(json, NULL, track->times_ms[j]);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void add_race(struct json_writer *json,
                     const struct problem_result *problem, bool is_rate)
{
    json_object(json, "best");
    add_finalist(json, &problem->best, is_rate);
    add_figure(json, "gflops", problem->flops / problem->best.time_ms / 1e6);
    json_bool(json, "is_baseline", problem->best_is_baseline);
    json_bool(json, "raced", problem->raced);
    json_end_object(json);
    json_array(json, "finalists");
    for (size_t i = 0; i < problem->nfinalists; i++) {
        json_object(json, NULL);
        add_finalist(json, &problem->finalists[i], is_rate);
        json_bool(json, "tied", problem->finalists[i].tied);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_extremes(struct json_writer *json,
                         const struct problem_result *problem)
{
    const struct candidate_result *fastest, *slowest;

    if (results_extremes(problem, &fastest, &slowest)) {
        add_figure(json, "fastest_ms", fastest->time_ms);
        add_figure(json, "slowest_ms", slowest->time_ms);
    }
}

static void add_setting(struct json_writer *json,
                        const struct problem_result *problem)
{
    bindings_to_json(json, "problem", &problem->problem);
    json_string(json, "device", problem->device);
    json_object(json, "device_info");
    json_string(json, "target", problem->target ? problem->target : "");
    json_int(json, "cores", problem->cores);
    json_int(json, "max_threads", problem->max_threads);
    json_int(json, "max_shared", problem->max_shared);
    json_end_object(json);
    json_object(json, "space");
    json_number(json, "raw", problem->raw);
    json_number(json, "valid", problem->valid);
    if (problem->valid_is_estimate)
        json_bool(json, "estimated", true);
    json_int(json, "planned", (int64_t)problem->planned);
    json_end_object(json);
    if (isfinite(problem->flops))
        json_number(json, "flops", problem->flops);
}

static void add_problem(struct json_writer *json,
                        const struct problem_result *problem, bool is_rate)
{
    json_object(json, NULL);
    add_setting(json, problem);
    if (problem->skipped)
        json_string(json, "skipped", problem->skipped);
    if (problem->error)
        json_string(json, "error", problem->error);
    if (problem->has_baseline)
        add_baseline(json, problem, is_rate);
    if (problem->has_best)
        add_race(json, problem, is_rate);
    add_extremes(json, problem);
    json_array(json, "candidates");
    for (size_t i = 0; i < problem->ncandidates; i++)
        add_candidate(json, &problem->candidates[i], is_rate);
    json_end_array(json);
    json_end_object(json);
}

static void add_stage(struct json_writer *json,
                      const struct stage_result *stage)
{
    if (stage->name)
        json_string(json, "stage", stage->name);
    if (stage->is_rate)
        json_bool(json, "is_rate", true);
    if (stage->definition)
        json_raw(json, "definition", stage->definition);
    json_array(json, "problems");
    for (size_t i = 0; i < stage->nproblems; i++)
        add_problem(json, &stage->problems[i], stage->is_rate);
    json_end_array(json);
}

static void add_earlier_stages(struct json_writer *json,
                               const struct results *results)
{
    json->pretty_depth += 2;
    json_array(json, "earlier_stages");
    for (size_t i = 0; i + 1 < results->nstages; i++) {
        json_object(json, NULL);
        add_stage(json, &results->stages[i]);
        json_end_object(json);
    }
    json_end_array(json);
    json->pretty_depth -= 2;
}

void results_print(struct text *out, const struct results *results)
{
    struct json_writer json = {.out = out, .pretty_depth = PRETTY_DEPTH};
    const struct work *work = &results->work;

    json_object(&json, NULL);
    json_int(&json, "format", RESULTS_FORMAT);
    json_string(&json, "name", results->name);
    json_string(&json, "backend", results->backend);
    json_bool(&json, "complete", results->complete);
    add_stage(&json, results_last(results));
    if (results->nstages > 1)
        add_earlier_stages(&json, results);
    json_object(&json, "work");
    json_int(&json, "compiled", (int64_t)work->compiled);
    json_int(&json, "timed", (int64_t)work->timed);
    json_end_object(&json);
    json_object(&json, "reused");
    json_int(&json, "compiled", (int64_t)work->compiles_reused);
    json_int(&json, "timed", (int64_t)work->timings_reused);
    json_end_object(&json);
    json_strings(&json, "warnings", &results->warnings);
    json_end_object(&json);
    text_char(out, '\n');
}
