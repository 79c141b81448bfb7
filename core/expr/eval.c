/* Walks the tree. */
#include "core/expr/machine.h"

#include <string.h>

/* Through derived names too; it bounds the stack. */
enum {
    MAX_DEPTH = 2 * EXPR_MAX_HEIGHT
};

static bool eval(struct machine *m, const struct node *node, struct value *out);

/* Evaluates `node` of another expression, which has its own variables. */
static bool eval_in(struct machine *m, const struct expr *expr,
                    const struct node *node, struct value *out)
{
    const struct expr *outer = m->expr;
    struct value *outer_locals = m->locals, locals;

    if (expr->nlocals) {
        m->locals = sequence_new(m, VALUE_LIST, expr->nlocals, &locals);
        if (!m->locals)
            return false;
    }
    m->expr = expr;

    bool ok = eval(m, node, out);

    m->expr = outer;
    m->locals = outer_locals;
    return ok;
}

static bool eval_name(struct machine *m, int slot, struct value *out)
{
    const struct names *names = m->env->names;
    const struct expr *derived = names_derived(names, slot);

    if (derived)
        return eval_in(m, derived, derived->root, out);
    *out = m->env->slots[slot];
    if (out->kind != VALUE_NONE)
        return true;
    if (slot < SLOT_TIME_MS)
        return machine_fail(m, "'%s' is not known for this device",
                            names_name(names, slot));
    return machine_fail(m, "'%s' has no value here", names_name(names, slot));
}

static bool eval_values(struct machine *m, int slot, struct value *out)
{
    const struct expr *values = names_values(m->env->names, slot);

    if (!values)
        return machine_fail(m, "'%s' is not a parameter with a list of values",
                            names_name(m->env->names, slot));
    if (!eval_in(m, values, values->root, out))
        return false;
    if (value_is_sequence(*out)) {
        out->kind = VALUE_LIST;
        return true;
    }

    struct value only = *out, *items = sequence_new(m, VALUE_LIST, 1, out);

    if (items)
        *items = only;
    return items;
}

/* The list that a comprehension is making. */
struct collection {
    struct value list, *items;
    size_t count;
};

static bool collect(struct machine *m, struct collection *all,
                    struct value item)
{
    if (all->count == all->list.count) {
        size_t room = all->count * 4 + 8;

        if (room > EXPR_MAX_ITEMS && all->count < EXPR_MAX_ITEMS)
            room = EXPR_MAX_ITEMS;

        struct value *items = sequence_new(m, VALUE_LIST, room, &all->list);

        if (!items)
            return false;
        if (all->count)
            memcpy(items, all->items, all->count * sizeof *items);
        all->items = items;
    }
    all->items[all->count++] = item;
    return true;
}

static bool assign(struct machine *m, const struct node *target,
                   struct value value)
{
    if (target->kind == NODE_LOCAL) {
        m->locals[target->slot] = value;
        return true;
    }
    m->node = target;
    if (!sequence_items(m, value, &value))
        return false;
    if (value.count != target->count)
        return machine_fail(m, "cannot unpack %u items into %zu names",
                            value.count, target->count);
    for (size_t i = 0; i < target->count; i++)
        m->locals[target->children[i]->slot] = value.items[i];
    return true;
}

static bool run_clause(struct machine *m, const struct node *clause,
                       struct collection *all)
{
    struct node *const *parts = clause->children;
    struct value value;

    if (!eval(m, parts[clause->kind == NODE_FOR], &value))
        return false;
    if (clause->kind == NODE_YIELD)
        return collect(m, all, value);

    bool ok = clause->kind == NODE_FILTER || sequence_items(m, value, &value);

    m->depth++;
    if (clause->kind == NODE_FILTER)
        ok = !value_truth(value) || run_clause(m, parts[1], all);
    else
        for (size_t i = 0; ok && i < value.count; i++)
            ok = assign(m, parts[0], value.items[i]) &&
                 run_clause(m, parts[2], all);
    m->depth--;
    return ok;
}

static bool eval_comprehension(struct machine *m, const struct node *node,
                               struct value *out)
{
    struct collection all = {0};

    if (!run_clause(m, node->children[0], &all))
        return false;
    *out = sequence_of(VALUE_LIST, all.items, all.count);
    return true;
}

static bool apply_binary(struct machine *m, enum node_kind op, struct value a,
                         struct value b, struct value *out)
{
    bool truth;

    if (op >= NODE_EQUAL) {
        if (!compare_values(m, op, a, b, &truth))
            return false;
        *out = value_bool(truth);
        return true;
    }
    if (value_is_number(a) && value_is_number(b))
        return number_binary(m, op, a, b, out);
    return sequence_binary(m, op, a, b, out);
}

