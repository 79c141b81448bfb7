#include "report/rules.h"

const struct rules *rules_read(struct arena *arena, const char *path,
                               const struct stage_result *stage,
                               struct error *err)
{
    struct rules *rules = NEW(arena, struct rules, 1);
    const char *name = arena_printf(arena, "the definition in %s", path);

    rules->names = names_new(arena);
    for (size_t p = 0; p < stage->nproblems; p++)
        for (size_t i = 0; i < stage->problems[p].problem.count; i++)
            names_add(rules->names, stage->problems[p].problem.names[i]);
    if (!stage->definition)
        return rules;
    if (!document_parse(arena, name, bytes_of(stage->definition), &rules->doc,
                        err) ||
        !space_def_read(arena, &rules->doc, rules->doc.root, rules->names,
                        &rules->space, err))
        return NULL;

    /* A back end that makes its own space may leave it out. */
    rules->known = rules->space.nparameters > 0;
    for (size_t i = 0; i < rules->space.nparameters; i++)
        if (!rules->space.is_list && !rules->space.parameters[i].values)
            rules->known = false;
    if (!rules->known)
        rules->space = (struct space_def){0};
    return rules;
}

struct env rules_env(struct arena *arena, const struct rules *rules,
                     const struct problem_result *result)
{
    struct env env = env_new(arena, rules->names);

    env.slots[SLOT_CORES] = value_int(result->cores);
    env.slots[SLOT_MAX_THREADS] = value_int(result->max_threads);
    env.slots[SLOT_MAX_SHARED] = value_int(result->max_shared);
    return env;
}

bool rules_check(struct arena *arena, const struct rules *rules,
                 const struct problem_result *result,
                 const struct bindings *config, const char **why,
                 struct error *err)
{
    const struct space_def *def = &rules->space;
    struct value *values = NEW(arena, struct value, def->nparameters + 1);
    struct bindings ordered = {def->nparameters, def->parameter_names, values};
    struct env env = rules_env(arena, rules, result);

    for (size_t i = 0; i < config->count; i++)
        if (!bindings_get(&ordered, config->names[i])) {
            *why = arena_printf(arena, "there is no parameter %s",
                                config->names[i]);
            return true;
        }
    for (size_t i = 0; i < def->nparameters; i++) {
        const struct value *value = bindings_get(config, ordered.names[i]);

        if (!value) {
            *why = arena_printf(arena, "it does not set the parameter %s",
                                ordered.names[i]);
            return true;
        }
        values[i] = *value;
    }
    env_bind(&env, &result->problem);
    return space_def_check(def, &env, values, true, why, err);
}
