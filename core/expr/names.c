/* The names that expressions may use, and which of them an expression reads. */
#include "core/expr/ast.h"

#include <string.h>

struct name {
    int slot;
    const char *text;
    const struct expr *derived, *values;
};

struct names {
    struct arena *arena;
    struct name **items;
    size_t count;
    struct map by_text;
};

static int add_slot(struct names *names, const char *text)
{
    struct name *name = NEW(names->arena, struct name, 1);

    name->slot = (int)names->count;
    name->text = arena_strdup(names->arena, text);
    PUSH(names->arena, names->items, names->count) = name;
    map_put(&names->by_text, key_of(text, strlen(text)), name);
    return name->slot;
}

struct names *names_new(struct arena *arena)
{
    struct names *names = NEW(arena, struct names, 1);

    names->arena = names->by_text.arena = arena;
    add_slot(names, "cores");
    add_slot(names, "max_threads");
    add_slot(names, "max_shared");
    add_slot(names, "time_ms");
    return names;
}

int names_add(struct names *names, const char *name)
{
    int slot = names_find(names, name);

    return slot > SLOT_TIME_MS ? slot : add_slot(names, name);
}

int names_find(const struct names *names, const char *name)
{
    const struct name *found =
        map_get(&names->by_text, key_of(name, strlen(name)));

    return found ? found->slot : -1;
}

size_t names_count(const struct names *names)
{
    return names->count;
}

const char *names_name(const struct names *names, int slot)
{
    return names->items[slot]->text;
}

const struct expr *names_derived(const struct names *names, int slot)
{
    return names->items[slot]->derived;
}

const struct expr *names_values(const struct names *names, int slot)
{
    return names->items[slot]->values;
}

bool names_derive(struct names *names, int slot, const struct expr *expr,
                  struct error *err)
{
    if (expr_uses(expr, names, slot))
        return error_in(err, expr, 0,
                        "'%s' is defined in terms of itself (a cycle)",
                        names_name(names, slot));
    names->items[slot]->derived = expr;
    return true;
}

void names_set_values(struct names *names, int slot, const struct expr *values)
{
    names->items[slot]->values = values;
}

bool names_unknown(const struct names *names, const char *name,
                   const struct expr *expr, size_t offset, struct error *err)
{
    struct arena arena = {0};
    const char **known = NEW(&arena, const char *, names->count);

    for (size_t i = 0; i < names->count; i++)
        known[i] = names->items[i]->text;

    const char *nearest = nearest_word(name, known, names->count);

    if (nearest)
        expr_locate(err, expr, offset, "unknown name '%s'; did you mean '%s'?",
                    name, nearest);
    else
        expr_locate(err, expr, offset, "unknown name '%s'", name);
    arena_free(&arena);
    return false;
}

struct env env_new(struct arena *arena, const struct names *names)
{
    return (struct env){names, NEW(arena, struct value, names->count), arena};
}

void env_bind(struct env *env, const struct bindings *bindings)
{
    for (size_t i = 0; i < bindings->count; i++) {
        int slot = names_find(env->names, bindings->names[i]);

        if (slot >= 0)
            env->slots[slot] = bindings->values[i];
    }
}

/* A walk that follows names without recursion: their chains may be long. */
struct reader {
    struct arena *arena;
    const struct names *names;
    bool *seen_name, *seen_values;
    struct slots slots;
    const struct node **pending;
    size_t npending;
};

static void follow(struct reader *reader, const struct expr *expr)
{
    if (expr)
        PUSH(reader->arena, reader->pending, reader->npending) = expr->root;
}

static void read_node(struct reader *reader, const struct node *node)
{
    int slot = node->slot;

    if (node->kind == NODE_NAME && !reader->seen_name[slot]) {
        reader->seen_name[slot] = true;
        PUSH(reader->arena, reader->slots.items, reader->slots.count) = slot;
        follow(reader, names_derived(reader->names, slot));
    } else if (node->kind == NODE_VALUES && !reader->seen_values[slot]) {
        reader->seen_values[slot] = true;
        follow(reader, names_values(reader->names, slot));
    }
    for (size_t i = 0; i < node->count; i++)
        read_node(reader, node->children[i]);
}

struct slots node_slots(struct arena *arena, const struct node *node,
                        const struct names *names)
{
    struct reader reader = {.arena = arena,
                            .names = names,
                            .seen_name = NEW(arena, bool, names->count),
                            .seen_values = NEW(arena, bool, names->count)};

    read_node(&reader, node);
    for (size_t i = 0; i < reader.npending; i++)
        read_node(&reader, reader.pending[i]);
    return reader.slots;
}

bool expr_uses(const struct expr *expr, const struct names *names, int slot)
{
    if (expr->root->kind == NODE_CONSTANT)
        return false;

    struct arena arena = {0};
    struct slots slots = node_slots(&arena, expr->root, names);
    bool found = false;

    for (size_t i = 0; i < slots.count; i++)
        found |= slots.items[i] == slot;
    arena_free(&arena);
    return found;
}
