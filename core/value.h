/* The values of parameters, problems and expressions. */
#pragma once

#include "core/base/json.h"

enum value_kind {
    VALUE_NONE, /* a name without a value yet */
    VALUE_BOOL,
    VALUE_INT,
    VALUE_FLOAT,
    VALUE_STRING,
    VALUE_LIST,
    VALUE_TUPLE,
};

struct value {
    enum value_kind kind;
    uint32_t count; /* of `items` */
    union {
        int64_t integer; /* VALUE_BOOL too */
        double real;
        const char *string;
        const struct value *items;
    };
};

/* Named values: a problem, or a configuration. */
struct bindings {
    size_t count;
    const char *const *names;
    const struct value *values;
};

struct value value_bool(bool truth);
struct value value_int(int64_t integer);
struct value value_float(double real);
struct value value_string(const char *string);

static inline bool value_is_sequence(struct value value)
{
    return value.kind == VALUE_LIST || value.kind == VALUE_TUPLE;
}

/* Booleans count as numbers. */
bool value_is_number(struct value value);
double value_to_double(struct value value);

/* A total order: numbers by size (1 equals 1.0), then strings, then lists. */
int value_compare(struct value a, struct value b);
/* For a map of numbers and strings: equal where value_compare finds them so. */
struct key value_key(struct value value);

/* As a macro or a placeholder gets it: booleans as 1 and 0, strings bare,
 * floats always with a point or an exponent. */
void value_print(struct text *out, struct value value);
void value_to_json(struct json_writer *json, const char *name,
                   struct value value);
/* For nodes of json_parse or document_parse: 1.0 stays a float, and integers
 * keep all 64 bits. False for null and objects. */
bool value_from_json(struct arena *arena, const cJSON *node,
                     struct value *value);
/* As typed in a cell or an option: a number, true or false, else a string. */
struct value value_from_text(struct arena *arena, const char *text);

/* NULL if `name` is absent. */
const struct value *bindings_get(const struct bindings *bindings,
                                 const char *name);
/* "A=1 B=x", safe on a terminal. */
const char *bindings_describe(struct arena *arena,
                              const struct bindings *bindings);
/* The same for any order of the names. */
struct key bindings_key(const struct bindings *bindings);
void bindings_to_json(struct json_writer *json, const char *name,
                      const struct bindings *bindings);
bool bindings_from_json(struct arena *arena, const cJSON *object,
                        struct bindings *bindings);
