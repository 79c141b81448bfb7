#include "runtime/history.h"

#include "core/run/history_log.h"
#include "search/prior.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_PRIORS = 6,
    ENOUGH_ROWS = 15000, /* of all priors, which each batch reads anew */
    /* Another type or flag is as far away as a size 2^this times as large. */
    UNLIKE = 8,
};

struct entry {
    struct key job, body;
    struct strings names;
    double distance; /* of its problem */
    size_t age;
};

static int compare_costs(const void *left, const void *right)
{
    double a = (*(const struct candidate *const *)left)->cost;
    double b = (*(const struct candidate *const *)right)->cost;

    if (isnan(a) || isnan(b))
        return (isnan(a) != 0) - (isnan(b) != 0);
    return (a > b) - (a < b);
}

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
    json_array(&json, "rows");
    for (size_t i = 0; i < count; i = prior_next_kept(i, count)) {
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
    struct key name = history_log_name(job),
               who = history_identity(job, course);
    struct store *store = job->run->store;
    struct bytes body = write_body(job, course);
    struct key key = key_of(body.data, body.size);
    struct text entry = {.arena = job->arena};
    struct json_writer json = {.out = &entry};
    struct error ignored;

    json_object(&json, NULL);
    json_key(&json, "job", who);
    bindings_to_json(&json, "problem", job->problem);
    json_strings(&json, "names",
                 &(struct strings){job->stage->space.parameter_names,
                                   job->def.nparameters});
    json_key(&json, "body", key);
    json_end_object(&json);
    if (log_append(store_log(store, key), key, body, &ignored))
        log_append(store_log(store, name), name, text_bytes(&entry), &ignored);
}

static double problem_distance(const struct bindings *own,
                               const struct bindings *other)
{
    double distance = 0;

    for (size_t i = 0; i < own->count; i++) {
        const struct value *theirs = bindings_get(other, own->names[i]);
        struct value ours = own->values[i];
        double octaves = UNLIKE;

        if (theirs && value_compare(ours, *theirs) == 0)
            continue;
        if (theirs && value_is_number(ours) && value_is_number(*theirs))
            octaves = log2(value_to_double(ours) / value_to_double(*theirs));
        distance += isfinite(octaves) ? octaves * octaves : UNLIKE * UNLIKE;
    }
    return distance;
}

/* False also for a kernel that shares little but its name. */
static bool read_entry(struct job *job, const cJSON *json, struct entry *entry)
{
    struct bindings problem;
    size_t shared = 0;

    if (!json_get_key(json, "job", &entry->job) ||
        !json_get_key(json, "body", &entry->body) ||
        !bindings_from_json(job->arena, json_get(json, "problem"), &problem))
        return false;
    entry->names = json_get_strings(job->arena, json, "names");
    entry->distance = problem_distance(job->problem, &problem);
    for (size_t i = 0; i < job->space.naxes; i++)
        shared += strings_contain(&entry->names, job->space.axes[i].name);
    return 2 * shared > job->space.naxes;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;

    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return a->age < b->age ? -1 : 1;
}

/* The newest of each other job, the most useful first. */
static size_t find_entries(struct job *job, const struct course *course,
                           struct entry **entries)
{
    struct key name = history_log_name(job);
    struct map taken = {.arena = job->arena};
    struct record *records;
    size_t nrecords =
        log_find(store_log(job->run->store, name), job->arena, name, &records);
    size_t count = 0;

    *entries = NEW(job->arena, struct entry, nrecords + 1);
    map_put(&taken, history_identity(job, course), job);
    for (size_t age = 0; age < nrecords; age++) {
        struct entry entry = {.age = age};

        if (!read_entry(job, records[nrecords - 1 - age].json, &entry) ||
            map_get(&taken, entry.job))
            continue;
        map_put(&taken, entry.job, job);
        (*entries)[count++] = entry;
    }
    qsort(*entries, count, sizeof **entries, compare_entries);
    return count;
}

static bool read_row(struct job *job, const cJSON *row, size_t width,
                     struct value *values)
{
    const cJSON *item = row->child;

    for (size_t i = 0; i < width; i++)
        if (!item || !(item = item->next) ||
            !value_from_json(job->arena, item, &values[i]))
            return false;
    return true;
}

/* A parameter that is new counts as having had the baseline's value. */
static struct observations read_body(struct job *job,
                                     const struct course *course,
                                     const struct entry *entry)
{
    const struct strings *names = &entry->names;
    struct value *values = NEW(job->arena, struct value, names->count);
    struct prior prior =
        prior_new(job->arena, &job->space, course->baseline.candidate.config);
    struct record *bodies;
    const cJSON *rows = NULL, *row;

    if (log_find(store_log(job->run->store, entry->body), job->arena,
                 entry->body, &bodies))
        rows = json_get(bodies[0].json, "rows");
    cJSON_ArrayForEach (row, rows)
        if (read_row(job, row, names->count, values))
            prior_add(&prior,
                      &(struct bindings){names->count, names->items, values},
                      cJSON_GetNumberValue(row->child));
    return prior_finish(&prior);
}

size_t history_priors(struct job *job, const struct course *course,
                      struct observations **priors)
{
    struct entry *entries;
    size_t nentries = find_entries(job, course, &entries), count = 0;

    for (size_t i = 0, rows = 0;
         i < nentries && count < MOST_PRIORS && rows < ENOUGH_ROWS; i++) {
        struct observations prior = read_body(job, course, &entries[i]);

        rows += prior.points.count;
        if (prior.points.count)
            PUSH(job->arena, *priors, count) = prior;
    }
    return count;
}
