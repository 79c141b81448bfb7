/* Kernel Tuner's caches, T4 results, and our results.json. */
#include "core/base/document.h"
#include "core/base/members.h"
#include "core/recording/builder.h"
#include "core/results.h"

#include <math.h>
#include <string.h>
#include <strings.h>

struct json_reader {
    struct builder *builder;
    struct arena entry_arena;
    size_t offset;    /* of the entry that is being read */
    const char *unit; /* of T4 times that name none */
};

#define fail_entry(reader, ...)                                                \
    error_at((reader)->builder->err, (reader)->builder->source,                \
             (reader)->offset, __VA_ARGS__)

/* Python writes NaN and Infinity, which JSON lacks. */
static struct bytes without_non_finite(struct arena *arena, struct bytes text)
{
    static const char *const words[] = {"NaN", "-Infinity", "Infinity"};
    struct text out = {.arena = arena};
    bool quoted = false;

    for (size_t at = 0; at < text.size;) {
        size_t word = 0, plain = 1;

        for (size_t i = 0; i < COUNT(words) && !quoted && !word; i++)
            if (strlen(words[i]) <= text.size - at &&
                memcmp(text.data + at, words[i], strlen(words[i])) == 0)
                word = strlen(words[i]);
        if (text.data[at] == '\\' && at + 1 < text.size)
            plain = 2;
        quoted ^= text.data[at] == '"';
        text_append(&out, word ? "null" : text.data + at, word ? 4 : plain);
        at += word ? word : plain;
    }
    return text_bytes(&out);
}

static bool parse_member(struct json_reader *reader, struct arena *arena,
                         const struct member *member, const cJSON **node)
{
    const struct source *source = reader->builder->source;
    struct bytes text = {source->text + member->start,
                         member->end - member->start};
    struct document doc;
    struct error ignored;

    reader->offset = member->start;
    if (text.size > RECORDING_MAX_ENTRY_BYTES)
        return fail_entry(reader, "this entry is past the limit of %d MiB",
                          RECORDING_MAX_ENTRY_BYTES >> 20);
    *node = json_parse(arena, text);
    if (!*node &&
        document_parse(arena, source->name, without_non_finite(arena, text),
                       &doc, &ignored))
        *node = doc.root;
    return *node || fail_entry(reader, "this is not valid JSON");
}

/* What is no plain value stands for itself as text. */
static struct value plain_value(struct arena *arena, const cJSON *node)
{
    struct value value;
    struct text text = {.arena = arena};

    if (!cJSON_IsArray(node) && value_from_json(arena, node, &value))
        return value;
    json_node(&(struct json_writer){.out = &text}, NULL, node);
    return value_string(text_string(&text));
}

static bool add_entry(struct json_reader *reader, const cJSON *object,
                      struct recorded outcome)
{
    const struct recording *recording = reader->builder->recording;
    struct value config[RECORDING_MAX_PARAMETERS];

    for (size_t i = 0; i < recording->ncolumns; i++) {
        const char *name = recording->columns[i].name;
        const cJSON *node = json_get(object, name);

        if (!node)
            return fail_entry(reader, "this entry lacks the parameter '%s'",
                              name);
        config[i] = plain_value(&reader->entry_arena, node);
    }
    return builder_add_row(reader->builder, config, outcome, reader->offset);
}

static struct recorded failure_named(const char *word)
{
    enum status status;

    return outcome_of_failure(status_from_word(word, &status) &&
                                      status != STATUS_OK
                                  ? status
                                  : STATUS_RUN_FAILED);
}

static struct recorded outcome_of_node(const cJSON *time, double ms_a_unit)
{
    if (cJSON_IsString(time))
        return failure_named(time->valuestring);
    return outcome_of_time(cJSON_IsNumber(time) ? time->valuedouble * ms_a_unit
                                                : NAN);
}

static bool read_cache_entry(struct json_reader *reader, const cJSON *entry)
{
    const char *error = json_get_string(entry, "__error__", NULL);
    const cJSON *time = json_get(entry, "time");

    if (!error && !time)
        return fail_entry(reader, "this entry has no 'time'");
    return add_entry(reader, entry,
                     error ? failure_named(error) : outcome_of_node(time, 1));
}

