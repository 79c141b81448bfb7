/* T4, the format that autotuners share: the candidates that were measured. With
 * several problems or devices, a configuration also holds what tells them
 * apart.
 */
#include "report/export/export.h"

#include <math.h>
#include <string.h>

static const char *const invalidities[] = {
    [STATUS_OK] = "correct",
    [STATUS_COMPILE_FAILED] = "compile",
    [STATUS_RUN_FAILED] = "runtime",
    [STATUS_TIMEOUT] = "timeout",
    [STATUS_WRONG_RESULT] = "correctness",
};

/* What differs between the results of one file. */
struct variety {
    bool problems, devices;
};

static struct variety variety_of(const struct request *request)
{
    const struct problem_result *first = request->tuned[0].result;
    struct variety variety = {0};

    for (size_t i = 1; i < request->ntuned; i++) {
        const struct problem_result *other = request->tuned[i].result;

        variety.problems |= !key_equal(bindings_key(&first->problem),
                                       bindings_key(&other->problem));
        variety.devices |= strcmp(first->device, other->device) != 0;
    }
    return variety;
}

static void write_values(struct json_writer *json,
                         const struct bindings *values)
{
    for (size_t i = 0; i < values->count; i++)
        value_to_json(json, values->names[i], values->values[i]);
}

static void write_configuration(struct json_writer *json,
                                const struct problem_result *problem,
                                const struct bindings *config,
                                struct variety variety)
{
    json_object(json, "configuration");
    write_values(json, config);
    if (variety.problems)
        write_values(json, &problem->problem);
    if (variety.devices && !bindings_get(config, "device") &&
        !bindings_get(&problem->problem, "device"))
        json_string(json, "device", problem->device);
    json_end_object(json);
}

static void write_measurement(struct json_writer *json, const char *name,
                              double value, const char *unit)
{
    if (!isfinite(value))
        return;
    json_object(json, NULL);
    json_string(json, "name", name);
    json_number(json, "value", value);
    json_string(json, "unit", unit);
    json_end_object(json);
}

static void write_outcome(struct json_writer *json,
                          const struct problem_result *problem,
                          const struct candidate_result *candidate)
{
    bool works = candidate->verdict.status == STATUS_OK;

    json_object(json, "times");
    json_array(json, "runtimes"); /* results.json keeps no single samples */
    if (works)
        json_number(json, NULL, candidate->time_ms);
    json_end_array(json);
    json_end_object(json);
    json_string(json, "invalidity", invalidities[candidate->verdict.status]);
    json_int(json, "correctness", works);
    json_array(json, "measurements");
    if (works) {
        write_measurement(json, "time", candidate->time_ms, "ms");
        write_measurement(json, "objective", candidate->objective, "");
        write_measurement(json, "GFLOP/s",
                          problem->flops / candidate->time_ms / 1e6, "");
    }
    json_end_array(json);
    json_array(json, "objectives");
    json_string(json, NULL, isnan(candidate->objective) ? "time" : "objective");
    json_end_array(json);
}

static size_t write_problem(struct json_writer *json,
                            const struct problem_result *problem,
                            struct variety variety)
{
    size_t written = 0;

    for (size_t i = 0; i < problem->ncandidates; i++) {
        const struct candidate_result *candidate = &problem->candidates[i];

        if (candidate->verdict.status == STATUS_NOT_MEASURED)
            continue;
        json_object(json, NULL);
        write_configuration(json, problem, &candidate->config, variety);
        write_outcome(json, problem, candidate);
        json_end_object(json);
        written++;
    }
    return written;
}

bool export_t4(const struct request *request, struct text *out,
               struct error *err)
{
    const struct tuned *first = &request->tuned[0];
    struct variety variety = variety_of(request);
    struct json_writer json = {.out = out, .pretty_depth = 2};
    size_t written = 0;

    json_object(&json, NULL);
    json_string(&json, "schema_version", "1.0.0");
    json_object(&json, "metadata");
    json_string(&json, "timeunit", "milliseconds");
    json_string(&json, "name", first->results->name);
    if (!variety.devices)
        json_string(&json, "device", first->result->device);
    if (!variety.problems)
        bindings_to_json(&json, "problem", &first->result->problem);
    json_end_object(&json);
    json_array(&json, "results");
    for (size_t i = 0; i < request->ntuned; i++)
        written += write_problem(&json, request->tuned[i].result, variety);
    json_end_array(&json);
    json_end_object(&json);
    text_char(out, '\n');
    return written || error_job(err, "no candidate has been measured");
}
