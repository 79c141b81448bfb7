#include "core/spec/perf_config.h"
#include "core/spec/reader.h"
#include "core/spec/rows.h"

#include <string.h>
#include <strings.h>

/* Columns of our own tables that say how a configuration did. */
static const char *const result_columns[] = {"time_ms", "status", "detail",
                                             "problem", "device", "speedup"};

static bool add_config(const struct reader *r, struct listed_config config,
                       struct config_list *list)
{
    if (list->count == SPEC_MAX_CONFIGS)
        return error_at(r->err, config.origin.source, config.origin.offset,
                        "more configurations than the limit of %d",
                        SPEC_MAX_CONFIGS);
    PUSH(r->arena, list->items, list->count) = config;
    return true;
}

/* "A=1 B=2" or "A=1,B=2". Any other text is one value without a name. */
static struct bindings split_config(struct arena *arena, const char *text)
{
    char separator = strchr(text, ',') ? ',' : strchr(text, ';') ? ';' : ' ';
    struct strings pairs = split_list(arena, text, separator);
    const char **names = NEW(arena, const char *, pairs.count + 1);
    struct value *values = NEW(arena, struct value, pairs.count + 1);
    size_t count = 0;

    for (; count < pairs.count; count++) {
        const char *pair = pairs.items[count], *equals = strchr(pair, '=');

        names[count] =
            arena_copy(arena, pair, equals ? (size_t)(equals - pair) : 0);
        if (!equals || !is_identifier(names[count]))
            break;
        values[count] = value_from_text(arena, equals + 1);
    }
    if (count && count == pairs.count)
        return (struct bindings){count, names, values};
    names[0] = "";
    values[0] = value_from_text(arena, text);
    return (struct bindings){1, names, values};
}

static bool add_node(const struct reader *r, const cJSON *node,
                     struct config_list *list)
{
    struct listed_config config = {.origin = origin_of(r, node)};
    const cJSON *member;
    struct value value;

    if (cJSON_IsString(node)) {
        config.bindings = split_config(r->arena, node->valuestring);
        return add_config(r, config, list);
    }
    if (!expect_object(r, node, SPEC_MAX_NAMES))
        return false;
    cJSON_ArrayForEach (member, node)
        if (!read_scalar(r, member, &value))
            return false;
    return bindings_from_json(r->arena, node, &config.bindings) &&
           add_config(r, config, list);
}

/* Finds the configurations in a list, in what `ctuner cover` prints, or, as the
 * winners, in results.json. */
static bool add_nodes(const struct reader *r, const cJSON *node,
                      struct config_list *list)
{
    static const char *const wrappers[] = {"groups", "configs", "problems",
                                           "best", "config"};

    FOR_EACH_ITEM (item, node) {
        const cJSON *inner = NULL;

        for (size_t i = 0; i < COUNT(wrappers) && !inner; i++) {
            inner = json_get(item, wrappers[i]);
            if (!cJSON_IsArray(inner) && !cJSON_IsObject(inner))
                inner = NULL;
        }
        if (!inner && cJSON_IsArray(json_get(item, "candidates")))
            continue; /* a problem without a winner */
        if (!(inner ? add_nodes(r, inner, list) : add_node(r, item, list)))
            return false;
    }
    return true;
}

static void drop_result_columns(struct value_rows *rows)
{
    for (size_t i = 0; i < rows->table.ncolumns; i++)
        for (size_t j = 0; j < COUNT(result_columns); j++)
            if (strcasecmp(rows->names[i], result_columns[j]) == 0 &&
                !strings_contain(rows->needed, rows->names[i]))
                rows->names[i] = "";
}

static bool add_table(const struct reader *r, const struct source *source,
                      const struct strings *parameters,
                      struct config_list *list)
{
    struct value_rows rows;
    int joined;

    if (!value_rows_open(r->arena, source, parameters, &rows, r->err))
        return false;
    drop_result_columns(&rows);
    joined = table_column(&rows.table, "config");
    if (joined >= 0 && strings_contain(parameters, rows.names[joined]))
        joined = -1;
    for (;;) {
        struct listed_config config = {.origin.source = source};
        bool more;

        if (!table_next(&rows.table, &more, r->err))
            return false;
        if (!more)
            return true;
        config.origin.offset = table_offset(&rows.table, 0);
        if (joined >= 0)
            config.bindings = split_config(r->arena, rows.table.cells[joined]);
        else if (!value_rows_get(&rows, &config.bindings, r->err))
            return false;
        if (!add_config(r, config, list))
            return false;
    }
}

bool read_config_list(const struct reader *r, const cJSON *node,
                      const struct strings *parameters,
                      struct config_list *list)
{
    struct document *doc = NEW(r->arena, struct document, 1);
    struct reader inner = *r;
    struct source *source = &doc->source;

    if (!cJSON_IsString(node) || !r->spec)
        return add_nodes(r, node, list);
    if (!read_data_file(r, node, node->valuestring, source))
        return false;
    if (!looks_like_json(source))
        return add_table(r, source, parameters, list);
    inner.doc = doc;
    return document_parse(r->arena, source->name,
                          (struct bytes){source->text, source->size}, doc,
                          r->err) &&
           add_nodes(&inner, doc->root, list);
}