/* The published T4 files spell it "miliseconds". 0 if the unit is unknown. */
static double ms_in(const char *unit)
{
    static const struct {
        const char *symbol, *prefix;
        double ms;
    } units[] = {{"ms", "mil", 1},
                 {"s", "sec", 1e3},
                 {"us", "micro", 1e-3},
                 {"ns", "nano", 1e-6}};

    for (size_t i = 0; i < COUNT(units); i++)
        if (strcasecmp(unit, units[i].symbol) == 0 ||
            strncasecmp(unit, units[i].prefix, strlen(units[i].prefix)) == 0)
            return units[i].ms;
    return 0;
}

static const cJSON *find_measurement(const cJSON *entry, const char *name)
{
    const cJSON *measurement;

    cJSON_ArrayForEach (measurement, json_get(entry, "measurements"))
        if (strcasecmp(json_get_string(measurement, "name", ""), name) == 0)
            return measurement;
    return NULL;
}

static double mean_of(const cJSON *list)
{
    const cJSON *item;
    double sum = 0, count = 0;

    cJSON_ArrayForEach (item, list) {
        sum += cJSON_IsNumber(item) ? item->valuedouble : NAN;
        count++;
    }
    return count ? sum / count : NAN;
}

static bool read_t4_time(struct json_reader *reader, const cJSON *entry,
                         struct recorded *outcome)
{
    const cJSON *measurement = find_measurement(entry, "time");
    const cJSON *time = json_get(measurement, "value");
    const cJSON *runs = json_get(json_get(entry, "times"), "runtimes");
    const char *unit = json_get_string(measurement, "unit", "");
    double ms_a_unit = ms_in(*unit ? unit : reader->unit);

    if (ms_a_unit == 0)
        return fail_entry(reader, "unknown unit of time '%s'",
                          *unit ? unit : reader->unit);
    if (!time && !cJSON_GetArraySize(runs))
        return fail_entry(reader, "this result has neither a measurement named "
                                  "'time' nor 'runtimes'");
    if (time && !cJSON_IsArray(time))
        *outcome = outcome_of_node(time, ms_a_unit);
    else
        *outcome = outcome_of_time(mean_of(time ? time : runs) * ms_a_unit);
    return true;
}

static bool read_t4_entry(struct json_reader *reader, const cJSON *entry)
{
    const struct recording *recording = reader->builder->recording;
    const cJSON *config = json_get(entry, "configuration"), *node;
    const char *invalidity = json_get_string(entry, "invalidity", "correct");
    struct recorded outcome = failure_named(invalidity);

    if (!cJSON_IsObject(config))
        return fail_entry(reader, "this result has no 'configuration'");
    if (!recording->ncolumns)
        cJSON_ArrayForEach (node, config)
            if (!builder_add_column(reader->builder, node->string,
                                    reader->offset))
                return false;
    if ((size_t)cJSON_GetArraySize(config) > recording->ncolumns)
        return fail_entry(reader,
                          "this result has more parameters than the first");
    if (strcasecmp(invalidity, "correct") == 0 &&
        !read_t4_time(reader, entry, &outcome))
        return false;
    return add_entry(reader, config, outcome);
}

typedef bool entry_fn(struct json_reader *reader, const cJSON *entry);

static bool read_entries(struct json_reader *reader, const struct member *list,
                         entry_fn *read_entry)
{
    struct builder *builder = reader->builder;
    struct members entries = members_at(builder->source, list->start);
    struct member member;
    const cJSON *entry;

    while (members_next(&entries, &member)) {
        if (member.is_torn) {
            strings_add(builder->arena, &builder->recording->warnings,
                        arena_printf(builder->arena,
                                     "%s ends inside its last entry, which is "
                                     "left out",
                                     builder->source->name));
            break;
        }
        arena_reset(&reader->entry_arena);
        if (!parse_member(reader, &reader->entry_arena, &member, &entry) ||
            !read_entry(reader, entry))
            return false;
    }
    return true;
}

