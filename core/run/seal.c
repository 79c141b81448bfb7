/* {"plan": KEY, "logs": {NAME: HASH}, "headers": {PATH: HASH}}. Planning reads
 * nothing else but through the run's inputs; if it adds to those, the next
 * run's differ at first, and the seal does not hold. */
#include "core/run/seal.h"

#include <unistd.h>

#define SEAL_FILE "seal"
#define DONE_FILE RUN_FOLDER "/done"
#define NO_GRAPH ""

static struct key plan_key(const struct run *run, const char *graph)
{
    struct hasher hasher = hasher_start(run->arena, "seal " CTUNER_VERSION);

    hash_text(&hasher, "graph", graph);
    hash_text(&hasher, "folder", run->folder);
    hash_list(&hasher, "arguments", &run->request.argv);
    hash_int(&hasher, "epoch", run->request.epoch);
    hash_int(&hasher, "cores", process_cores());
    hash_key(&hasher, "inputs", inputs_key(run->inputs));
    return hasher_key(&hasher);
}

static void add_logs(struct json_writer *json, struct store *store)
{
    json_object(json, "logs");
    for (size_t i = 0; i < store->logs.capacity; i++) {
        const struct map_entry *entry = &store->logs.entries[i];
        struct key_hex name = key_hex(entry->key);

        if (entry->value)
            json_key(json, name.text, log_hash(entry->value));
    }
    json_end_object(json);
}

static void add_headers(struct json_writer *json, struct header_cache *cache)
{
    json_object(json, "headers");
    for (size_t i = 0; i < cache->names.count; i++)
        json_key(json, cache->names.items[i],
                 header_hash(cache, cache->names.items[i]));
    json_end_object(json);
}

static void write_seal(struct run *run, const char *path, const char *graph)
{
    struct text text = {.arena = run->arena};
    struct json_writer json = {.out = &text};
    struct error ignored;

    /* A later stage's plan may also rest on artifacts. */
    if (run->spec.nstages != 1)
        return;
    json_object(&json, NULL);
    json_key(&json, "plan", plan_key(run, graph));
    add_logs(&json, run->store);
    add_headers(&json, &run->headers);
    json_end_object(&json);
    file_update(path, text_bytes(&text), &ignored);
}

static bool is_key(const cJSON *node, struct key key)
{
    struct key written;

    return cJSON_IsString(node) && key_parse(node->valuestring, &written) &&
           key_equal(written, key);
}

static bool holds(struct run *run, const char *path, const char *graph)
{
    const cJSON *seal, *item;
    struct bytes text;
    struct key name;

    if (!file_map(run->arena, path, &text))
        return false;
    seal = json_parse(run->arena, text);
    if (!is_key(json_get(seal, "plan"), plan_key(run, graph)))
        return false;
    cJSON_ArrayForEach (item, json_get(seal, "logs"))
        if (!item->string || !key_parse(item->string, &name) ||
            !is_key(item, log_hash(store_log(run->store, name))))
            return false;
    cJSON_ArrayForEach (item, json_get(seal, "headers"))
        if (!item->string ||
            !is_key(item, header_hash(&run->headers, item->string)))
            return false;
    return true;
}

void seal_write(struct run *run, const char *graph)
{
    write_seal(run, run_path(run, SEAL_FILE), graph);
}

bool seal_break(struct run *run, const char *loaded)
{
    const char *path = run_path(run, SEAL_FILE);

    return holds(run, path, loaded) && unlink(path) == 0;
}

void seal_write_done(struct run *run)
{
    write_seal(run, path_join(run->arena, run->folder, DONE_FILE), NO_GRAPH);
}

bool seal_says_done(struct run *run)
{
    return holds(run, path_join(run->arena, run->folder, DONE_FILE), NO_GRAPH);
}
