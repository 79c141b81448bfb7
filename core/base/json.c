#include "core/base/json.h"

#include <string.h>

/* cJSON's hooks take no context. */
static struct arena *parse_arena;

static void *parse_alloc(size_t size)
{
    return arena_alloc(parse_arena, size);
}

static void parse_free(void *memory)
{
    (void)memory;
}

/* Walks text that cJSON has accepted, in step with its tree. */
struct cursor {
    struct arena *arena;
    struct bytes text;
    size_t at;
};

static char peek(const struct cursor *cursor)
{
    if (cursor->at >= cursor->text.size)
        return '\0';
    return cursor->text.data[cursor->at];
}

static void skip_between(struct cursor *cursor)
{
    for (; cursor->at < cursor->text.size; cursor->at++) {
        unsigned char c = peek(cursor);

        /* Past 0x7f is only a byte-order mark. */
        if (c > ' ' && c < 0x80 && c != ',' && c != ':' && c != ']' && c != '}')
            return;
    }
}

static void skip_string(struct cursor *cursor)
{
    const char *text = cursor->text.data, *end = text + cursor->text.size;
    const char *quote = text + cursor->at;

    while (quote < end && (quote = memchr(quote + 1, '"', end - quote - 1))) {
        const char *slashes = quote;

        while (slashes[-1] == '\\')
            slashes--;
        if ((quote - slashes) % 2 == 0)
            break;
    }
    cursor->at = quote ? (size_t)(quote + 1 - text) : cursor->text.size;
}

static void skip_word(struct cursor *cursor)
{
    for (char c; (c = peek(cursor)) > ' ' && c != ',' && c != ']' && c != '}';)
        cursor->at++;
}

static void place_nodes(struct cursor *cursor, cJSON *node)
{
    skip_between(cursor);

    size_t start = cursor->at;
    node->valueint = (int)start;
    if (cJSON_IsString(node)) {
        skip_string(cursor);
    } else if (cJSON_IsArray(node) || cJSON_IsObject(node)) {
        cursor->at++;
        for (cJSON *child = node->child; child; child = child->next) {
            if (child->string) {
                skip_between(cursor);
                skip_string(cursor);
            }
            place_nodes(cursor, child);
        }
    } else {
        skip_word(cursor);
        if (cJSON_IsNumber(node))
            node->valuestring = arena_copy(
                cursor->arena, cursor->text.data + start, cursor->at - start);
    }
}

cJSON *json_parse(struct arena *arena, struct bytes text)
{
    const char *end = NULL;

    parse_arena = arena;
    cJSON_InitHooks(&(cJSON_Hooks){parse_alloc, parse_free});

    cJSON *root = cJSON_ParseWithLengthOpts(text.data, text.size, &end, false);
    cJSON_InitHooks(NULL);
    parse_arena = NULL;
    if (!root)
        return NULL;
    for (; end < text.data + text.size; end++)
        if (!*end || !strchr(" \t\r\n", *end))
            return NULL;
    place_nodes(&(struct cursor){arena, text, 0}, root);
    return root;
}

const cJSON *json_get(const cJSON *object, const char *name)
{
    if (!cJSON_IsObject(object))
        return NULL;
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

const char *json_get_string(const cJSON *object, const char *name,
                            const char *fallback)
{
    const cJSON *node = json_get(object, name);

    return node && cJSON_IsString(node) ? node->valuestring : fallback;
}

double json_get_number(const cJSON *object, const char *name, double fallback)
{
    const cJSON *node = json_get(object, name);

    return node && cJSON_IsNumber(node) ? node->valuedouble : fallback;
}

int64_t json_get_count(const cJSON *object, const char *name)
{
    double number = json_get_number(object, name, 0);

    return number > 0 && number < 0x1p62 ? (int64_t)number : 0;
}

bool json_get_bool(const cJSON *object, const char *name)
{
    return cJSON_IsTrue(json_get(object, name));
}

bool json_get_key(const cJSON *object, const char *name, struct key *key)
{
    return key_parse(json_get_string(object, name, ""), key);
}

struct strings json_get_strings(struct arena *arena, const cJSON *object,
                                const char *name)
{
    const cJSON *array = json_get(object, name), *item;
    struct strings list = {0};

    cJSON_ArrayForEach (item, array)
        if (cJSON_IsString(item))
            strings_add(arena, &list, item->valuestring);
    return list;
}
