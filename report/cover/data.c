#include "report/cover/data.h"

#include <stdlib.h>
#include <string.h>

static struct key label_key(const struct label *label)
{
    return label->text ? key_of(label->text, strlen(label->text))
                       : bindings_key(&label->fields);
}

static bool regroup(struct cover_data *data, const struct bindings *kind,
                    const struct label *problem, struct bindings *key,
                    struct error *err)
{
    const struct strings *names = &data->group_by;
    struct value *values = NEW(data->arena, struct value, names->count + 1);

    for (size_t i = 0; i < names->count; i++) {
        const struct value *value = bindings_get(kind, names->items[i]);
        struct text text = {.arena = data->arena};

        if (!value)
            value = bindings_get(&problem->fields, names->items[i]);
        if (!value)
            return error_input(err, "--group-by: the problem %s has no '%s'",
                               label_describe(data->arena, problem),
                               names->items[i]);
        value_print(&text, *value);
        values[i] = value_string(text_string(&text));
    }
    *key = (struct bindings){names->count, names->items, values};
    return true;
}

static struct cover_group *group_of(struct cover_data *data,
                                    struct bindings key)
{
    struct cover_group *group = map_get(&data->group_map, bindings_key(&key));

    if (group)
        return group;
    group = NEW(data->arena, struct cover_group, 1);
    group->key = key;
    group->problem_map.arena = group->config_map.arena = data->arena;
    data->group_map.arena = data->arena;
    map_put(&data->group_map, bindings_key(&key), group);
    PUSH(data->arena, data->groups, data->ngroups) = group;
    return group;
}

struct cover_group *cover_group(struct cover_data *data,
                                const struct bindings *kind,
                                const struct label *problem, struct error *err)
{
    struct bindings key = *kind;

    if (data->regroup && !regroup(data, kind, problem, &key, err))
        return NULL;
    return group_of(data, key);
}

struct cover_problem *cover_problem(struct cover_data *data,
                                    struct cover_group *group,
                                    struct label label)
{
    struct key key = label_key(&label);
    struct cover_problem *problem = map_get(&group->problem_map, key);

    if (problem)
        return problem;
    problem = NEW(data->arena, struct cover_problem, 1);
    problem->label = label;
    map_put(&group->problem_map, key, problem);
    PUSH(data->arena, group->problems, group->nproblems) = problem;
    return problem;
}

struct cover_config *cover_config(struct cover_data *data,
                                  struct cover_group *group, struct label label)
{
    struct key key = label_key(&label);
    struct cover_config *config = map_get(&group->config_map, key);

    if (config)
        return config;
    config = NEW(data->arena, struct cover_config, 1);
    config->label = label;
    config->index = group->nconfigs;
    map_put(&group->config_map, key, config);
    PUSH(data->arena, group->configs, group->nconfigs) = config;
    return config;
}

void cover_add(struct cover_problem *problem, const struct cover_config *config,
               double rate)
{
    if (problem->count == problem->capacity) {
        problem->capacity = problem->capacity ? 2 * problem->capacity : 4;
        problem->entries = xrealloc(
            problem->entries, problem->capacity * sizeof *problem->entries);
    }
    problem->entries[problem->count++] = (struct entry){rate, config->index};
    problem->worked = true;
}

static void merge_problem(struct cover_problem *into,
                          struct cover_problem *from,
                          struct cover_config *const *configs)
{
    struct entry *entries = from->entries;

    if (into->entries) {
        for (size_t i = 0; i < from->count; i++)
            cover_add(into, configs[entries[i].config], entries[i].ratio);
        return;
    }
    for (size_t i = 0; i < from->count; i++)
        entries[i].config = configs[entries[i].config]->index;
    *into = *from;
    from->entries = NULL;
}

void cover_data_merge(struct cover_data *data, struct cover_data *other)
{
    for (size_t g = 0; g < other->ngroups; g++) {
        const struct cover_group *from = other->groups[g];
        struct cover_group *into = group_of(data, from->key);
        struct cover_config **configs =
            NEW(data->arena, struct cover_config *, from->nconfigs + 1);

        for (size_t i = 0; i < from->nconfigs; i++)
            configs[i] = cover_config(data, into, from->configs[i]->label);
        for (size_t i = 0; i < from->nproblems; i++)
            merge_problem(cover_problem(data, into, from->problems[i]->label),
                          from->problems[i], configs);
    }
}

/* `places` says where each configuration was last put, in any problem. */
static void finish_problem(struct cover_problem *problem, uint32_t *places)
{
    struct entry *entries = problem->entries;
    size_t kept = 0;
    double best = 0;

    for (size_t i = 0; i < problem->count; i++) {
        struct entry entry = entries[i];
        uint32_t *place = &places[entry.config];

        if (*place >= kept || entries[*place].config != entry.config)
            entries[ *place = kept++] = entry;
        else if (entry.ratio > entries[*place].ratio)
            entries[*place] = entry;
        if (entry.ratio > best)
            best = entry.ratio;
    }
    problem->count = kept;
    for (size_t i = 0; i < kept; i++)
        entries[i].ratio /= best;
}

void cover_data_finish(struct cover_data *data)
{
    for (size_t g = 0; g < data->ngroups; g++) {
        const struct cover_group *group = data->groups[g];
        uint32_t *places = NEW(data->arena, uint32_t, group->nconfigs + 1);

        for (size_t p = 0; p < group->nproblems; p++)
            finish_problem(group->problems[p], places);
    }
}

void cover_data_free(struct cover_data *data)
{
    for (size_t g = 0; g < data->ngroups; g++)
        for (size_t p = 0; p < data->groups[g]->nproblems; p++)
            free(data->groups[g]->problems[p]->entries);
}

const char *label_describe(struct arena *arena, const struct label *label)
{
    struct text text = {.arena = arena};

    if (!label->text)
        return bindings_describe(arena, &label->fields);
    text_printable(&text, label->text, false);
    return text_string(&text);
}

void label_to_json(struct json_writer *json, const char *name,
                   const struct label *label)
{
    if (label->text)
        json_string(json, name, label->text);
    else
        bindings_to_json(json, name, &label->fields);
}
