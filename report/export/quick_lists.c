#include "report/export/quick_lists.h"

#include "core/spec/perf_config.h"
#include "report/cover/mapped.h"

#include <string.h>

struct collector {
    const struct request *request;
    struct quick_list *lists;
    size_t count;
};

static const char *field(const struct bindings *group, const char *name,
                         const char *option)
{
    const struct value *value = bindings_get(group, name);

    if (option)
        return option;
    return value && value->kind == VALUE_STRING ? value->string : "";
}

static bool is_operation(const char *op)
{
    return !strcmp(op, "gemm") || !strcmp(op, "conv") ||
           !strcmp(op, "attention");
}

static bool add_list(struct collector *all, const struct bindings *group,
                     const struct label *configs, size_t count,
                     struct error *err)
{
    const struct request *request = all->request;
    struct quick_list list = {
        chip_of(request->arena, field(group, "device", request->arch)),
        field(group, "operation", request->op),
        field(group, "data_type", request->data_type),
        {0},
    };
    const char *lacking =
        !list.chip                  ? "a gfx chip; give --arch"
        : !is_operation(list.op)    ? "gemm, conv or attention; give --op"
        : !is_identifier(list.type) ? "a data type; give --data-type"
                                    : NULL;

    if (!count || (request->device &&
                   !strcasestr(field(group, "device", NULL), request->device)))
        return true;
    if (lacking)
        return error_input(err, "the group '%s' does not name %s",
                           bindings_describe(request->arena, group), lacking);
    for (size_t i = 0; i < count; i++) {
        const char *text;

        if (!request_perf_config(request, &configs[i], &text, err))
            return false;
        strings_add(request->arena, &list.configs, text);
    }
    PUSH(request->arena, all->lists, all->count) = list;
    return true;
}

static bool add_stored(struct collector *all, const struct document *doc,
                       const cJSON *node, struct error *err)
{
    struct arena *arena = all->request->arena;
    struct label *configs = NULL;
    struct bindings group;
    size_t count = 0;
    const cJSON *item;

    if (!cJSON_IsObject(json_get(node, "group")) ||
        !bindings_from_json(arena, json_get(node, "group"), &group))
        return error_at_node(err, doc, node, "this entry has no 'group'");
    cJSON_ArrayForEach (item, json_get(node, "configs")) {
        struct label label = {.text = cJSON_GetStringValue(item)};

        if (label.text)
            perf_config_parse(arena, label.text, &label.fields);
        else if (!bindings_from_json(arena, item, &label.fields))
            return error_at_node(err, doc, item, "this is no configuration");
        PUSH(arena, configs, count) = label;
    }
    return add_list(all, &group, configs, count, err);
}

/* Leaves `*stored` false if the file holds measurements. */
static bool read_stored(struct collector *all, const char *path, bool *stored,
                        struct error *err)
{
    struct arena *arena = all->request->arena;
    struct document doc = {0};
    struct mapped file;
    const cJSON *group;

    *stored = false;
    if (!strcmp(path, "-"))
        return true;
    if (!mapped_open(arena, path, &file, err))
        return false;

    struct bytes text = {file.source.text, file.source.size};
    bool likely = text.data[strspn(text.data, " \t\r\n")] == '{' &&
                  strstr(text.data, "\"groups\"");

    if (likely)
        text.data = arena_copy(arena, text.data, text.size);
    mapped_close(&file);
    if (likely && !document_parse(arena, path, text, &doc, err))
        return false;
    *stored = cJSON_IsArray(json_get(doc.root, "groups"));
    cJSON_ArrayForEach (group, json_get(doc.root, "groups"))
        if (!add_stored(all, &doc, group, err))
            return false;
    return true;
}

static bool add_covers(struct collector *all, const struct strings *files,
                       struct error *err)
{
    struct arena *arena = all->request->arena;
    struct cover cover;

    if (!cover_find(arena, files, &all->request->cover, &cover, err))
        return false;
    for (size_t g = 0; g < cover.ngroups; g++) {
        const struct cover_group *group = cover.groups[g].group;
        struct choice chosen = cover.groups[g].list.configs;
        struct label *configs = NEW(arena, struct label, chosen.count + 1);

        for (size_t i = 0; i < chosen.count; i++)
            configs[i] = group->configs[chosen.sets[i]]->label;
        if (!add_list(all, &group->key, configs, chosen.count, err))
            return false;
    }
    return true;
}

bool quick_lists(const struct request *request, struct quick_list **lists,
                 size_t *count, struct error *err)
{
    struct collector all = {.request = request};
    struct strings measured = {0};

    for (size_t i = 0; i < request->files.count; i++) {
        bool stored;

        if (!read_stored(&all, request->files.items[i], &stored, err))
            return false;
        if (!stored)
            strings_add(request->arena, &measured, request->files.items[i]);
    }
    if (measured.count && !add_covers(&all, &measured, err))
        return false;
    *lists = all.lists;
    *count = all.count;
    return all.count || error_job(err, "there is no list to export");
}
