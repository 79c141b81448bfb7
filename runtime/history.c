/* The log has a short index record for each job, all under the log's own name:
 * {"job", "problem", "body"}. The body is {"names": [...], "rows": [[cost,
 * values...]]}, with null for a failure. */
#include "runtime/history.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_PRIORS = 8,
    BEST_KEPT = 300,
    OTHERS_KEPT = 700,
};

static struct key log_name(struct job *job)
{
    const struct code *code = &job->stage->code;
    struct hasher hasher = hasher_start(job->arena, "history 1");
    struct bindings names =
        job_bindings(job, NEW(job->arena, struct value, job->def.nparameters));

    hash_text(&hasher, "back end", code->backend->name);
    hash_text(&hasher, "kernel",
              code->nlaunches ? template_text(code->launches[0].kernel) : NULL);
    hash_key(&hasher, "parameters", bindings_key(&names));
    return hasher_key(&hasher);
}

static struct key identity(struct job *job, const struct course *course)
{
    struct hasher hasher = hasher_start(job->arena, "searched 1");

    hash_key(&hasher, "baseline", course->baseline.candidate.key);
    hash_key(&hasher, "code", job->track->candidates.key);
    hash_key(&hasher, "space", space_key(&job->space));
    return hasher_key(&hasher);
}

static int compare_costs(const void *left, const void *right)
{
    double a = (*(const struct candidate *const *)left)->cost;
    double b = (*(const struct candidate *const *)right)->cost;

    if (isnan(a) || isnan(b))
        return (isnan(a) != 0) - (isnan(b) != 0);
    return (a > b) - (a < b);
}

/* The best, and an even sample of the rest. */
static struct bytes write_body(struct job *job, const struct course *course)
{
    const struct candidate **sorted =
        NEW(job->arena, const struct candidate *, course->ncandidates);
    struct text text = {.arena = job->arena};
    struct json_writer json = {.out = &text};
    size_t count = 0, width = job->def.nparameters;

    for (size_t i = 0; i < course->ncandidates; i++)
        if (course->candidates[i].verdict.status != STATUS_NOT_MEASURED)
            sorted[count++] = &course->candidates[i];
    qsort(sorted, count, sizeof *sorted, compare_costs);
    json_object(&json, NULL);
    json_strings(&json, "names",
                 &(struct strings){job->stage->space.parameter_names, width});
    json_array(&json, "rows");
    for (size_t i = 0; i < count;
         i += i < BEST_KEPT ? 1 : (count - BEST_KEPT) / OTHERS_KEPT + 1) {
        json_array(&json, NULL);
        json_figure(&json, NULL, sorted[i]->cost);
        for (size_t p = 0; p < width; p++)
            value_to_json(&json, NULL, sorted[i]->config[p]);
        json_end_array(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    return text_bytes(&text);
}

void history_add(struct job *job, const struct course *course)
{
    struct key name = log_name(job), who = identity(job, course);
    struct log *log = store_log(job->run->store, name);
    struct bytes body = write_body(job, course);
    struct key key = key_of(body.data, body.size);
    struct text entry = {.arena = job->arena};
    struct json_writer json = {.out = &entry};
    struct error ignored;

    json_object(&json, NULL);
    json_key(&json, "job", who);
    json_key(&json, "problem", bindings_key(job->problem));
    json_key(&json, "body", key);
    json_end_object(&json);
    if (log_append(log, key, body, &ignored))
        log_append(log, name, text_bytes(&entry), &ignored);
}

static bool read_row(struct job *job, const struct strings *names,
                     const cJSON *row, uint32_t *point)
{
    struct value *values = NEW(job->arena, struct value, names->count);
    const cJSON *item = row->child;

    for (size_t i = 0; i < names->count; i++)
        if (!item || !(item = item->next) ||
            !value_from_json(job->arena, item, &values[i]))
            return false;

    const struct value *config =
        job_config(job, &(struct bindings){names->count, names->items, values});
    return config && space_point(&job->space, config, point);
}

static struct observations read_body(struct job *job, const cJSON *body)
{
    struct strings names = json_get_strings(job->arena, body, "names");
    const cJSON *rows = json_get(body, "rows"), *row;
    size_t room = cJSON_GetArraySize(rows), count = 0, width = job->space.naxes;
    uint32_t *indices = NEW(job->arena, uint32_t, room * width);
    double *costs = NEW(job->arena, double, room);

    cJSON_ArrayForEach (row, rows)
        if (read_row(job, &names, row, indices + count * width))
            costs[count++] = cJSON_GetNumberValue(row->child);
    return (struct observations){{indices, count}, costs};
}

size_t history_priors(struct job *job, const struct course *course,
                      struct observations **priors)
{
    struct key name = log_name(job), own_problem = bindings_key(job->problem);
    struct log *log = store_log(job->run->store, name);
    struct map taken = {.arena = job->arena};
    struct record *entries, *bodies;
    size_t nentries = log_find(log, job->arena, name, &entries), count = 0;

    map_put(&taken, identity(job, course), job);
    for (int same_problem = 1; same_problem >= 0; same_problem--) {
        for (size_t i = nentries; i-- > 0 && count < MOST_PRIORS;) {
            struct key who, problem, body;

            if (!json_get_key(entries[i].json, "job", &who) ||
                !json_get_key(entries[i].json, "problem", &problem) ||
                !json_get_key(entries[i].json, "body", &body) ||
                key_equal(problem, own_problem) != same_problem ||
                map_get(&taken, who) ||
                !log_find(log, job->arena, body, &bodies))
                continue;
            map_put(&taken, who, job);
            PUSH(job->arena, *priors, count) = read_body(job, bodies[0].json);
        }
    }
    return count;
}