static bool apply(struct machine *m, const struct node *node,
                  const struct value *args, struct value *out)
{
    switch (node->kind) {
    case NODE_NOT:
        *out = value_bool(!value_truth(args[0]));
        return true;
    case NODE_NEGATE:
    case NODE_PLUS:
    case NODE_INVERT:
        return number_unary(m, node->kind, args[0], out);
    case NODE_LIST:
    case NODE_TUPLE:
        *out = sequence_of(node->kind == NODE_LIST ? VALUE_LIST : VALUE_TUPLE,
                           args, node->count);
        return true;
    case NODE_INDEX:
        return sequence_index(m, args[0], args[1], out);
    case NODE_SLICE:
        return sequence_slice(m, args, out);
    case NODE_CALL:
        return node->builtin->call(
            m, sequence_of(VALUE_TUPLE, args, node->count), out);
    default:
        return apply_binary(m, node->kind, args[0], args[1], out);
    }
}

/* For the nodes that need all their children first. */
static bool eval_strict(struct machine *m, const struct node *node,
                        struct value *out)
{
    struct value few[4] = {0}, *args = few;

    if (node->count > COUNT(few) || node->kind == NODE_LIST ||
        node->kind == NODE_TUPLE)
        args = sequence_new(m, VALUE_TUPLE, node->count, out);
    if (!args)
        return false;
    for (size_t i = 0; i < node->count; i++)
        if (!eval(m, node->children[i], &args[i]))
            return false;
    m->node = node;
    return apply(m, node, args, out);
}

static bool eval_node(struct machine *m, const struct node *node,
                      struct value *out)
{
    struct node *const *parts = node->children;

    switch (node->kind) {
    case NODE_CONSTANT:
        *out = node->value;
        return true;
    case NODE_NAME:
        return eval_name(m, node->slot, out);
    case NODE_LOCAL:
        /* NOLINTNEXTLINE(*NullDereference): a loop has bound it */
        *out = m->locals[node->slot];
        return true;
    case NODE_VALUES:
        return eval_values(m, node->slot, out);
    case NODE_AND:
    case NODE_OR:
        return eval(m, parts[0], out) &&
               (value_truth(*out) == (node->kind == NODE_OR) ||
                eval(m, parts[1], out));
    case NODE_IF:
        return eval(m, parts[0], out) &&
               eval(m, parts[value_truth(*out) ? 1 : 2], out);
    case NODE_COLLECT:
        return eval_comprehension(m, node, out);
    default:
        return eval_strict(m, node, out);
    }
}

static bool eval(struct machine *m, const struct node *node, struct value *out)
{
    m->node = node;
    if (!machine_spend(m, 1))
        return false;
    if (m->depth >= MAX_DEPTH)
        return machine_limit(m, "names are defined in terms of each other too "
                                "deeply, or in a cycle");
    m->depth++;

    bool ok = eval_node(m, node, out);

    m->depth--;
    m->node = node;
    return ok;
}

static struct machine machine_for(const struct expr *expr,
                                  const struct env *env, struct error *err)
{
    return (struct machine){
        .env = env, .expr = expr, .node = expr->root, .err = err};
}

bool node_eval(const struct expr *expr, const struct node *node,
               const struct env *env, struct effort *effort,
               struct value *value, struct error *err)
{
    struct machine m = machine_for(expr, env, err);
    bool ok = eval_in(&m, expr, node, value) && sequence_weigh(&m, *value, 0);

    if (effort) {
        effort->steps += m.steps;
        effort->past_limit |= m.past_limit;
    }
    return ok;
}

bool expr_eval(const struct expr *expr, const struct env *env,
               struct value *value, struct error *err)
{
    return node_eval(expr, expr->root, env, NULL, value, err);
}

bool expr_truth(const struct expr *expr, const struct env *env, bool *truth,
                struct error *err)
{
    struct value value;

    if (!expr_eval(expr, env, &value, err))
        return false;
    *truth = value_truth(value);
    return true;
}

bool expr_number(const struct expr *expr, const struct env *env, double *number,
                 struct error *err)
{
    struct value value;

    if (!expr_eval(expr, env, &value, err))
        return false;
    if (!value_is_number(value))
        return error_in(err, expr, 0, "expected a number, not %s",
                        value_kind_name(value));
    *number = value_to_double(value);
    return true;
}

bool expr_integer(const struct expr *expr, const struct env *env,
                  int64_t *integer, struct error *err)
{
    struct machine m = machine_for(expr, env, err);
    struct value value;

    return expr_eval(expr, env, &value, err) &&
           number_integer(&m, value, integer);
}
