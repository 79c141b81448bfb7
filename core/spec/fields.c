#include "core/base/encoding.h"
#include "core/spec/reader.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    MAX_NAMES_SHOWN = 24
};

struct origin origin_of(const struct reader *r, const cJSON *node)
{
    return (struct origin){&r->doc->source, document_offset(r->doc, node),
                           cJSON_IsString(node)};
}

struct origin key_origin(const struct reader *r, const cJSON *member)
{
    return (struct origin){&r->doc->source, document_key_offset(r->doc, member),
                           false};
}

struct origin option_origin(struct arena *arena, const char *option,
                            const char *text)
{
    struct source *source = NEW(arena, struct source, 1);

    *source = (struct source){option, text, strlen(text)};
    return (struct origin){.source = source};
}

static const char *label(const struct reader *r, const cJSON *node)
{
    return node && node->string ? arena_printf(r->arena, "'%s'", node->string)
                                : "this";
}

static bool fail_kind(const struct reader *r, const cJSON *node,
                      const char *wanted)
{
    return fail_node(r, node, "%s must be %s, not %s", label(r, node), wanted,
                     document_kind(node));
}

static bool check_size(const struct reader *r, const cJSON *node, size_t limit)
{
    size_t size = (size_t)cJSON_GetArraySize(node);

    return size <= limit ||
           fail_node(r, node, "%s has %zu entries, over the limit of %zu",
                     label(r, node), size, limit);
}

bool expect_object(const struct reader *r, const cJSON *node, size_t limit)
{
    if (node && !cJSON_IsObject(node))
        return fail_kind(r, node, "an object");
    return check_size(r, node, limit);
}

bool expect_list(const struct reader *r, const cJSON *node, size_t limit)
{
    if (node && !cJSON_IsArray(node))
        return fail_kind(r, node, "a list");
    return check_size(r, node, limit);
}

const cJSON *first_item(const cJSON *node)
{
    return node && cJSON_IsArray(node) ? node->child : node;
}

const cJSON *next_item(const cJSON *node, const cJSON *item)
{
    return item == node ? NULL : item->next;
}

bool read_scalar(const struct reader *r, const cJSON *node, struct value *value)
{
    return (!cJSON_IsArray(node) && value_from_json(r->arena, node, value)) ||
           fail_kind(r, node, "a number, a string or a boolean");
}

bool read_expr(const struct reader *r, const cJSON *node,
               const struct expr **expr)
{
    struct value value;

    if (!node)
        return true;
    if (cJSON_IsString(node))
        *expr = expr_parse(r->arena, r->names, node->valuestring,
                           origin_of(r, node), r->err);
    else if (value_from_json(r->arena, node, &value))
        *expr = expr_constant(r->arena, value, origin_of(r, node));
    else
        return fail_kind(r, node, "a number or an expression");
    return *expr != NULL;
}

static bool parse_template(const struct reader *r, const cJSON *node,
                           const struct extra *extras,
                           const struct template **template)
{
    if (!cJSON_IsString(node))
        return fail_kind(r, node, "a string");
    *template = template_parse(r->arena, r->names, node->valuestring,
                               origin_of(r, node), extras, r->err);
    return *template != NULL;
}

bool read_template(const struct reader *r, const cJSON *node,
                   const struct template **template)
{
    if (cJSON_IsString(node) && !*node->valuestring)
        return fail_node(r, node, "%s is empty", label(r, node));
    return !node || parse_template(r, node, NULL, template);
}

bool read_templates(const struct reader *r, const cJSON *node,
                    const struct extra *extras, struct templates *list)
{
    *list = (struct templates){0};
    if (node && !cJSON_IsArray(node) && !cJSON_IsString(node))
        return fail_kind(r, node, "a string or a list of strings");
    if (!check_size(r, node, SPEC_MAX_ITEMS))
        return false;
    FOR_EACH_ITEM (item, node) {
        const struct template *template;

        if (!parse_template(r, item, extras, &template))
            return false;
        PUSH(r->arena, list->items, list->count) = template;
    }
    return true;
}

bool spec_templates(const struct spec *spec, const struct stage *stage,
                    const cJSON *node, const struct extra *extras,
                    struct templates *list, struct error *err)
{
    struct reader r = {spec->arena, &spec->doc, stage->names, NULL, err};

    return read_templates(&r, node, extras, list);
}

const char *suggestion(struct arena *arena, const char *word,
                       const char *const *known, size_t count)
{
    const char *near = nearest_word(word, known, count);
    struct text text = {.arena = arena};

    if (near)
        return arena_printf(arena, "; did you mean '%s'?", near);
    if (!count)
        return "; there are none";
    for (size_t i = 0; i < count && i < MAX_NAMES_SHOWN; i++)
        text_printf(&text, "%s%s", i ? ", " : "; known: ", known[i]);
    if (count > MAX_NAMES_SHOWN)
        text_add(&text, ", ...");
    return text_string(&text);
}

bool read_choice(const struct reader *r, const cJSON *node,
                 const char *const *choices, int *index)
{
    size_t count = 0;

    if (!node)
        return true;
    if (!cJSON_IsString(node))
        return fail_kind(r, node, "a string");
    for (; choices[count]; count++)
        if (strcmp(choices[count], node->valuestring) == 0) {
            *index = (int)count;
            return true;
        }
    return fail_node(r, node, "%s cannot be '%s'%s", label(r, node),
                     node->valuestring,
                     suggestion(r->arena, node->valuestring, choices, count));
}

bool read_count(const struct reader *r, const cJSON *node, int least, int most,
                int *count)
{
    if (!node)
        return true;
    if (!cJSON_IsNumber(node) || node->valuedouble < least ||
        node->valuedouble > most || fmod(node->valuedouble, 1) != 0)
        return fail_node(r, node, "%s must be a whole number from %d to %d",
                         label(r, node), least, most);
    *count = (int)node->valuedouble;
    return true;
}

bool read_data_file(const struct reader *r, const cJSON *node, const char *path,
                    struct source *source)
{
    const char *working = r->spec->options->working_folder, *found = path;
    struct error cause;
    struct bytes raw;

    if (!node && strcmp(working, inputs_folder(r->spec->inputs)) != 0)
        found = path_join(r->arena, working, path);
    if (inputs_read(r->spec->inputs, found, SPEC_MAX_DATA_BYTES, &raw, &cause))
        return encoding_decode(r->arena, path, raw, source, r->err);
    return node ? fail_node(r, node, "%s", cause.text)
                : error_input(r->err, "%s", cause.text);
}

bool looks_like_json(const struct source *source)
{
    const char *at = source->text, *end = at + source->size;

    while (at < end && isspace((unsigned char)*at))
        at++;
    if (ends_with(source->name, ".csv") || ends_with(source->name, ".tsv"))
        return false;
    return ends_with(source->name, ".json") || (at < end && strchr("[{/", *at));
}
