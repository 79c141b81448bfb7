#include "core/base/document.h"

#include "core/base/document_scan.h"
#include "core/base/encoding.h"
#include "core/base/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static int compare_members(const void *left, const void *right)
{
    const cJSON *a = *(const cJSON *const *)left;
    const cJSON *b = *(const cJSON *const *)right;
    int order = strcmp(a->string, b->string);

    return order ? order : a->valueint - b->valueint;
}

/* A member whose key an earlier one has too, or NULL. */
static const cJSON *repeated_member(const cJSON *object)
{
    size_t count = (size_t)cJSON_GetArraySize(object), filled = 0;
    const cJSON **members, *member, *repeated = NULL;

    if (count < 2)
        return NULL;
    members = xmalloc(count * sizeof *members);
    cJSON_ArrayForEach (member, object)
        members[filled++] = member;
    qsort(members, filled, sizeof *members, compare_members);
    for (size_t i = 1; i < filled && !repeated; i++)
        if (strcmp(members[i - 1]->string, members[i]->string) == 0)
            repeated = members[i];
    free(members);
    return repeated;
}

static bool check_repeats(const struct document *doc, const cJSON *node,
                          struct error *err)
{
    const cJSON *child = cJSON_IsObject(node) ? repeated_member(node) : NULL;

    if (child)
        return error_at_key(err, doc, child, "the key '%s' appears twice",
                            child->string);
    cJSON_ArrayForEach (child, node)
        if (child->child && !check_repeats(doc, child, err))
            return false;
    return true;
}

bool document_parse(struct arena *arena, const char *name, struct bytes raw,
                    struct document *doc, struct error *err)
{
    struct bytes strict;

    if (!encoding_decode(arena, name, raw, &doc->source, err) ||
        !document_scan(arena, &doc->source, &strict, err))
        return false;
    doc->root = json_parse(arena, strict);
    if (!doc->root)
        return error_input(err, "%s: cannot be read as JSON", name);
    return check_repeats(doc, doc->root, err);
}

bool document_read(struct arena *arena, const char *path, size_t limit,
                   struct document *doc, struct error *err)
{
    struct bytes raw;

    return file_read(arena, path, limit, &raw, err) &&
           document_parse(arena, path, raw, doc, err);
}

size_t document_offset(const struct document *doc, const cJSON *node)
{
    size_t offset = node ? (size_t)node->valueint : 0;

    return offset < doc->source.size ? offset : 0;
}

/* A key with escapes, or with a comment after it, gives its value's place. */
size_t document_key_offset(const struct document *doc, const cJSON *member)
{
    const char *text = doc->source.text;
    size_t value = document_offset(doc, member), end = value;
    size_t size = member->string ? strlen(member->string) : 0;

    while (end &&
           (isspace((unsigned char)text[end - 1]) || text[end - 1] == ':'))
        end--;
    if (!size || end < size + 2 ||
        memcmp(text + end - size - 1, member->string, size) != 0)
        return value;
    return end - size - 2;
}

const char *document_kind(const cJSON *node)
{
    if (cJSON_IsObject(node))
        return "an object";
    if (cJSON_IsArray(node))
        return "a list";
    if (cJSON_IsString(node))
        return "a string";
    if (cJSON_IsNumber(node))
        return "a number";
    return cJSON_IsBool(node) ? "a boolean" : "null";
}

static bool fail_unknown_key(const struct document *doc, const cJSON *member,
                             const struct strings *known, struct error *err)
{
    const char *near = nearest_word(member->string, known->items, known->count);
    struct arena scratch = {0};
    struct text list = {.arena = &scratch};

    if (near)
        return error_at_key(err, doc, member,
                            "unknown key '%s'; did you mean '%s'?",
                            member->string, near);
    for (size_t i = 0; i < known->count; i++)
        text_printf(&list, "%s%s", i ? ", " : "", known->items[i]);
    error_locate(err, &doc->source, document_key_offset(doc, member),
                 "unknown key '%s'", member->string);
    error_note(err, "known here: %s", text_string(&list));
    arena_free(&scratch);
    return false;
}

static bool fail_kind(const struct document *doc, const cJSON *node,
                      const char *wanted, struct error *err)
{
    if (!node || !node->string)
        return error_at_node(err, doc, node, "expected %s, not %s", wanted,
                             document_kind(node));
    return error_at_node(err, doc, node, "'%s' must be %s, not %s",
                         node->string, wanted, document_kind(node));
}

bool document_check_keys(const struct document *doc, const cJSON *node,
                         const char *const *known, struct error *err)
{
    struct strings list = {(const char **)known, 0};
    const cJSON *member;

    if (!cJSON_IsObject(node))
        return fail_kind(doc, node, "an object", err);
    while (known[list.count])
        list.count++;
    cJSON_ArrayForEach (member, node)
        if (!strings_contain(&list, member->string))
            return fail_unknown_key(doc, member, &list, err);
    return true;
}

bool document_string(const struct document *doc, const cJSON *object,
                     const char *key, const char **out, struct error *err)
{
    const cJSON *node = json_get(object, key);

    if (!node)
        return true;
    if (!cJSON_IsString(node))
        return fail_kind(doc, node, "a string", err);
    *out = node->valuestring;
    return true;
}

bool document_number(const struct document *doc, const cJSON *object,
                     const char *key, double *out, struct error *err)
{
    const cJSON *node = json_get(object, key);

    if (!node)
        return true;
    if (!cJSON_IsNumber(node))
        return fail_kind(doc, node, "a number", err);
    *out = node->valuedouble;
    return true;
}

bool document_bool(const struct document *doc, const cJSON *object,
                   const char *key, bool *out, struct error *err)
{
    const cJSON *node = json_get(object, key);

    if (!node)
        return true;
    if (!cJSON_IsBool(node))
        return fail_kind(doc, node, "true or false", err);
    *out = cJSON_IsTrue(node);
    return true;
}
