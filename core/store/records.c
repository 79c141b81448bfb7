#include "core/store/records.h"

#include <math.h>
#include <string.h>

/* A record on its way into a log. */
struct draft {
    struct arena arena;
    struct text text;
    struct json_writer json;
};

static struct json_writer *draft_start(struct draft *draft)
{
    *draft = (struct draft){.text = {.arena = &draft->arena},
                            .json = {.out = &draft->text}};
    json_object(&draft->json, NULL);
    return &draft->json;
}

static bool draft_store(struct draft *draft, struct log *log, struct key key,
                        struct error *err)
{
    json_end_object(&draft->json);

    bool ok = log_append(log, key, text_bytes(&draft->text), err);
    arena_free(&draft->arena);
    return ok;
}

/* No status means ok, which keeps the commonest records short. */
static void add_verdict(struct json_writer *json, struct verdict verdict,
                        double limit_s)
{
    if (verdict.status == STATUS_OK)
        return;
    json_string(json, "status", status_name(verdict.status));
    json_string(json, "detail", verdict.detail);
    if (verdict.status == STATUS_TIMEOUT)
        json_number(json, "limit_s", limit_s);
}

static struct verdict read_verdict(const cJSON *node)
{
    struct verdict verdict = {STATUS_OK, NULL};
    const char *status = json_get_string(node, "status", NULL);

    if (status) {
        if (!status_parse(status, &verdict.status))
            verdict.status = STATUS_RUN_FAILED;
        verdict.detail = json_get_string(node, "detail", "");
    }
    return verdict;
}

static double limit_of(const struct record *record)
{
    return json_get_number(record->json, "limit_s", INFINITY);
}

static int64_t epoch_of(const struct record *record)
{
    return json_get_count(record->json, "epoch");
}

/* An order that any union of stores agrees on. */
static bool outranks(const struct record *a, const struct record *b)
{
    if (epoch_of(a) != epoch_of(b))
        return epoch_of(a) > epoch_of(b);
    if (limit_of(a) != limit_of(b))
        return limit_of(a) > limit_of(b);
    if (a->line.size != b->line.size)
        return a->line.size > b->line.size;
    return memcmp(a->line.data, b->line.data, a->line.size) > 0;
}

static const struct record *top_record(struct log *log, struct arena *arena,
                                       struct key key)
{
    struct record *records, *best = NULL;
    size_t count = log_find(log, arena, key, &records);

    for (size_t i = 0; i < count; i++)
        if (!best || outranks(&records[i], best))
            best = &records[i];
    return best;
}

static const cJSON *use_if_enough(struct log *log, const struct record *best,
                                  struct demand demand)
{
    if (!best || limit_of(best) < demand.limit_s ||
        epoch_of(best) < demand.epoch)
        return NULL;
    log_use(log, best);
    return best->json;
}

static const cJSON *choose(struct log *log, struct arena *arena, struct key key,
                           struct demand demand)
{
    return use_if_enough(log, top_record(log, arena, key), demand);
}

/* The newest that fits: it names the artifact that was built last. */
bool compile_find(struct log *log, struct header_cache *cache,
                  struct arena *arena, struct key recipe, double limit_s,
                  struct compile_record *record)
{
    struct record *records;

    for (size_t i = log_find(log, arena, recipe, &records); i-- > 0;) {
        const cJSON *node = records[i].json;

        *record = (struct compile_record){
            .verdict = read_verdict(node),
            .log = json_get_string(node, "log", NULL),
        };
        json_get_key(node, "artifact", &record->artifact);
        json_get_key(node, "headers", &record->headers);
        if (limit_of(&records[i]) < limit_s ||
            headers_mismatch(log, cache, record->headers))
            continue;
        bindings_from_json(arena, json_get(node, "resources"),
                           &record->resources);
        log_use(log, &records[i]);
        return true;
    }
    return false;
}

bool compile_add(struct log *log, struct key recipe, double limit_s,
                 const struct compile_record *record, struct error *err)
{
    struct draft draft;
    struct json_writer *json = draft_start(&draft);

    add_verdict(json, record->verdict, limit_s);
    if (record->verdict.status == STATUS_OK)
        json_key(json, "artifact", record->artifact);
    if (!key_is_zero(record->headers))
        json_key(json, "headers", record->headers);
    if (record->log && *record->log)
        json_string(json, "log", record->log);
    if (record->resources.count)
        bindings_to_json(json, "resources", &record->resources);
    return draft_store(&draft, log, recipe, err);
}

bool expected_find(struct log *log, struct arena *arena, struct key key,
                   double limit_s, struct expected_record *record)
{
    const cJSON *node = choose(log, arena, key, (struct demand){limit_s, 0});

    *record = (struct expected_record){
        .verdict = read_verdict(node),
        .warnings = json_get_strings(arena, node, "warnings"),
    };
    json_get_key(node, "outputs", &record->outputs);
    return node != NULL;
}

bool expected_add(struct log *log, struct key key, double limit_s,
                  const struct expected_record *record, struct error *err)
{
    struct draft draft;
    struct json_writer *json = draft_start(&draft);

    add_verdict(json, record->verdict, limit_s);
    json_key(json, "outputs", record->outputs);
    json_strings(json, "warnings", &record->warnings);
    return draft_store(&draft, log, key, err);
}

bool timing_find(struct log *log, struct arena *arena, struct key key,
                 struct demand demand, struct timing_record *record)
{
    const struct record *best = top_record(log, arena, key);
    const cJSON *node = use_if_enough(log, best, demand);

