/* JSON as people type and save it: comments, trailing commas, any usual
 * encoding. Each node keeps its place, so that errors can point at it. */
#pragma once

#include "core/base/error.h"
#include "core/base/json.h"

enum {
    DOCUMENT_MAX_DEPTH = 64
};

struct document {
    struct source source; /* as UTF-8 */
    const cJSON *root;
};

bool document_parse(struct arena *arena, const char *name, struct bytes raw,
                    struct document *doc, struct error *err);
bool document_read(struct arena *arena, const char *path, size_t limit,
                   struct document *doc, struct error *err);

/* Where the value of `node` starts in the source. */
size_t document_offset(const struct document *doc, const cJSON *node);

#define error_at_node(err, doc, node, ...)                                     \
    error_at(err, &(doc)->source, document_offset(doc, node), __VA_ARGS__)

/* As error_at_node, but at the key of a member. */
size_t document_key_offset(const struct document *doc, const cJSON *member);
#define error_at_key(err, doc, member, ...)                                    \
    error_at(err, &(doc)->source, document_key_offset(doc, member), __VA_ARGS__)

/* "a number", "a list": for messages. */
const char *document_kind(const cJSON *node);

/* Fails unless `node` is an object whose keys are all in `known`, which ends
 * with NULL. Suggests the nearest. */
bool document_check_keys(const struct document *doc, const cJSON *node,
                         const char *const *known, struct error *err);

/* Each leaves `out` alone if `object` lacks `key`, and fails on a wrong type.
 */
bool document_string(const struct document *doc, const cJSON *object,
                     const char *key, const char **out, struct error *err);
bool document_number(const struct document *doc, const cJSON *object,
                     const char *key, double *out, struct error *err);
bool document_bool(const struct document *doc, const cJSON *object,
                   const char *key, bool *out, struct error *err);
