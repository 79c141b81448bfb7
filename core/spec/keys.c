#include "core/spec/reader.h"

#include <string.h>

enum {
    STAGED = LEVEL_SPEC | LEVEL_STAGE,
    ANYWHERE = STAGED | LEVEL_REFERENCE,
};

/* What an inner object gets of a key that it lacks. */
enum inheritance {
    INHERIT_NEVER,
    INHERIT_ALWAYS,
    INHERIT_MEMBERS,  /* also if it has the key: the members that it lacks */
    INHERIT_BACKEND,  /* only under the same back end */
    INHERIT_LAUNCHES, /* unless it names kernels of its own */
};

static const struct spec_key {
    const char *name;
    unsigned levels, takes;
    enum inheritance inheritance;
} spec_keys[] = {
    {"$schema", LEVEL_SPEC, 0, INHERIT_NEVER},
    {"name", STAGED, 0, INHERIT_NEVER},
    {"backend", ANYWHERE, 0, INHERIT_NEVER},
    {"problems", STAGED, 0, INHERIT_ALWAYS},
    {"parameters", LEVEL_SPEC, 0, INHERIT_ALWAYS},
    {"configs", LEVEL_SPEC, 0, INHERIT_ALWAYS},
    {"spaces", LEVEL_SPEC, 0, INHERIT_ALWAYS},
    {"space", LEVEL_SPEC, 0, INHERIT_ALWAYS},
    {"constraints", STAGED, 0, INHERIT_ALWAYS},
    {"derived", STAGED, 0, INHERIT_MEMBERS},
    {"baseline", STAGED, 0, INHERIT_ALWAYS},
    {"flops", STAGED, 0, INHERIT_ALWAYS},
    {"objective", STAGED, 0, INHERIT_ALWAYS},
    {"measure", STAGED, 0, INHERIT_MEMBERS},
    {"search", STAGED, 0, INHERIT_NEVER},
    {"timeouts", STAGED, 0, INHERIT_MEMBERS},
    {"devices", STAGED, 0, INHERIT_BACKEND},
    {"stages", LEVEL_SPEC, 0, INHERIT_NEVER},
    {"top", LEVEL_STAGE, 0, INHERIT_NEVER},
    {"per", LEVEL_REFERENCE, 0, INHERIT_NEVER},
    {"files", LEVEL_REFERENCE, 0, INHERIT_NEVER},
    {"source", ANYWHERE, TAKES_SOURCE, INHERIT_BACKEND},
    {"compiler", ANYWHERE, TAKES_SOURCE, INHERIT_BACKEND},
    {"flags", ANYWHERE, TAKES_SOURCE, INHERIT_BACKEND},
    {"inputs", ANYWHERE, TAKES_SOURCE, INHERIT_BACKEND},
    {"defines", ANYWHERE, TAKES_SOURCE, INHERIT_MEMBERS},
    {"pass", STAGED, TAKES_SOURCE, INHERIT_MEMBERS},
    {"kernel", ANYWHERE, TAKES_ARGUMENTS, INHERIT_LAUNCHES},
    {"launches", ANYWHERE, TAKES_ARGUMENTS, INHERIT_LAUNCHES},
    {"arguments", STAGED, TAKES_ARGUMENTS, INHERIT_ALWAYS},
    /* In a reference: the names of those that it takes. */
    {"arguments", LEVEL_REFERENCE, TAKES_ARGUMENTS, INHERIT_NEVER},
    {"reference", STAGED, TAKES_ARGUMENTS, INHERIT_ALWAYS},
    {"tolerance", STAGED, TAKES_ARGUMENTS, INHERIT_MEMBERS},
    {"block", ANYWHERE, TAKES_GRID, INHERIT_BACKEND},
    {"grid", ANYWHERE, TAKES_GRID, INHERIT_BACKEND},
    {"shared", ANYWHERE, TAKES_GRID, INHERIT_BACKEND},
};

static bool is_taken(const struct spec_key *key, const struct backend *backend)
{
    return (key->takes & backend->takes) == key->takes;
}

static bool is_own_key(const struct backend *backend, const char *name)
{
    for (const char *const *key = backend->keys; key && *key; key++)
        if (strcmp(*key, name) == 0)
            return true;
    return false;
}

/* The row for `level`, else any of that name, else NULL. */
static const struct spec_key *find_key(const char *name, enum level level)
{
    const struct spec_key *found = NULL;

    for (size_t i = 0; i < COUNT(spec_keys); i++)
        if (strcmp(spec_keys[i].name, name) == 0 &&
            (!found || spec_keys[i].levels & level))
            found = &spec_keys[i];
    return found;
}