    *record = (struct timing_record){
        .verdict = read_verdict(node),
        .epoch = best ? epoch_of(best) : 0,
        .time_ms = json_get_number(node, "ms", NAN),
        .noise = json_get_number(node, "noise", NAN),
        .samples = json_get_string(node, "samples", ""),
        .stopped = json_get_string(node, "stopped", ""),
        .yardstick_ms = json_get_number(node, "yardstick_ms", NAN),
    };
    json_get_key(node, "yardstick", &record->yardstick);
    record->nsamples = *record->samples != '\0';
    for (const char *s = record->samples; (s = strchr(s, ' ')); s++)
        record->nsamples++;
    return node && (record->verdict.status != STATUS_OK || record->time_ms > 0);
}

bool timing_add(struct log *log, struct key key, struct demand demand,
                const struct timing_record *record, struct error *err)
{
    struct draft draft;
    struct json_writer *json = draft_start(&draft);

    add_verdict(json, record->verdict, demand.limit_s);
    if (record->epoch)
        json_int(json, "epoch", record->epoch);
    if (record->verdict.status == STATUS_OK) {
        json_number(json, "ms", record->time_ms);
        if (isfinite(record->noise))
            json_figure(json, "noise", record->noise);
        json_string(json, "samples", record->samples);
        json_string(json, "stopped", record->stopped);
        json_key(json, "yardstick", record->yardstick);
        json_number(json, "yardstick_ms", record->yardstick_ms);
    }
    return draft_store(&draft, log, key, err);
}

struct key shift_key(struct key measurement, const struct timing_record *timing)
{
    const double which[] = {(double)timing->epoch, timing->time_ms};
    struct key key = key_of(which, sizeof which);

    return (struct key){key.high ^ measurement.high, key.low ^ measurement.low};
}

double shift_find(struct log *log, struct arena *arena, struct key key)
{
    const cJSON *node = choose(log, arena, key, (struct demand){0});
    double factor = json_get_number(node, "shift", 1);

    return factor > 0 ? factor : 1;
}

bool shift_add(struct log *log, struct key key, double factor,
               struct error *err)
{
    struct draft draft;

    json_number(draft_start(&draft), "shift", factor);
    return draft_store(&draft, log, key, err);
}

static struct race_entry read_entry(const cJSON *node)
{
    struct race_entry entry = {
        .verdict = read_verdict(node),
        .time_ms = json_get_number(node, "ms", NAN),
        .speedup = json_get_number(node, "speedup", NAN),
        .low = json_get_number(node, "low", NAN),
        .high = json_get_number(node, "high", NAN),
        .tied = json_get_bool(node, "tied"),
        .samples = json_get_string(node, "samples", ""),
    };

    json_get_key(node, "key", &entry.key);
    return entry;
}

bool race_find(struct log *log, struct arena *arena, struct key key,
               double limit_s, struct race_record *record)
{
    const cJSON *node = choose(log, arena, key, (struct demand){limit_s, 0});
    const cJSON *entries = json_get(node, "entries"), *item;

    *record = (struct race_record){
        .baseline_ms = json_get_number(node, "baseline_ms", NAN),
        .drift = json_get_number(node, "drift", 0),
        .heats = json_get_count(node, "heats"),
    };
    cJSON_ArrayForEach (item, entries)
        PUSH(arena, record->entries, record->nentries) = read_entry(item);
    record->beaten = json_get_bool(node, "beaten") && record->nentries;
    return node != NULL;
}

static void add_entry(struct json_writer *json, const struct race_entry *entry,
                      double limit_s)
{
    json_object(json, NULL);
    json_key(json, "key", entry->key);
    add_verdict(json, entry->verdict, limit_s);
    if (entry->verdict.status == STATUS_OK) {
        json_number(json, "ms", entry->time_ms);
        json_number(json, "speedup", entry->speedup);
        json_number(json, "low", entry->low);
        json_number(json, "high", entry->high);
        json_bool(json, "tied", entry->tied);
        json_string(json, "samples", entry->samples);
    }
    json_end_object(json);
}

bool race_add(struct log *log, struct key key, double limit_s,
              const struct race_record *record, struct error *err)
{
    struct draft draft;
    struct json_writer *json = draft_start(&draft);
    bool timed_out = false;

    json_number(json, "baseline_ms", record->baseline_ms);
    json_figure(json, "drift", record->drift);
    json_int(json, "heats", (int64_t)record->heats);
    json_bool(json, "beaten", record->beaten);
    json_array(json, "entries");
    for (size_t i = 0; i < record->nentries; i++) {
        add_entry(json, &record->entries[i], limit_s);
        timed_out |= record->entries[i].verdict.status == STATUS_TIMEOUT;
    }
    json_end_array(json);
    if (timed_out)
        json_number(json, "limit_s", limit_s);
    return draft_store(&draft, log, key, err);
}

bool round_find(struct log *log, struct arena *arena, struct key key,
                struct round_record *record)
{
    const cJSON *node = choose(log, arena, key, (struct demand){0});
    const cJSON *configs = json_get(node, "configs"), *item;

    *record =
        (struct round_record){.spent_s = json_get_number(node, "spent_s", 0)};
    cJSON_ArrayForEach (item, configs)
        if (!bindings_from_json(
                arena, item, &PUSH(arena, record->configs, record->nconfigs)))
            return false;
    return node != NULL;
}

bool round_add(struct log *log, struct key key,
               const struct round_record *record, struct error *err)
{
    struct draft draft;
    struct json_writer *json = draft_start(&draft);

    json_figure(json, "spent_s", record->spent_s);
    json_array(json, "configs");
    for (size_t i = 0; i < record->nconfigs; i++)
        bindings_to_json(json, NULL, &record->configs[i]);
    json_end_array(json);
    return draft_store(&draft, log, key, err);
}
