/* A table's header must be read before the spec's expressions can be parsed, so
 * this takes a rough first look at which names they use. */
#include "core/spec/reader.h"

#include <string.h>
#include <strings.h>

static const char *const expression_keys[] = {
    "parameters", "constraints", "derived", "defines",  "size",
    "value",      "check_size",  "random",  "block",    "grid",
    "shared",     "when",        "flops",   "objective"};

struct mentions {
    struct arena *arena;
    struct map seen;
    struct strings names;
};

static bool is_new(struct mentions *found, const char *name, size_t size)
{
    struct key key = key_of(name, size);

    if (map_get(&found->seen, key))
        return false;
    map_put(&found->seen, key, found);
    return true;
}

static void mention(struct mentions *found, const char *name, size_t size)
{
    if (found->names.count < SPEC_MAX_ITEMS && is_new(found, name, size))
        strings_add(found->arena, &found->names,
                    arena_copy(found->arena, name, size));
}

static void scan_text(struct mentions *found, const char *text, bool expression)
{
    for (const char *at = text, *end; *at; at = end) {
        for (end = at; is_identifier_char(*end);)
            end++;
        if (end == at) {
            const char *close =
                expression && *at == '\'' ? strchr(at + 1, *at) : NULL;

            end = (close ? close : at) + 1;
        } else if (is_digit(*at)) {
            continue;
        } else if (expression ? *end != '('
                              : at > text && at[-1] == '{' && *end == '}') {
            mention(found, at, (size_t)(end - at));
        }
    }
}

static bool has_key(const cJSON *node, const char *key)
{
    return node->string && strcmp(node->string, key) == 0;
}

static void scan_node(struct mentions *found, const cJSON *node,
                      bool expression)
{
    const cJSON *child;

    if (has_key(node, "problems") || has_key(node, "configs"))
        return;
    for (size_t i = 0; i < COUNT(expression_keys); i++)
        expression |= has_key(node, expression_keys[i]);
    if (cJSON_IsString(node))
        scan_text(found, node->valuestring, expression);
    cJSON_ArrayForEach (child, node)
        if (!has_key(node, "parameters") || !cJSON_IsArray(child))
            scan_node(found, child, expression);
}

static void exclude_keys(struct mentions *found, const cJSON *object)
{
    const cJSON *member;

    cJSON_ArrayForEach (member, object)
        if (member->string)
            is_new(found, member->string, strlen(member->string));
}

struct strings free_names(struct arena *arena, const cJSON *spec)
{
    struct mentions found = {.arena = arena, .seen = {.arena = arena}};
    const cJSON *member, *problem = first_item(json_get(spec, "problems"));

    exclude_keys(&found, json_get(spec, "parameters"));
    exclude_keys(&found, json_get(spec, "derived"));
    cJSON_ArrayForEach (member, json_get(spec, "spaces"))
        exclude_keys(&found, json_get(member, "parameters"));
    cJSON_ArrayForEach (member, problem)
        if (member->string)
            mention(&found, member->string, strlen(member->string));
    scan_node(&found, spec, false);
    return found.names;
}

const char **match_columns(struct arena *arena, const char *const *columns,
                           size_t count, const struct strings *known)
{
    struct strings names = {NEW(arena, const char *, count + 1), count};

    memcpy(names.items, columns, count * sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        if (strings_contain(known, columns[i]))
            continue;
        for (size_t j = 0; j < known->count; j++)
            if (strcasecmp(known->items[j], columns[i]) == 0 &&
                !strings_contain(&names, known->items[j])) {
                names.items[i] = known->items[j];
                break;
            }
    }
    return names.items;
}
