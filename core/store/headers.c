/* Candidates mostly read the same headers, so a list is a record of its own,
 * named by its content: {"read": {PATH: HASH}, "absent": [PATH]}. */
#include "core/store/records.h"

#include <string.h>

static const char all_match[] = "";

struct header_cache header_cache_new(struct arena *arena, const char *folder)
{
    return (struct header_cache){.arena = arena,
                                 .folder = folder,
                                 .files.arena = arena,
                                 .lists.arena = arena};
}

struct key header_hash(struct header_cache *cache, const char *name)
{
    struct key *key = map_get(&cache->files, key_of(name, strlen(name)));
    struct error ignored;

    if (!key) {
        key = NEW(cache->arena, struct key, 1);
        if (!file_hash(path_join(cache->arena, cache->folder, name), key,
                       &ignored))
            *key = (struct key){0};
        map_put(&cache->files, key_of(name, strlen(name)), key);
        strings_add(cache->arena, &cache->names,
                    arena_strdup(cache->arena, name));
    }
    return *key;
}

static const char *unsettled_file(struct header_cache *cache,
                                  const struct strings *headers,
                                  const struct strings *absent, double since_s)
{
    for (size_t i = 0; i < headers->count; i++)
        if (file_changed_since(
                path_join(cache->arena, cache->folder, headers->items[i]),
                since_s))
            return headers->items[i];
    for (size_t i = 0; i < absent->count; i++)
        if (!key_is_zero(header_hash(cache, absent->items[i])))
            return absent->items[i];
    return NULL;
}

bool headers_add(struct log *log, struct header_cache *cache,
                 const struct strings *headers, const struct strings *absent,
                 double since_s, struct key *list, bool *unsettled,
                 struct error *err)
{
    struct text text = {.arena = cache->arena};
    struct json_writer json = {.out = &text};
    struct record *records;

    *list = (struct key){0};
    *unsettled = false;
    if (!headers->count && !absent->count)
        return true;
    *cache = header_cache_new(cache->arena, cache->folder);
    json_object(&json, NULL);
    json_object(&json, "read");
    for (size_t i = 0; i < headers->count; i++)
        json_key(&json, headers->items[i],
                 header_hash(cache, headers->items[i]));
    json_end_object(&json);
    json_strings(&json, "absent", absent);
    json_end_object(&json);

    /* After hashing, so that an edit between the two is seen as well. */
    const char *name = unsettled_file(cache, headers, absent, since_s);
    *unsettled = name != NULL;
    if (name)
        return error_job(err, "'%s' changed during the compile", name);
    *list = key_of(text.data, text.size);
    return log_find(log, cache->arena, *list, &records) > 0 ||
           log_append(log, *list, text_bytes(&text), err);
}

static const char *compare_list(struct header_cache *cache, const cJSON *list)
{
    const cJSON *read = json_get(list, "read"), *item;
    struct strings absent = json_get_strings(cache->arena, list, "absent");

    if (!cJSON_IsObject(read))
        return "the list of its headers is damaged";
    cJSON_ArrayForEach (item, read) {
        struct key now = header_hash(cache, item->string), then;

        if (!cJSON_IsString(item) || !key_parse(item->valuestring, &then) ||
            !key_equal(now, then))
            return arena_printf(cache->arena, "%s %s", item->string,
                                key_is_zero(now) ? "was removed" : "changed");
    }
    for (size_t i = 0; i < absent.count; i++)
        if (!key_is_zero(header_hash(cache, absent.items[i])))
            return arena_printf(cache->arena, "%s appeared", absent.items[i]);
    return all_match;
}

const char *headers_mismatch(struct log *log, struct header_cache *cache,
                             struct key list)
{
    struct record *records;

    if (key_is_zero(list))
        return NULL;

    /* Each log has its own copy of a list, and each copy may be lost. */
    struct key id = {list.high ^ (uintptr_t)log, list.low};
    const char *verdict = map_get(&cache->lists, id);
    if (!verdict) {
        if (!log_find(log, cache->arena, list, &records))
            return "the list of its headers is lost";
        verdict = compare_list(cache, records[0].json);
        if (verdict == all_match)
            log_use(log, &records[0]);
        map_put(&cache->lists, id, (void *)verdict);
    }
    return verdict == all_match ? NULL : verdict;
}
