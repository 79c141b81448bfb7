/* Lists that depend on the problem. */
#include "report/export/translator.h"

#include <string.h>

/* What is done with each item of a list. */
struct visitor {
    void (*visit)(struct translator *, const struct visitor *, struct term);
    const struct visitor *next; /* of a clause: who gets the elements */
    struct place clause;
    struct term wanted;
    const char *name;           /* of a reduction */
    const char *result, *count; /* variables */
};

static void each_item(struct translator *t, struct place list,
                      const struct visitor *visitor);

static bool is_call(struct place place, const char *name)
{
    return place.node->kind == NODE_CALL && !strcmp(place.node->name, name);
}

/* Past names, and past conversions that change no item. */
static struct place unwrap(struct translator *t, struct place list)
{
    list = resolve(t, list);
    if ((is_call(list, "list") || is_call(list, "tuple")) && list.node->count)
        return unwrap(t, child_of(list, 0));
    return list;
}

static const char *argument(struct translator *t, struct place call,
                            size_t index)
{
    return code_of_number(t, translate(t, child_of(call, index)));
}

static void range_bounds(struct translator *t, struct place call,
                         const char *bounds[3])
{
    size_t count = call.node->count;

    bounds[0] = count > 1 ? argument(t, call, 0) : "0.0";
    bounds[1] = argument(t, call, count > 1);
    bounds[2] = count > 2 ? argument(t, call, 2) : "1.0";
}

static void bind(struct translator *t, struct place target, struct term term)
{
    if (target.node->kind == NODE_LOCAL) {
        target.locals[target.node->slot] = term;
        return;
    }
    if (!term_is_list(term) || term.value.count != target.node->count) {
        term_fail(t);
        return;
    }
    for (size_t i = 0; i < target.node->count; i++)
        bind(t, child_of(target, i), term_item(term, i));
}

static void run_clause(struct translator *t, struct place clause,
                       const struct visitor *visitor);

/* In variables of its own: two comprehensions may number theirs alike. */
static struct place with_binding(struct translator *t, struct place loop,
                                 struct term item)
{
    loop.locals = arena_copy(t->arena, loop.locals,
                             (loop.expr->nlocals + 1) * sizeof *loop.locals);
    bind(t, child_of(loop, 0), item);
    return child_of(loop, 2);
}

static void visit_loop(struct translator *t, const struct visitor *v,
                       struct term item)
{
    run_clause(t, with_binding(t, v->clause, item), v->next);
}

static void run_clause(struct translator *t, struct place clause,
                       const struct visitor *visitor)
{
    if (clause.node->kind == NODE_FOR) {
        struct visitor loop = {visit_loop, visitor, .clause = clause};

        each_item(t, child_of(clause, 1), &loop);
    } else if (clause.node->kind == NODE_FILTER) {
        emit(t, "if (%s) {",
             code_of_truth(t, translate(t, child_of(clause, 0))));
        run_clause(t, child_of(clause, 1), visitor);
        emit(t, "}");
    } else {
        visitor->visit(t, visitor, translate(t, child_of(clause, 0)));
    }
}

/* Opens the loop of range, pow2 or divisors over `x`. */
static bool open_loop(struct translator *t, struct place call, const char *x)
{
    const char *prefix = t->job->prefix, *b[3];

    if (is_call(call, "range")) {
        range_bounds(t, call, b);
        emit(t, "for (%s = %s; %s_before(&bad, %s, %s, %s); %s += %s) {", x,
             b[0], prefix, x, b[1], b[2], x, b[2]);
    } else if (is_call(call, "pow2")) {
        b[0] = argument(t, call, 0);
        b[1] = argument(t, call, 1);
        emit(t, "for (%s = %s_next_pow2(%s); %s <= %s && %s < 9e18; %s *= 2) {",
             x, prefix, b[0], x, b[1], x, x);
    } else if (is_call(call, "divisors")) {
        emit(t, "for (%s = 0; (%s = %s_next_divisor(&bad, %s, %s)) > 0;) {", x,
             x, prefix, argument(t, call, 0), x);
    } else {
        return false;
    }
    return true;
}

static void each_of_choice(struct translator *t, struct place choice,
                           const struct visitor *visitor)
{
    emit(t, "if (%s) {", code_of_truth(t, translate(t, child_of(choice, 0))));
    each_item(t, child_of(choice, 1), visitor);
    emit(t, "} else {");
    each_item(t, child_of(choice, 2), visitor);
    emit(t, "}");
}

static void each_item(struct translator *t, struct place list,
                      const struct visitor *visitor)
{
    list = unwrap(t, list);
    if (t->failed)
        return;

    const char *x = temporary(t);

    if (open_loop(t, list, x)) {
        visitor->visit(t, visitor, term_number(t, "%s", x));
        emit(t, "}");
    } else if (list.node->kind == NODE_COLLECT) {
        run_clause(t, child_of(list, 0), visitor);
    } else if (list.node->kind == NODE_ADD) {
        each_item(t, child_of(list, 0), visitor);
        each_item(t, child_of(list, 1), visitor);
    } else if (list.node->kind == NODE_IF) {
        each_of_choice(t, list, visitor);
    } else {
        struct term items = translate(t, list);

        t->failed |= !term_is_list(items);
        for (size_t i = 0; !t->failed && i < items.value.count; i++)
            visitor->visit(t, visitor, term_item(items, i));
    }
}

