#include "core/base/document.h"
#include "core/base/file.h"
#include "core/results.h"

#include <math.h>

#define RESULTS_LIMIT ((size_t)1 << 30)

struct reader {
    struct arena *arena;
    struct document doc;
    struct error *err;
};

static bool read_bindings(struct reader *in, const cJSON *node, const char *key,
                          struct bindings *bindings)
{
    return bindings_from_json(in->arena, json_get(node, key), bindings) ||
           error_at_node(in->err, &in->doc, node,
                         "expected '%s', an object of values", key);
}

static bool read_candidate(struct reader *in, const cJSON *node,
                           struct candidate_result *candidate)
{
    const char *status = json_get_string(node, "status", "ok");

    *candidate = (struct candidate_result){
        .verdict.detail = json_get_string(node, "detail", NULL),
        .time_ms = json_get_number(node, "time_ms", NAN),
        .objective = json_get_number(node, "objective", NAN),
        .noise = json_get_number(node, "noise", NAN),
        .samples = json_get_count(node, "samples"),
    };
    if (!status_parse(status, &candidate->verdict.status))
        return error_at_node(in->err, &in->doc, node, "unknown status '%s'",
                             status);
    if (candidate->verdict.status != STATUS_OK) {
        candidate->time_ms = NAN;
        candidate->verdict.detail = json_get_string(node, "detail", status);
    } else if (!(candidate->time_ms > 0) || isinf(candidate->time_ms)) {
        return error_at_node(in->err, &in->doc, node,
                             "a candidate that is ok needs a 'time_ms' over 0");
    }
    bindings_from_json(in->arena, json_get(node, "resources"),
                       &candidate->resources);
    return read_bindings(in, node, "config", &candidate->config);
}

static bool read_finalist(struct reader *in, const cJSON *node,
                          struct finalist *finalist)
{
    const cJSON *interval = json_get(node, "interval");

    *finalist = (struct finalist){
        .time_ms = json_get_number(node, "time_ms", NAN),
        .speedup = json_get_number(node, "speedup", NAN),
        .low = cJSON_GetNumberValue(cJSON_GetArrayItem(interval, 0)),
        .high = cJSON_GetNumberValue(cJSON_GetArrayItem(interval, 1)),
        .tied = json_get_bool(node, "tied"),
    };
    return read_bindings(in, node, "config", &finalist->config);
}

static struct baseline_track read_track(struct arena *arena, const cJSON *node)
{
    const cJSON *list = json_get(node, "times_ms"), *item;
    double *times = NULL;
    size_t count = 0;

    cJSON_ArrayForEach (item, list)
        PUSH(arena, times, count) = cJSON_GetNumberValue(item);
    return (struct baseline_track){json_get_string(node, "device", ""), times,
                                   count};
}

static bool read_baseline(struct reader *in, const cJSON *node,
                          struct problem_result *problem)
{
    const cJSON *checks = json_get(node, "checks"), *item;

    problem->has_baseline = cJSON_IsObject(node);
    problem->baseline_ms = json_get_number(node, "time_ms", NAN);
    json_get_key(node, "key", &problem->baseline_key);
    problem->drift = json_get_number(node, "drift", NAN);
    cJSON_ArrayForEach (item, checks)
        PUSH(in->arena, problem->tracks, problem->ntracks) =
            read_track(in->arena, item);
    return !problem->has_baseline ||
           read_bindings(in, node, "config", &problem->baseline);
}

static bool read_race(struct reader *in, const cJSON *node,
                      struct problem_result *problem)
{
    const cJSON *best = json_get(node, "best");
    const cJSON *finalists = json_get(node, "finalists"), *item;

    if (!cJSON_IsObject(best))
        return true;
    if (!read_finalist(in, best, &problem->best))
        return false;
    problem->has_best = true;
    problem->raced = !cJSON_IsFalse(json_get(best, "raced"));
    problem->best_is_baseline =
        problem->has_baseline && key_equal(bindings_key(&problem->best.config),
                                           bindings_key(&problem->baseline));
    cJSON_ArrayForEach (item, finalists)
        if (!read_finalist(
                in, item,
                &PUSH(in->arena, problem->finalists, problem->nfinalists)))
            return false;
    return true;
}