/* The members of the file that matter; `end` is 0 in one that is absent. */
struct outline {
    struct member cache, keys, results, metadata, problems;
    bool is_torn;
};

static struct outline outline_of(const struct source *source)
{
    struct members members = members_at(source, 0);
    struct outline outline = {0};
    struct member member;

    while (members_next(&members, &member)) {
        if (member_is(&member, "cache"))
            outline.cache = member;
        else if (member_is(&member, "tune_params_keys"))
            outline.keys = member;
        else if (member_is(&member, "results"))
            outline.results = member;
        else if (member_is(&member, "metadata"))
            outline.metadata = member;
        else if (member_is(&member, "problems"))
            outline.problems = member;
    }
    outline.is_torn = members.is_torn;
    return outline;
}

static bool read_cache(struct json_reader *reader,
                       const struct outline *outline)
{
    struct builder *builder = reader->builder;
    const cJSON *keys, *key;

    if (!parse_member(reader, builder->scratch, &outline->keys, &keys))
        return false;
    cJSON_ArrayForEach (key, keys) {
        if (!cJSON_IsString(key))
            return fail_entry(reader, "expected a list of names");
        if (!builder_add_column(builder, key->valuestring, reader->offset))
            return false;
    }
    return read_entries(reader, &outline->cache, read_cache_entry);
}

static bool read_t4(struct json_reader *reader, const struct outline *outline)
{
    const cJSON *metadata = NULL;

    reader->offset = reader->builder->source->size;
    if (outline->is_torn)
        return fail_entry(reader, "the file ends before its last bracket");
    if (outline->metadata.end && !parse_member(reader, reader->builder->scratch,
                                               &outline->metadata, &metadata))
        return false;
    reader->unit = json_get_string(metadata, "timeunit", "ms");
    return read_entries(reader, &outline->results, read_t4_entry);
}

static bool add_candidate(struct builder *builder,
                          const struct candidate_result *candidate)
{
    const struct bindings *given = &candidate->config;
    const struct recording *recording = builder->recording;
    struct value config[RECORDING_MAX_PARAMETERS];
    enum status status = candidate->verdict.status;

    for (size_t i = recording->ncolumns; i < given->count; i++)
        if (!builder_add_column(builder, given->names[i], 0))
            return false;
    for (size_t i = 0; i < recording->ncolumns; i++) {
        const struct value *value =
            bindings_get(given, recording->columns[i].name);

        if (!value || value->kind > VALUE_STRING ||
            builder->ncells != builder->nrows * recording->ncolumns)
            return error_input(builder->err,
                               "%s: the candidates differ in their parameters",
                               builder->source->name);
        config[i] = *value;
    }
    return builder_add_row(builder, config,
                           status == STATUS_OK
                               ? outcome_of_time(candidate->time_ms)
                               : outcome_of_failure(status),
                           0);
}

static bool read_results(struct builder *builder)
{
    const struct source *source = builder->source;
    struct results results;

    if (!results_parse(builder->scratch, source->name,
                       (struct bytes){source->text, source->size}, &results,
                       builder->err))
        return false;

    const struct stage_result *stage = results_last(&results);

    if (stage->nproblems != 1)
        return error_input(
            builder->err, "%s: a recording is of one problem, and this has %zu",
            source->name, stage->nproblems);
    for (size_t i = 0; i < stage->problems->ncandidates; i++)
        if (!add_candidate(builder, &stage->problems->candidates[i]))
            return false;
    return true;
}

bool read_json_recording(struct builder *builder)
{
    struct outline outline = outline_of(builder->source);
    struct json_reader reader = {.builder = builder};
    bool ok;

    if (outline.cache.end && outline.keys.end)
        ok = read_cache(&reader, &outline);
    else if (outline.results.end)
        ok = read_t4(&reader, &outline);
    else if (outline.problems.end)
        ok = read_results(builder);
    else
        ok = fail_entry(
            &reader, "this is no recording: a Kernel Tuner cache has 'cache' "
                     "and 'tune_params_keys', and T4 has 'results'");
    arena_free(&reader.entry_arena);
    return ok;
}
