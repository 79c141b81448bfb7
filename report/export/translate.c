#include "report/export/translator.h"

#include <string.h>

enum {
    MAX_STEPS = 20000
};

/* The helpers of assets/lookup_helpers.h.in. Each takes `&bad` first. */
static const struct {
    const char *spelling, *helper;
} helpers[] = {
    {"/", "divide"},  {"//", "floor_divide"}, {"%", "modulo"},
    {"**", "power"},  {"<<", "shift_left"},   {">>", "shift_right"},
    {"&", "bit_and"}, {"|", "bit_or"},        {"^", "bit_xor"},
    {"abs", "abs"},   {"ceil", "ceil"},       {"floor", "floor"},
    {"int", "trunc"}, {"round", "round"},     {"log2", "log2"},
    {"sqrt", "sqrt"}, {"pow", "power"},       {"gcd", "gcd"},
    {"min", "min"},   {"max", "max"},         {"ceil_div", "ceil_div"},
};

static struct place place_of(struct translator *t, const struct expr *expr)
{
    return (struct place){expr, expr->root,
                          NEW(t->arena, struct term, expr->nlocals + 1)};
}

struct place child_of(struct place place, size_t index)
{
    place.node = place.node->children[index];
    return place;
}

struct place resolve(struct translator *t, struct place place)
{
    const struct names *names = t->job->env.names;
    const struct node *node = place.node;
    const struct expr *meant =
        node->kind == NODE_NAME     ? names_derived(names, node->slot)
        : node->kind == NODE_VALUES ? names_values(names, node->slot)
                                    : NULL;

    if (++t->steps > MAX_STEPS)
        t->failed = true;
    return meant && !t->failed ? resolve(t, place_of(t, meant)) : place;
}

/* Whether it reads a variable of a comprehension around it. Those of its own
 * are numbered from `own` on. */
static bool has_free_local(const struct node *node, int own)
{
    if (node->kind == NODE_LOCAL)
        return node->slot < own;
    if (node->kind == NODE_FOR) {
        const struct node *target = node->children[0];

        while (target->kind != NODE_LOCAL && target->count)
            target = target->children[0];
        if (target->slot < own)
            own = target->slot;
    }
    for (size_t i = 0; i < node->count; i++)
        if (has_free_local(node->children[i], own))
            return true;
    return false;
}

/* The problem's names have no value, so whatever needs them fails. */
bool evaluate_now(struct translator *t, struct place place, struct value *value)
{
    return !has_free_local(place.node, (int)place.expr->nlocals) &&
           node_eval(place.expr, place.node, &t->job->env, NULL, value, NULL);
}

struct term translate_if(struct translator *t, const char *guard,
                         struct place place)
{
    struct text *outer = t->body, inner = {.arena = t->arena};

    t->body = &inner;
    t->depth++;

    struct term term = translate(t, place);

    t->depth--;
    t->body = outer;
    if (inner.size) {
        emit(t, "if (%s) {", guard);
        text_add(outer, text_string(&inner));
        emit(t, "}");
    }
    return term;
}

static struct term translate_name(struct translator *t, int slot)
{
    const struct unknown *unknown = &t->job->unknowns[slot];

    if (!unknown->code)
        return term_fail(t);
    return (struct term){.kind = unknown->is_string ? TERM_STRING : TERM_NUMBER,
                         .code = unknown->code};
}

static bool is_truth(struct term term)
{
    return term.value.kind == VALUE_BOOL;
}

static struct term translate_logic(struct translator *t, struct place place)
{
    bool both = place.node->kind == NODE_AND;
    struct term left = translate(t, child_of(place, 0));
    const char *truth = code_of_truth(t, left);

    if (left.kind == TERM_KNOWN)
        return value_truth(left.value) == both
                   ? translate(t, child_of(place, 1))
                   : left;

    struct term right =
        translate_if(t, both ? truth : arena_printf(t->arena, "!%s", truth),
                     child_of(place, 1));

    if (is_truth(left) && is_truth(right))
        return term_join(t, both, left, right);
    return both ? term_choose(t, truth, right, left)
                : term_choose(t, truth, left, right);
}

static struct term translate_choice(struct translator *t, struct place place)
{
    struct term condition = translate(t, child_of(place, 0));
    const char *truth = code_of_truth(t, condition);

    if (condition.kind == TERM_KNOWN)
        return translate(t,
                         child_of(place, value_truth(condition.value) ? 1 : 2));

    struct term yes = translate_if(t, truth, child_of(place, 1));
    struct term no = translate_if(t, arena_printf(t->arena, "!%s", truth),
                                  child_of(place, 2));

    return term_choose(t, truth, yes, no);
}

static struct term translate_items(struct translator *t, struct place place)
{
    size_t count = place.node->count;
    struct term *items = NEW(t->arena, struct term, count + 1);
    struct term list = {.kind = TERM_ITEMS, .items = items};

    for (size_t i = 0; i < count; i++)
        items[i] = translate(t, child_of(place, i));
    list.value.kind = place.node->kind == NODE_LIST ? VALUE_LIST : VALUE_TUPLE;
    list.value.count = count;
    return list;
}

static const char *operand(struct translator *t, struct place place,
                           size_t index)
{
    return code_of_number(t, translate(t, child_of(place, index)));
}

/* More than two operands are taken pair by pair, as min and max need. */
static struct term call_helper(struct translator *t, const char *spelling,
                               struct place place)
{
    const char *helper = NULL;

    for (size_t i = 0; i < COUNT(helpers); i++)
        if (!strcmp(helpers[i].spelling, spelling))
            helper = helpers[i].helper;
    if (!helper || !place.node->count)
        return term_fail(t);