bool check_keys(const struct reader *r, const cJSON *object, enum level level,
                const struct backend *backend)
{
    struct strings known = {0};
    const cJSON *member;

    cJSON_ArrayForEach (member, object) {
        const struct spec_key *key = find_key(member->string, level);

        if (!key || is_own_key(backend, member->string))
            continue;
        if (!(key->levels & level))
            return fail_key(r, member, "'%s' cannot stand %s", key->name,
                            level == LEVEL_SPEC    ? "at the top of the spec"
                            : level == LEVEL_STAGE ? "in a stage"
                                                   : "in the reference");
        if (!is_taken(key, backend))
            return fail_key(r, member,
                            "unknown key '%s': the '%s' back end takes none",
                            key->name, backend->name);
    }
    for (size_t i = 0; i < COUNT(spec_keys); i++)
        if (spec_keys[i].levels & level && is_taken(&spec_keys[i], backend))
            strings_add(r->arena, &known, spec_keys[i].name);
    for (const char *const *key = backend->keys; key && *key; key++)
        if (!strings_contain(&known, *key))
            strings_add(r->arena, &known, *key);
    return document_check_keys(r->doc, object, known.items, r->err);
}

static cJSON *add_copy(struct arena *arena, cJSON *object, const cJSON *member)
{
    cJSON *copy = arena_copy(arena, member, sizeof *member);
    cJSON **end = &object->child;

    while (*end)
        end = &(*end)->next;
    copy->next = copy->prev = NULL;
    *end = copy;
    return copy;
}

/* Gives `object`, a copy, a list of members of its own. */
static void copy_members(struct arena *arena, cJSON *object)
{
    const cJSON *member = object->child;

    for (object->child = NULL; member; member = member->next)
        add_copy(arena, object, member);
}

static void inherit_members(struct arena *arena, cJSON *object,
                            const cJSON *outer)
{
    const cJSON *member;

    if (!cJSON_IsObject(object) || !cJSON_IsObject(outer) ||
        cJSON_GetArraySize(object) > SPEC_MAX_NAMES)
        return;
    copy_members(arena, object);
    cJSON_ArrayForEach (member, outer)
        if (!json_get(object, member->string))
            add_copy(arena, object, member);
}

static enum inheritance inheritance_of(const char *name, enum level level,
                                       const struct backend *backend)
{
    const struct spec_key *key = find_key(name, level);

    if (!key || (!is_taken(key, backend) && is_own_key(backend, name)))
        return INHERIT_BACKEND;
    if (!is_taken(key, backend) ||
        (level == LEVEL_REFERENCE && !(key->levels & level)))
        return INHERIT_NEVER;
    return key->inheritance;
}

const cJSON *inherit_keys(struct arena *arena, const cJSON *object,
                          enum level level, const struct backend *backend,
                          const cJSON *outer, bool same_backend)
{
    cJSON *merged = arena_copy(arena, object, sizeof *object);
    bool own_kernels =
        json_get(object, "kernel") || json_get(object, "launches");
    bool related = same_backend || level == LEVEL_STAGE;
    const cJSON *member;

    copy_members(arena, merged);
    cJSON_ArrayForEach (member, outer) {
        enum inheritance how = inheritance_of(member->string, level, backend);
        cJSON *own = cJSON_GetObjectItemCaseSensitive(merged, member->string);

        if (how == INHERIT_NEVER || (how == INHERIT_MEMBERS && !related) ||
            (how == INHERIT_BACKEND && !same_backend) ||
            (how == INHERIT_LAUNCHES && own_kernels))
            continue;
        if (!own)
            add_copy(arena, merged, member);
        else if (how == INHERIT_MEMBERS)
            inherit_members(arena, own, member);
    }
    return merged;
}

bool read_backend(const struct reader *r, const cJSON *object,
                  const struct backend *const *backends,
                  const struct backend *fallback,
                  const struct backend **backend)
{
    const cJSON *node = json_get(object, "backend"), *member;
    struct strings names = {0};
    int index = 0;

    *backend = fallback;
    if (!node && fallback)
        return true;
    for (size_t i = 0; backends[i]; i++)
        strings_add(r->arena, &names, backends[i]->name);
    if (!names.count)
        return error_job(r->err, "this build has no back end");
    if (!read_choice(r, node, names.items, &index))
        return false;
    *backend = backends[index];
    if (node)
        return true;
    cJSON_ArrayForEach (member, object)
        if (nearest_word(member->string, (const char *[]){"backend"}, 1))
            return fail_key(r, member,
                            "unknown key '%s'; did you mean 'backend'?",
                            member->string);
    return fail_node(r, object, "the spec lacks 'backend'%s",
                     suggestion(r->arena, "", names.items, names.count));
}
