#include "core/value.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct value value_bool(bool truth)
{
    return (struct value){.kind = VALUE_BOOL, .integer = truth};
}

struct value value_int(int64_t integer)
{
    return (struct value){.kind = VALUE_INT, .integer = integer};
}

struct value value_float(double real)
{
    return (struct value){.kind = VALUE_FLOAT, .real = real};
}

struct value value_string(const char *string)
{
    return (struct value){.kind = VALUE_STRING, .string = string};
}

bool value_is_number(struct value value)
{
    return value.kind == VALUE_BOOL || value.kind == VALUE_INT ||
           value.kind == VALUE_FLOAT;
}

double value_to_double(struct value value)
{
    return value.kind == VALUE_FLOAT ? value.real : (double)value.integer;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Exact, where converting the integer would round. */
static int compare_mixed(int64_t integer, double real)
{
    if (!(fabs(real) < 0x1p63) && real != -0x1p63)
        return real < 0 ? 1 : -1;

    int64_t whole = (int64_t)real;
    return integer != whole ? ORDER(integer, whole)
                            : ORDER((double)whole, real);
}

static int compare_numbers(struct value a, struct value b)
{
    if (a.kind != VALUE_FLOAT)
        return b.kind != VALUE_FLOAT ? ORDER(a.integer, b.integer)
                                     : compare_mixed(a.integer, b.real);
    return b.kind != VALUE_FLOAT ? -compare_mixed(b.integer, a.real)
                                 : ORDER(a.real, b.real);
}

int value_compare(struct value a, struct value b)
{
    if (value_is_number(a) && value_is_number(b))
        return compare_numbers(a, b);
    if (a.kind != b.kind || a.kind == VALUE_NONE)
        return ORDER(a.kind, b.kind);
    if (a.kind == VALUE_STRING)
        return strcmp(a.string, b.string);
    for (size_t i = 0; i < a.count && i < b.count; i++) {
        int order = value_compare(a.items[i], b.items[i]);

        if (order)
            return order;
    }
    return ORDER(a.count, b.count);
}

struct key value_key(struct value value)
{
    if (value.kind == VALUE_STRING)
        return key_of(value.string, strlen(value.string));

    bool is_whole = value.kind != VALUE_FLOAT;

    if (!is_whole && fabs(value.real) < 0x1p63 &&
        value.real == floor(value.real)) {
        value.integer = (int64_t)value.real;
        is_whole = true;
    }

    struct key key = key_of(&value.integer, sizeof value.integer);

    key.high += 1 + is_whole;
    return key;
}

static void print_float(struct text *out, double real)
{
    size_t start = out->size;

    text_double(out, real);
    if (!strpbrk(out->data + start, ".en"))
        text_add(out, ".0");
}

void value_print(struct text *out, struct value value)
{
    if (value.kind == VALUE_FLOAT) {
        print_float(out, value.real);
    } else if (value_is_number(value)) {
        text_int(out, value.integer);
    } else if (value.kind == VALUE_STRING) {
        text_add(out, value.string);
    } else if (value.kind != VALUE_NONE) {
        text_char(out, '[');
        for (size_t i = 0; i < value.count; i++) {
            text_add(out, i ? ", " : "");
            value_print(out, value.items[i]);
        }
        text_char(out, ']');
    }
}

void value_to_json(struct json_writer *json, const char *name,
                   struct value value)
{
    if (value.kind == VALUE_BOOL) {
        json_bool(json, name, value.integer);
    } else if (value.kind == VALUE_STRING) {
        json_string(json, name, value.string);
    } else if (value_is_sequence(value)) {
        json_array(json, name);
        for (size_t i = 0; i < value.count; i++)
            value_to_json(json, NULL, value.items[i]);
        json_end_array(json);
    } else if (value.kind != VALUE_NONE && isfinite(value_to_double(value))) {
        json_member(json, name);
        value_print(json->out, value);
    } else {
        json_raw(json, name, "null");
    }
}

static bool parse_number(const char *text, struct value *value)
{
    char *end;

    if (!*text || text[strspn(text, "0123456789+-.eE")])
        return false;
    errno = 0;
    *value = value_int(strtoll(text, &end, 10));
    if (!*end && !errno)
        return true;
    *value = value_float(strtod(text, &end));
    return !*end && isfinite(value->real);
}

static size_t count_children(const cJSON *node)
{
    size_t count = 0;

    for (const cJSON *child = node->child; child; child = child->next)
        count++;
    return count;
}

bool value_from_json(struct arena *arena, const cJSON *node,
                     struct value *value)
{
    if (cJSON_IsNumber(node))
        return parse_number(node->valuestring, value);
    if (cJSON_IsBool(node) || cJSON_IsString(node)) {
        *value = cJSON_IsBool(node) ? value_bool(cJSON_IsTrue(node))
                                    : value_string(node->valuestring);
        return true;
    }
    if (!cJSON_IsArray(node))
        return false;

    struct value *items = NEW(arena, struct value, count_children(node));
    *value = (struct value){.kind = VALUE_LIST, .items = items};
    for (const cJSON *child = node->child; child; child = child->next)
        if (!value_from_json(arena, child, &items[value->count++]))
            return false;
    return true;
}

struct value value_from_text(struct arena *arena, const char *text)
{
    struct value value;

    if (parse_number(text, &value))
        return value;
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
        return value_bool(strcasecmp(text, "true") == 0);
    return value_string(arena_strdup(arena, text));
}

const struct value *bindings_get(const struct bindings *bindings,
                                 const char *name)
{
    for (size_t i = 0; i < bindings->count; i++)
        if (strcmp(bindings->names[i], name) == 0)
            return &bindings->values[i];
    return NULL;
}

const char *bindings_describe(struct arena *arena,
                              const struct bindings *bindings)
{
    struct text raw = {.arena = arena}, safe = {.arena = arena};

    for (size_t i = 0; i < bindings->count; i++) {
        text_add(&raw, i ? " " : "");
        text_add(&raw, bindings->names[i]);
        text_char(&raw, '=');
        value_print(&raw, bindings->values[i]);
    }
    text_printable(&safe, text_string(&raw), false);
    return text_string(&safe);
}

/* A sum, so that the order of the names does not matter. */
struct key bindings_key(const struct bindings *bindings)
{
    char room[256];
    struct arena arena = {0};
    struct text pair = {.arena = &arena, .data = room, .capacity = sizeof room};
    struct key sum = {1, 1};

    for (size_t i = 0; i < bindings->count; i++) {
        struct value value = bindings->values[i];

        text_clear(&pair);
        text_add(&pair, bindings->names[i]);
        text_append(&pair, value.kind == VALUE_STRING ? "\0s" : "\0n", 2);
        value_print(&pair, value);

        struct key key = key_of(pair.data, pair.size);
        sum.high += key.high;
        sum.low += key.low;
    }
    arena_free(&arena);
    return sum;
}

void bindings_to_json(struct json_writer *json, const char *name,
                      const struct bindings *bindings)
{
    json_object(json, name);
    for (size_t i = 0; i < bindings->count; i++)
        value_to_json(json, bindings->names[i], bindings->values[i]);
    json_end_object(json);
}

bool bindings_from_json(struct arena *arena, const cJSON *object,
                        struct bindings *bindings)
{
    *bindings = (struct bindings){0};
    if (!cJSON_IsObject(object))
        return false;

    size_t count = count_children(object), i = 0;
    const char **names = NEW(arena, const char *, count);
    struct value *values = NEW(arena, struct value, count);
    for (const cJSON *child = object->child; child; child = child->next) {
        names[i] = child->string;
        if (!value_from_json(arena, child, &values[i++]))
            return false;
    }
    *bindings = (struct bindings){count, names, values};
    return true;
}