    const char *first = operand(t, place, 0);
    struct term term =
        term_number(t, "%s_%s(&bad, %s)", t->job->prefix, helper, first);

    for (size_t i = 1; i < place.node->count; i++) {
        term = term_number(t, "%s_%s(&bad, %s, %s)", t->job->prefix, helper,
                           first, operand(t, place, i));
        first = code_of_number(t, term);
    }
    return term;
}

static struct term translate_call(struct translator *t, struct place place)
{
    static const char reductions[] = " len sum prod min max any all ";
    const char *name = place.node->name;

    if (place.node->count == 1 &&
        strstr(reductions, arena_printf(t->arena, " %s ", name)))
        return translate_reduction(t, place);
    if (!strcmp(name, "float"))
        return term_number(t, "%s", operand(t, place, 0));
    if (!strcmp(name, "bool"))
        return term_truth(t, "%s",
                          code_of_truth(t, translate(t, child_of(place, 0))));
    return call_helper(t, name, place);
}

static struct term negate(struct translator *t, struct term term)
{
    return term.kind == TERM_KNOWN
               ? term_known(value_bool(!value_truth(term.value)))
               : term_truth(t, "(!%s)", code_of_truth(t, term));
}

static struct term translate_binary(struct translator *t, struct place place)
{
    enum node_kind kind = place.node->kind;
    struct term left = translate(t, child_of(place, 0));

    if (kind == NODE_IN || kind == NODE_NOT_IN) {
        struct term found = translate_member(t, left, child_of(place, 1));

        return kind == NODE_IN ? found : negate(t, found);
    }

    struct term right = translate(t, child_of(place, 1));

    if (kind == NODE_EQUAL)
        return term_equal(t, left, right);
    if (kind == NODE_NOT_EQUAL)
        return negate(t, term_equal(t, left, right));
    return (kind > NODE_EQUAL ? term_truth : term_number)(
        t, "(%s %s %s)", code_of_number(t, left), node_symbol(kind),
        code_of_number(t, right));
}

struct term translate(struct translator *t, struct place place)
{
    struct value value;

    place = resolve(t, place);
    if (t->failed)
        return term_fail(t);
    if (evaluate_now(t, place, &value))
        return term_known(value);

    switch (place.node->kind) {
    case NODE_NAME:
        return translate_name(t, place.node->slot);
    case NODE_LOCAL:
        return place.locals[place.node->slot];
    case NODE_NEGATE:
        return term_number(t, "(-%s)", operand(t, place, 0));
    case NODE_PLUS:
        return term_number(t, "%s", operand(t, place, 0));
    case NODE_INVERT:
        return term_number(t, "(-1 - %s)", operand(t, place, 0));
    case NODE_NOT:
        return negate(t, translate(t, child_of(place, 0)));
    case NODE_AND:
    case NODE_OR:
        return translate_logic(t, place);
    case NODE_IF:
        return translate_choice(t, place);
    case NODE_LIST:
    case NODE_TUPLE:
        return translate_items(t, place);
    case NODE_INDEX:
        return translate_index(t, place);
    case NODE_CALL:
        return translate_call(t, place);
    default:
        break;
    }

    enum node_kind kind = place.node->kind;

    if (kind >= NODE_DIVIDE && kind <= NODE_BIT_XOR)
        return call_helper(t, node_symbol(kind), place);
    if (kind >= NODE_ADD && kind <= NODE_NOT_IN)
        return translate_binary(t, place);
    return term_fail(t);
}

static void require(struct translator *t, struct term term)
{
    if (term.kind != TERM_KNOWN) {
        emit(t, "if (!%s)", code_of_truth(t, term));
        emit(t, "    return 0;");
    } else if (!value_truth(term.value)) {
        emit(t, "return 0;");
    }
}

/* The expression gives a list, or the one value. */
static void require_value(struct translator *t,
                          const struct parameter *parameter)
{
    struct term own = term_known(t->job->env.slots[parameter->slot]);
    struct place place = place_of(t, parameter->values);
    struct text *body = t->body, attempt = {.arena = t->arena};
    struct translator trial = *t;
    struct value fixed;

    /* A winner outside fixed values is the baseline, which is valid. */
    if (evaluate_now(t, place, &fixed))
        return;
    trial.body = &attempt;

    struct term term = translate(&trial, place);

    if (trial.failed || term_is_list(term)) {
        require(t, translate_member(t, own, place));
        return;
    }
    *t = trial;
    t->body = body;
    text_add(body, text_string(&attempt));
    require(t, term_equal(t, own, term));
}

const char *translate_rules(struct arena *arena, const struct translation *job,
                            struct text *out)
{
    const struct space_def *space = job->space;
    struct text body = {.arena = arena};
    struct translator t = {arena, job, &body, .depth = 2};
    struct value fixed;

    for (size_t i = 0; i < space->nparameters; i++) {
        if (space->parameters[i].values)
            require_value(&t, &space->parameters[i]);
        if (t.failed)
            return expr_text(space->parameters[i].values);
    }
    for (size_t i = 0; i < space->nconstraints; i++) {
        struct place place = place_of(&t, space->constraints[i].expr);

        /* So is one that breaks a constraint whatever the problem. */
        if (!evaluate_now(&t, place, &fixed))
            require(&t, translate(&t, place));
        if (t.failed)
            return expr_text(place.expr);
    }
    if (t.ntemporaries && strstr(text_string(&body), "t["))
        text_printf(out, "        double t[%d] = {0};\n", t.ntemporaries);
    text_add(out, text_string(&body));
    return NULL;
}