static bool read_problem(struct reader *in, const cJSON *node,
                         struct problem_result *problem)
{
    const cJSON *space = json_get(node, "space");
    const cJSON *info = json_get(node, "device_info");
    const cJSON *candidates = json_get(node, "candidates"), *item;

    *problem = (struct problem_result){
        .device = json_get_string(node, "device", ""),
        .target = json_get_string(info, "target", ""),
        .cores = json_get_count(info, "cores"),
        .max_threads = json_get_count(info, "max_threads"),
        .max_shared = json_get_count(info, "max_shared"),
        .raw = json_get_number(space, "raw", NAN),
        .valid = json_get_number(space, "valid", NAN),
        .valid_is_estimate = json_get_bool(space, "estimated"),
        .planned = json_get_count(space, "planned"),
        .flops = json_get_number(node, "flops", NAN),
        .skipped = json_get_string(node, "skipped", NULL),
        .error = json_get_string(node, "error", NULL),
        .best = {.time_ms = NAN, .speedup = NAN, .low = NAN, .high = NAN},
        .candidates = NEW(in->arena, struct candidate_result,
                          cJSON_GetArraySize(candidates)),
    };
    cJSON_ArrayForEach (item, candidates)
        if (!read_candidate(in, item,
                            &problem->candidates[problem->ncandidates++]))
            return false;
    if (problem->planned < problem->ncandidates)
        problem->planned = problem->ncandidates;
    return read_bindings(in, node, "problem", &problem->problem) &&
           read_baseline(in, json_get(node, "baseline"), problem) &&
           read_race(in, node, problem);
}

static bool read_stage(struct reader *in, const cJSON *node,
                       struct results *results)
{
    const cJSON *problems = json_get(node, "problems"), *item;
    const cJSON *definition = json_get(node, "definition");
    struct stage_result *stage =
        &PUSH(in->arena, results->stages, results->nstages);

    stage->name = json_get_string(node, "stage", NULL);
    stage->is_rate = json_get_bool(node, "is_rate");
    if (cJSON_IsObject(definition)) {
        struct text text = {.arena = in->arena};

        json_node(&(struct json_writer){.out = &text}, NULL, definition);
        stage->definition = text.data;
    }
    if (!cJSON_IsArray(problems))
        return error_at_node(in->err, &in->doc, node,
                             "these are no results: 'problems' is missing");
    cJSON_ArrayForEach (item, problems)
        if (!read_problem(in, item,
                          &PUSH(in->arena, stage->problems, stage->nproblems)))
            return false;
    return true;
}

static struct work read_work(const cJSON *root)
{
    const cJSON *work = json_get(root, "work");
    const cJSON *reused = json_get(root, "reused");

    return (struct work){
        json_get_count(work, "compiled"), json_get_count(work, "timed"),
        json_get_count(reused, "compiled"), json_get_count(reused, "timed")};
}

bool results_parse(struct arena *arena, const char *name, struct bytes text,
                   struct results *results, struct error *err)
{
    struct reader in = {.arena = arena, .err = err};

    if (!document_parse(arena, name, text, &in.doc, err))
        return false;

    const cJSON *root = in.doc.root, *item;
    const cJSON *earlier = json_get(root, "earlier_stages");
    double format = json_get_number(root, "format", 0);
    if (format < 1)
        return error_at_node(err, &in.doc, root,
                             "these are no results: 'format' is missing");
    if (format > RESULTS_FORMAT)
        return error_at_node(err, &in.doc, json_get(root, "format"),
                             "results of format %g need a newer ctuner",
                             format);
    *results = (struct results){
        .name = json_get_string(root, "name", ""),
        .backend = json_get_string(root, "backend", ""),
        .complete = !cJSON_IsFalse(json_get(root, "complete")),
        .work = read_work(root),
        .warnings = json_get_strings(arena, root, "warnings"),
    };
    cJSON_ArrayForEach (item, earlier)
        if (!read_stage(&in, item, results))
            return false;
    return read_stage(&in, root, results);
}

bool results_read(struct arena *arena, const char *path,
                  struct results *results, struct error *err)
{
    struct bytes text;

    return file_read(arena, path, RESULTS_LIMIT, &text, err) &&
           results_parse(arena, path, text, results, err);
}
