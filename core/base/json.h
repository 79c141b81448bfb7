/* JSON that programs wrote. cJSON parses it; we print it, since cJSON's printer
 * loses bits. For files that people type, see document.h. */
#pragma once

#include "core/base/hash.h"

#include <cjson/cJSON.h>

/* NULL unless all of `text` is one value. The nodes live in `arena`: never
 * call cJSON_Delete, or cJSON's functions that allocate. Each node's `valueint`
 * is its offset in `text`, and a number's `valuestring` is its spelling. */
cJSON *json_parse(struct arena *arena, struct bytes text);

/* Each looks `name` up by exact case. A NULL object, a missing member or one of
 * another type gives NULL, false or the fallback. */
const cJSON *json_get(const cJSON *object, const char *name);
const char *json_get_string(const cJSON *object, const char *name,
                            const char *fallback);
double json_get_number(const cJSON *object, const char *name, double fallback);
/* 0 unless it is a number that can count something. */
int64_t json_get_count(const cJSON *object, const char *name);
bool json_get_bool(const cJSON *object, const char *name);
bool json_get_key(const cJSON *object, const char *name, struct key *key);
struct strings json_get_strings(struct arena *arena, const cJSON *object,
                                const char *name);

/* Starts as {.out = ...}. Containers nested up to `pretty_depth` get a line for
 * each member; deeper ones stay on one line. */
struct json_writer {
    struct text *out;
    int pretty_depth;
    int depth;
    bool after_value;
};

/* `name` is the member's name inside an object, and NULL elsewhere. */
void json_object(struct json_writer *json, const char *name);
void json_end_object(struct json_writer *json);
void json_array(struct json_writer *json, const char *name);
void json_end_array(struct json_writer *json);
/* NULL is null. Invalid UTF-8 becomes U+FFFD. */
void json_string(struct json_writer *json, const char *name, const char *text);
void json_strings(struct json_writer *json, const char *name,
                  const struct strings *list);
void json_int(struct json_writer *json, const char *name, int64_t number);
/* Exact. What is not finite is null. */
void json_number(struct json_writer *json, const char *name, double number);
/* Six significant digits: for what was measured. */
void json_figure(struct json_writer *json, const char *name, double number);
void json_interval(struct json_writer *json, const char *name, double low,
                   double high);
void json_bool(struct json_writer *json, const char *name, bool truth);
void json_key(struct json_writer *json, const char *name, struct key key);
void json_node(struct json_writer *json, const char *name, const cJSON *node);
/* `text` is JSON already. */
void json_raw(struct json_writer *json, const char *name, const char *text);
/* Starts a member whose value the caller appends to `out`. */
void json_member(struct json_writer *json, const char *name);