static void visit_member(struct translator *t, const struct visitor *v,
                         struct term item)
{
    emit(t, "%s += %s;", v->result,
         code_of_truth(t, term_equal(t, v->wanted, item)));
}

/* Whether it is [x for x in LIST if ...]. */
static bool only_filters(struct place list)
{
    if (list.node->kind != NODE_COLLECT)
        return false;

    const struct node *loop = list.node->children[0];
    const struct node *target = loop->children[0], *clause = loop->children[2];

    while (clause->kind == NODE_FILTER)
        clause = clause->children[1];
    return target->kind == NODE_LOCAL && clause->kind == NODE_YIELD &&
           clause->children[0]->kind == NODE_LOCAL &&
           clause->children[0]->slot == target->slot;
}

static struct term member_of_filtered(struct translator *t, struct term item,
                                      struct place loop)
{
    struct term found = translate_member(t, item, child_of(loop, 1));

    for (struct place clause = with_binding(t, loop, item);
         clause.node->kind == NODE_FILTER; clause = child_of(clause, 1)) {
        if (found.kind == TERM_KNOWN && !value_truth(found.value))
            break;
        found = term_join(
            t, true, found,
            translate_if(t, code_of_truth(t, found), child_of(clause, 0)));
    }
    return found;
}

static struct term member_of_items(struct translator *t, struct term item,
                                   struct term list)
{
    struct term found = term_known(value_bool(false));

    t->failed |= !term_is_list(list);
    for (size_t i = 0; !t->failed && i < list.value.count; i++)
        found =
            term_join(t, false, found, term_equal(t, item, term_item(list, i)));
    return found;
}

struct term translate_member(struct translator *t, struct term item,
                             struct place list)
{
    struct value value;
    const char *b[3];

    list = unwrap(t, list);

    bool known = evaluate_now(t, list, &value);

    if (is_call(list, "range") && !(known && item.kind == TERM_KNOWN)) {
        range_bounds(t, list, b);
        return term_truth(t, "%s_in_range(&bad, %s, %s, %s, %s)",
                          t->job->prefix, code_of_number(t, item), b[0], b[1],
                          b[2]);
    }
    if (known)
        return member_of_items(t, item, term_known(value));
    if (list.node->kind == NODE_LIST || list.node->kind == NODE_TUPLE)
        return member_of_items(t, item, translate(t, list));
    if (is_call(list, "divisors"))
        return term_truth(t, "%s_divides(&bad, %s, %s)", t->job->prefix,
                          code_of_number(t, item), argument(t, list, 0));
    if (only_filters(list))
        return member_of_filtered(t, item, child_of(list, 0));

    struct visitor search = {visit_member, .wanted = item,
                             .result = temporary(t)};

    emit(t, "%s = 0;", search.result);
    each_item(t, list, &search);
    return term_truth(t, "(%s > 0)", search.result);
}

static void visit_reduction(struct translator *t, const struct visitor *v,
                            struct term item)
{
    const char *name = v->name, *r = v->result;

    if (!strcmp(name, "any") || !strcmp(name, "all"))
        emit(t, "%s = %s != 0 %s %s;", r, r, !strcmp(name, "any") ? "||" : "&&",
             code_of_truth(t, item));
    else if (!strcmp(name, "sum") || !strcmp(name, "prod"))
        emit(t, "%s %c= %s;", r, !strcmp(name, "sum") ? '+' : '*',
             code_of_number(t, item));
    else if (strcmp(name, "len") != 0)
        emit(t, "%s = %s > 0 ? %s_%s(&bad, %s, %s) : %s;", r, v->count,
             t->job->prefix, name, r, code_of_number(t, item),
             code_of_number(t, item));
    emit(t, "%s += 1;", v->count);
}

static struct term reduce(struct translator *t, const char *name,
                          struct place list)
{
    struct visitor v = {visit_reduction, .name = name};

    v.result = temporary(t);
    v.count = temporary(t);
    emit(t, "%s = %d;", v.result,
         !strcmp(name, "prod") || !strcmp(name, "all"));
    emit(t, "%s = 0;", v.count);
    each_item(t, list, &v);
    if (!strcmp(name, "min") || !strcmp(name, "max"))
        emit(t, "bad |= %s == 0;", v.count);
    return term_number(t, "%s", strcmp(name, "len") ? v.result : v.count);
}

struct term translate_reduction(struct translator *t, struct place call)
{
    return reduce(t, call.node->name, child_of(call, 0));
}

static void visit_index(struct translator *t, const struct visitor *v,
                        struct term item)
{
    emit(t, "if (%s-- == 0)", v->count);
    emit(t, "    %s = %s;", v->result, code_of_number(t, item));
}

struct term translate_index(struct translator *t, struct place place)
{
    struct place list = child_of(place, 0);
    const char *size = code_of_number(t, reduce(t, "len", list));
    struct visitor v = {.visit = visit_index};
    const char *index = argument(t, place, 1);

    v.result = temporary(t);
    v.count = temporary(t);
    emit(t, "%s = %s;", v.count, index);
    emit(t, "%s += %s < 0 ? %s : 0;", v.count, v.count, size);
    emit(t, "bad |= %s < 0 || %s >= %s;", v.count, v.count, size);
    each_item(t, list, &v);
    return term_number(t, "%s", v.result);
}