/* The values that a parameter has for every problem, if it does. */
struct known {
    struct value list;
    struct map by_key; /* of the first `nmapped`: a baseline needs few */
    size_t nmapped;
};

static struct known *known_values(const struct reader *r,
                                  const struct space_def *def)
{
    struct known *known = NEW(r->arena, struct known, def->nparameters);

    for (size_t i = 0; i < def->nparameters; i++) {
        const struct parameter *parameter = &def->parameters[i];
        const struct expr *values = parameter->values;
        struct value list;

        if (fixed_values(r, values ? values : parameter->spec_values, &list))
            known[i] = (struct known){.list = list, .by_key.arena = r->arena};
    }
    return known;
}

static const struct value *find_known(struct known *known, struct value value)
{
    struct key key = value_key(value);
    const struct value *found;

    while (!(found = map_get(&known->by_key, key)) &&
           known->nmapped < known->list.count) {
        const struct value *item = &known->list.items[known->nmapped++];

        if (!value_is_sequence(*item) &&
            !map_get(&known->by_key, value_key(*item)))
            map_put(&known->by_key, value_key(*item), (void *)item);
    }
    return found;
}

/* Spells `value` as the parameter's list does: 1 for 1.0, and "16" for the 16
 * that a table's cell gives. */
static struct value as_listed(struct known *known, struct value value)
{
    const struct value *item = find_known(known, value);

    if (!item && known->list.count && value.kind != VALUE_STRING) {
        char room[32]; /* holds any number */
        struct text text = {.data = room, .capacity = sizeof room};

        value_print(&text, value);
        item = find_known(known, value_string(room));
    }
    return item ? *item : value;
}

/* For several parameters, one bare text may be a perf config of rocMLIR. */
static struct bindings name_values(struct arena *arena,
                                   const struct bindings *given,
                                   const struct space_def *def)
{
    struct strings parameters = {def->parameter_names, def->nparameters};
    struct bindings named;

    if (def->nparameters > 1 && given->count == 1 && !*given->names[0] &&
        given->values[0].kind == VALUE_STRING &&
        perf_config_bind(arena, given->values[0].string, &parameters, &named))
        return named;
    return *given;
}

static bool resolve_config(const struct reader *r,
                           const struct listed_config *config,
                           const struct space_def *def, struct known *known,
                           const char *what, struct value *values)
{
    struct bindings given = name_values(r->arena, &config->bindings, def);
    struct origin origin = config->origin;

    memset(values, 0, def->nparameters * sizeof *values);
    for (size_t i = 0; i < given.count; i++) {
        const char *name = given.names[i];
        size_t index = 0;

        if (!*name && def->nparameters != 1)
            return error_at(r->err, origin.source, origin.offset,
                            "%s must name its parameters, as in A=1 B=2", what);
        if (*name && !find_parameter(r, def, name, origin, &index))
            return false;
        values[index] = as_listed(&known[index], given.values[i]);
    }
    for (size_t i = 0; i < def->nparameters; i++) {
        if (values[i].kind != VALUE_NONE)
            continue;
        if (known[i].list.count != 1)
            return error_at(r->err, origin.source, origin.offset,
                            "%s lacks the parameter '%s'", what,
                            def->parameters[i].name);
        values[i] = known[i].list.items[0];
    }
    return true;
}

bool resolve_configs(const struct reader *r, const struct config_list *list,
                     const struct space_def *def, const struct value **configs,
                     size_t *count)
{
    struct known *known = known_values(r, def);
    struct value *next =
        NEW(r->arena, struct value, list->count * def->nparameters + 1);
    struct map seen = {.arena = r->arena};

    map_reserve(&seen, list->count);
    *configs = next;
    *count = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct bindings config = {def->nparameters, def->parameter_names, next};
        struct key key;

        if (!resolve_config(r, &list->items[i], def, known,
                            "this configuration", next))
            return false;
        key = bindings_key(&config);
        if (map_get(&seen, key))
            continue;
        map_put(&seen, key, next);
        next += def->nparameters;
        ++*count;
    }
    return true;
}

/* What the spec itself allows, so that --set does not change what an omitted
 * parameter means. */
static struct space_def without_options(struct arena *arena,
                                        const struct space_def *def)
{
    struct space_def own = *def;

    own.parameters = NEW(arena, struct parameter, def->nparameters);
    for (size_t i = 0; i < def->nparameters; i++) {
        own.parameters[i] = def->parameters[i];
        if (own.parameters[i].spec_values)
            own.parameters[i].values = own.parameters[i].spec_values;
    }
    return own;
}

bool read_baseline(const struct reader *r, const cJSON *node,
                   struct stage *stage)
{
    struct space_def def = without_options(r->arena, &stage->space);
    struct value *values = NEW(r->arena, struct value, def.nparameters + 1);
    struct config_list list = {0};
    const cJSON *member;
    size_t index;

    if (!node)
        return true;
    if (!expect_object(r, node, SPEC_MAX_NAMES) || !add_node(r, node, &list))
        return false;
    cJSON_ArrayForEach (member, node)
        if (!find_parameter(r, &def, member->string, key_origin(r, member),
                            &index)) {
            error_note(r->err, "the baseline can set only parameters");
            return false;
        }
    stage->baseline = values;
    stage->baseline_origin = origin_of(r, node);
    return resolve_config(r, &list.items[0], &def, known_values(r, &def),
                          "the baseline", values);
}
