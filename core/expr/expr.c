/* Makes expressions: parses them, and looks their names up. */
#include "core/expr/machine.h"
#include "core/expr/parser.h"

#include <string.h>

enum {
    MAX_LOCALS = 64
};

struct resolver {
    struct arena *arena;
    const struct names *names;
    struct expr *expr;
    const char *locals[MAX_LOCALS];
    int nlocals;
    struct error *err;
};

static bool resolve(struct resolver *r, struct node *node);

static bool resolve_name(struct resolver *r, struct node *node)
{
    const char *name = node->name;

    for (node->slot = r->nlocals - 1; node->slot >= 0; node->slot--) {
        if (strcmp(r->locals[node->slot], name) == 0) {
            node->kind = NODE_LOCAL;
            return true;
        }
    }
    node->slot = names_find(r->names, name);
    if (node->slot >= 0)
        return true;

    bool truth = strcmp(name, "True") == 0 || strcmp(name, "true") == 0;

    if (!truth && strcmp(name, "False") != 0 && strcmp(name, "false") != 0)
        return names_unknown(r->names, name, r->expr, node->offset, r->err);
    node->kind = NODE_CONSTANT;
    node->value = value_bool(truth);
    return true;
}

static bool declare(struct resolver *r, struct node *target)
{
    for (size_t i = 0; i < target->count; i++)
        if (!declare(r, target->children[i]))
            return false;
    if (target->kind == NODE_TUPLE)
        return true;
    if (r->nlocals == MAX_LOCALS)
        return error_in(r->err, r->expr, target->offset,
                        "too many loop variables (the limit is %d)",
                        MAX_LOCALS);
    target->kind = NODE_LOCAL;
    target->slot = r->nlocals;
    r->locals[r->nlocals++] = target->name;
    if (r->expr->nlocals < (size_t)r->nlocals)
        r->expr->nlocals = (size_t)r->nlocals;
    return true;
}

static bool resolve_for(struct resolver *r, struct node *node)
{
    int outer = r->nlocals;
    bool ok = resolve(r, node->children[1]) && declare(r, node->children[0]) &&
              resolve(r, node->children[2]);

    r->nlocals = outer;
    return ok;
}

static bool resolve_call(struct resolver *r, struct node *node)
{
    if (strcmp(node->name, "values") != 0)
        return builtin_bind(r->expr, node, r->err);
    if (node->count != 1 || node->children[0]->kind != NODE_NAME)
        return error_in(r->err, r->expr, node->offset,
                        "values() takes the name of a parameter");
    node->kind = NODE_VALUES;
    node->slot = node->children[0]->slot;
    node->count = 0;
    return true;
}

/* So that `x in [1, 2]` builds no list each time. */
static void fold_list(struct resolver *r, struct node *node)
{
    for (size_t i = 0; i < node->count; i++)
        if (node->children[i]->kind != NODE_CONSTANT)
            return;

    struct value *items = NEW(r->arena, struct value, node->count);

    for (size_t i = 0; i < node->count; i++)
        items[i] = node->children[i]->value;
    node->value = sequence_of(
        node->kind == NODE_LIST ? VALUE_LIST : VALUE_TUPLE, items, node->count);
    node->kind = NODE_CONSTANT;
    node->count = 0;
}

/* A node that a chained comparison shares comes here twice. */
static bool resolve(struct resolver *r, struct node *node)
{
    if (node->kind == NODE_NAME)
        return resolve_name(r, node);
    if (node->kind == NODE_FOR)
        return resolve_for(r, node);
    for (size_t i = 0; i < node->count; i++)
        if (!resolve(r, node->children[i]))
            return false;
    if (node->kind == NODE_LIST || node->kind == NODE_TUPLE)
        fold_list(r, node);
    return node->kind != NODE_CALL || resolve_call(r, node);
}

const struct expr *expr_parse(struct arena *arena, const struct names *names,
                              const char *text, struct origin origin,
                              struct error *err)
{
    struct expr *expr = NEW(arena, struct expr, 1);
    struct resolver resolver = {
        .arena = arena, .names = names, .expr = expr, .err = err};

    expr->text = arena_strdup(arena, text);
    expr->origin = origin;

    struct node *root = parse_tree(arena, expr, err);

    expr->root = root;
    return root && resolve(&resolver, root) ? expr : NULL;
}

static void write_string(struct text *out, const char *string)
{
    text_char(out, '\'');
    for (; *string; string++) {
        if (*string == '\'' || *string == '\\')
            text_char(out, '\\');
        text_char(out, *string);
    }
    text_char(out, '\'');
}

/* As an expression that gives `value`. */
static void write_value(struct text *out, struct value value)
{
    if (value.kind == VALUE_STRING) {
        write_string(out, value.string);
    } else if (value.kind == VALUE_BOOL) {
        text_add(out, value.integer ? "True" : "False");
    } else if (value_is_sequence(value)) {
        text_char(out, '[');
        for (size_t i = 0; i < value.count; i++) {
            text_add(out, i ? ", " : "");
            write_value(out, value.items[i]);
        }
        text_char(out, ']');
    } else {
        value_print(out, value);
    }
}

const struct expr *expr_constant(struct arena *arena, struct value value,
                                 struct origin origin)
{
    struct expr *expr = NEW(arena, struct expr, 1);
    struct node *node = NEW(arena, struct node, 1);
    struct text text = {.arena = arena};

    write_value(&text, value);
    *node = (struct node){
        .kind = NODE_CONSTANT, .value = value, .height = 1, .size = 1};
    *expr = (struct expr){
        .text = text_string(&text), .origin = origin, .root = node};
    return expr;
}

const char *expr_text(const struct expr *expr)
{
    return expr->text;
}

struct origin expr_origin(const struct expr *expr)
{
    return expr->origin;
}
