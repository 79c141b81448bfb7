#include "report/cover/filter.h"

#include "core/expr/expr.h"
#include "core/spec/perf_config.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct condition {
    struct names *names;
    const struct expr *expr;
    bool uses_problem;
    int config_slot, problem_slot; /* -1 if their text is not used */
    struct env env;
};

/* What is known of a configuration so far. */
struct judged {
    struct bindings inner;
    bool known, truth;
};

/* A configuration whose one parameter is a perf config has its fields. */
static struct bindings inner_fields(struct arena *arena,
                                    const struct label *label)
{
    const char *text =
        label->text ? NULL : perf_config_print(arena, &label->fields);
    struct bindings fields = {0};

    if (text)
        perf_config_parse(arena, text, &fields);
    return fields;
}

static bool splits_k(const struct bindings *fields)
{
    for (size_t i = 0; i < fields->count; i++) {
        const char *name = fields->names[i];
        struct value value = fields->values[i];

        if (!strcasestr(name, "splitk") && !strcasestr(name, "split_k"))
            continue;
        if (value.kind == VALUE_BOOL
                ? value.integer
                : value_is_number(value) && value_to_double(value) > 1)
            return true;
    }
    return false;
}

/* Later layouts add fields, and leave splitK where it was. */
static bool text_splits_k(const char *text)
{
    bool attention = starts_with(text, "attn:");
    const char *version = attention ? text + strlen("attn:") : text;
    char *field;
    long number = *version == 'v' ? strtol(version + 1, &field, 10) : 0;

    if (number < 2 || *field != ':')
        return false;

    int index = attention ? 7 + (number >= 3) : 6 + (number >= 4);

    while (field && index--)
        field = strchr(field + 1, ',');
    return field && strtol(field + 1, NULL, 10) > 1;
}

static bool config_splits_k(struct arena *arena, const struct label *label)
{
    const char *text =
        label->text ? label->text : perf_config_print(arena, &label->fields);

    return splits_k(&label->fields) || (text && text_splits_k(text));
}

void filter_split_k(struct cover_data *data)
{
    for (size_t g = 0; g < data->ngroups; g++) {
        const struct cover_group *group = data->groups[g];
        bool *splits = NEW(data->arena, bool, group->nconfigs + 1);

        for (size_t c = 0; c < group->nconfigs; c++)
            splits[c] = config_splits_k(data->arena, &group->configs[c]->label);
        for (size_t p = 0; p < group->nproblems; p++) {
            struct cover_problem *problem = group->problems[p];
            size_t kept = 0;

            for (size_t i = 0; i < problem->count; i++)
                if (!splits[problem->entries[i].config])
                    problem->entries[kept++] = problem->entries[i];
            problem->count = kept;
        }
    }
}

static void add_names(struct names *names, const struct bindings *fields)
{
    for (size_t i = 0; i < fields->count; i++)
        names_add(names, fields->names[i]);
}

/* Returns the first slot that belongs to problems. */
static size_t collect_names(struct cover_data *data, struct names *names)
{
    names_add(names, "config");
    for (size_t g = 0; g < data->ngroups; g++) {
        add_names(names, &data->groups[g]->key);
        for (size_t c = 0; c < data->groups[g]->nconfigs; c++) {
            const struct label *label = &data->groups[g]->configs[c]->label;
            struct bindings inner = inner_fields(data->arena, label);

            add_names(names, &label->fields);
            add_names(names, &inner);
        }
    }

    size_t first = names_count(names);

    names_add(names, "problem");
    for (size_t g = 0; g < data->ngroups; g++)
        for (size_t p = 0; p < data->groups[g]->nproblems; p++)
            add_names(names, &data->groups[g]->problems[p]->label.fields);
    return first;
}

static void bind_label(struct env *env, int slot, const struct label *label)
{
    if (slot >= 0)
        env->slots[slot] = value_string(
            label->text ? label->text
                        : bindings_describe(env->arena, &label->fields));
    env_bind(env, &label->fields);
}

static bool judge(struct condition *where, const struct cover_group *group,
                  const struct label *config, const struct label *problem,
                  struct judged *judged, struct error *err)
{
    struct env *env = &where->env;

    arena_reset(env->arena);
    memset(env->slots, 0, names_count(where->names) * sizeof *env->slots);
    env_bind(env, &group->key);
    env_bind(env, &judged->inner);
    bind_label(env, where->problem_slot, problem);
    bind_label(env, where->config_slot, config);
    judged->known = !where->uses_problem;
    if (expr_truth(where->expr, env, &judged->truth, err))
        return true;
    error_note(err, "for the configuration %s",
               label_describe(env->arena, config));
    return false;
}

static bool filter_group(struct arena *arena, struct condition *where,
                         const struct cover_group *group, struct error *err)
{
    struct judged *all = NEW(arena, struct judged, group->nconfigs + 1);

    for (size_t c = 0; c < group->nconfigs; c++)
        all[c].inner = inner_fields(arena, &group->configs[c]->label);
    for (size_t p = 0; p < group->nproblems; p++) {
        struct cover_problem *problem = group->problems[p];
        size_t kept = 0;

        for (size_t i = 0; i < problem->count; i++) {
            uint32_t c = problem->entries[i].config;

            if (!all[c].known && !judge(where, group, &group->configs[c]->label,
                                        &problem->label, &all[c], err))
                return false;
            if (all[c].truth)
                problem->entries[kept++] = problem->entries[i];
        }
        problem->count = kept;
    }
    return true;
}

static int slot_if_used(const struct condition *where, const char *name)
{
    int slot = names_find(where->names, name);

    return expr_uses(where->expr, where->names, slot) ? slot : -1;
}

bool filter_where(struct cover_data *data, const char *condition,
                  struct error *err)
{
    struct source source = {"--where", condition, strlen(condition)};
    struct condition where = {.names = names_new(data->arena)};
    size_t first = collect_names(data, where.names);
    struct arena scratch = {0};
    bool ok = true;

    where.expr = expr_parse(data->arena, where.names, condition,
                            (struct origin){.source = &source}, err);
    if (!where.expr)
        return false;
    for (size_t slot = first; slot < names_count(where.names); slot++)
        where.uses_problem |= expr_uses(where.expr, where.names, slot);
    where.config_slot = slot_if_used(&where, "config");
    where.problem_slot = slot_if_used(&where, "problem");
    where.env = env_new(data->arena, where.names);
    where.env.arena = &scratch;
    for (size_t g = 0; ok && g < data->ngroups; g++)
        ok = filter_group(data->arena, &where, data->groups[g], err);
    arena_free(&scratch);
    return ok;
}
