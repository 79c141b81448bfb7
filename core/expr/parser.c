/* Precedence climbing. Each function gives NULL once the error is filled. */
#include "core/expr/parser.h"

#include "core/expr/lexer.h"

#include <string.h>

/* From the loosest binding to the tightest. */
enum level {
    LEVEL_OR = 1,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARE,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_UNARY,
    LEVEL_POWER,
};

static const struct {
    const char *symbol;
    enum level level;
} operators[] = {
    [NODE_NEGATE] = {"-", LEVEL_UNARY},
    [NODE_PLUS] = {"+", LEVEL_UNARY},
    [NODE_INVERT] = {"~", LEVEL_UNARY},
    [NODE_NOT] = {"not", LEVEL_NOT},
    [NODE_ADD] = {"+", LEVEL_SUM},
    [NODE_SUBTRACT] = {"-", LEVEL_SUM},
    [NODE_MULTIPLY] = {"*", LEVEL_PRODUCT},
    [NODE_DIVIDE] = {"/", LEVEL_PRODUCT},
    [NODE_FLOOR_DIVIDE] = {"//", LEVEL_PRODUCT},
    [NODE_MODULO] = {"%", LEVEL_PRODUCT},
    [NODE_POWER] = {"**", LEVEL_POWER},
    [NODE_SHIFT_LEFT] = {"<<", LEVEL_SHIFT},
    [NODE_SHIFT_RIGHT] = {">>", LEVEL_SHIFT},
    [NODE_BIT_AND] = {"&", LEVEL_BIT_AND},
    [NODE_BIT_OR] = {"|", LEVEL_BIT_OR},
    [NODE_BIT_XOR] = {"^", LEVEL_BIT_XOR},
    [NODE_EQUAL] = {"==", LEVEL_COMPARE},
    [NODE_NOT_EQUAL] = {"!=", LEVEL_COMPARE},
    [NODE_LESS] = {"<", LEVEL_COMPARE},
    [NODE_LESS_EQUAL] = {"<=", LEVEL_COMPARE},
    [NODE_GREATER] = {">", LEVEL_COMPARE},
    [NODE_GREATER_EQUAL] = {">=", LEVEL_COMPARE},
    [NODE_IN] = {"in", LEVEL_COMPARE},
    [NODE_NOT_IN] = {"not in", LEVEL_COMPARE},
    [NODE_AND] = {"and", LEVEL_AND},
    [NODE_OR] = {"or", LEVEL_OR},
};

const char *node_symbol(enum node_kind kind)
{
    return kind >= NODE_NEGATE && kind <= NODE_OR ? operators[kind].symbol : "";
}

struct parser {
    struct arena *arena;
    const struct expr *expr;
    struct token token;
    int nesting;
    struct error *err;
};

/* After a bad token, the lexer's message stays. */
static struct node *fail(struct parser *p, const char *message)
{
    if (p->token.kind != TOKEN_BAD)
        expr_locate(p->err, p->expr, p->token.offset, "%s", message);
    return NULL;
}

static struct node *expected(struct parser *p, const char *what)
{
    size_t length = p->token.end - p->token.offset;

    if (p->token.kind == TOKEN_END)
        return fail(p,
                    arena_printf(p->arena,
                                 "expected %s, but the expression ends", what));
    return fail(p, arena_printf(p->arena, "expected %s, not '%.*s'", what,
                                length < 40 ? (int)length : 40,
                                p->expr->text + p->token.offset));
}

static void advance(struct parser *p)
{
    p->token = lex(p->arena, p->expr, p->token.end, p->err);
}

static bool at(const struct parser *p, const char *symbol)
{
    return p->token.kind == TOKEN_SYMBOL && strcmp(p->token.text, symbol) == 0;
}

static bool accept(struct parser *p, const char *symbol)
{
    if (!at(p, symbol))
        return false;
    advance(p);
    return true;
}

static bool expect(struct parser *p, const char *symbol)
{
    return accept(p, symbol) ||
           expected(p, arena_printf(p->arena, "'%s'", symbol));
}

static bool enter(struct parser *p)
{
    return ++p->nesting <= EXPR_MAX_NESTING ||
           fail(p, "the expression is nested too deeply (the limit is 100)");
}

static struct node *leaf(struct parser *p, enum node_kind kind, size_t offset)
{
    struct node *node = NEW(p->arena, struct node, 1);

    *node =
        (struct node){.kind = kind, .offset = offset, .height = 1, .size = 1};
    return node;
}

/* Gives `node` with one more child; NULL if either is. */
static struct node *add(struct parser *p, struct node *node, struct node *child)
{
    if (!node || !child)
        return NULL;
    PUSH(p->arena, node->children, node->count) = child;
    node->size += child->size;
    if (node->height <= child->height)
        node->height = child->height + 1;
    if (node->height > EXPR_MAX_HEIGHT)
        return fail(p, "the expression is too long (the limit is 1000 "
                       "operators in a row)");
    if (node->size > EXPR_MAX_NODES)
        return fail(p, "the expression is too long (the limit is 1000000 "
                       "terms)");
    return node;
}

static struct node *pair(struct parser *p, enum node_kind kind, size_t offset,
                         struct node *left, struct node *right)
{
    return add(p, add(p, leaf(p, kind, offset), left), right);
}

static struct node *parse_test(struct parser *p);
static struct node *parse_level(struct parser *p, enum level level);

static struct node *parse_name(struct parser *p)
{
    if (p->token.kind != TOKEN_NAME)
        return expected(p, "a name");

    struct node *node = leaf(p, NODE_NAME, p->token.offset);

    node->name = p->token.text;
    advance(p);
    return node;
}

/* `x`, `x, y` or `(x, y)`. */
static struct node *parse_targets(struct parser *p)
{
    struct node *tuple = leaf(p, NODE_TUPLE, p->token.offset);
    bool bracketed = accept(p, "(");

    do
        tuple = add(p, tuple, parse_name(p));
    while (tuple && accept(p, ","));
    if (!tuple || (bracketed && !expect(p, ")")))
        return NULL;
    return tuple->count == 1 ? tuple->children[0] : tuple;
}

static struct node *parse_clauses(struct parser *p, struct node *element)
{
    struct node *clause = leaf(p, NODE_YIELD, p->token.offset);

    if (accept(p, "for")) {
        clause->kind = NODE_FOR;
        if (!add(p, clause, parse_targets(p)) || !expect(p, "in"))
            return NULL;
    } else if (accept(p, "if")) {
        clause->kind = NODE_FILTER;
    } else {
        return add(p, clause, element);
    }
    if (!add(p, clause, parse_level(p, LEVEL_OR)) || !enter(p))
        return NULL;
    clause = add(p, clause, parse_clauses(p, element));
    p->nesting--;
    return clause;
}

/* An expression, or a comprehension without its brackets. */
static struct node *parse_item(struct parser *p, bool *is_comprehension)
{
    struct node *item = parse_test(p);

    *is_comprehension = item && at(p, "for");
    if (!*is_comprehension)
        return item;
    return add(p, leaf(p, NODE_COLLECT, item->offset), parse_clauses(p, item));
}

static bool at_close(const struct parser *p, const char *close)
{
    return close ? at(p, close) : p->token.kind == TOKEN_END;
}

/* Fills `node` with the items up to `close`, or up to the end if that is NULL.
 * Brackets that only group, or hold a comprehension, give what they hold. */
static struct node *parse_items(struct parser *p, struct node *node,
                                const char *close)
{
    bool comma = false, is_comprehension = false;

    while (!at_close(p, close) && !is_comprehension) {
        if (!add(p, node, parse_item(p, &is_comprehension)))
            return NULL;
        comma = !is_comprehension && accept(p, ",");
        if (!comma)
            break;
    }
    if (is_comprehension && node->count > 1)
        return fail(p, "a comprehension needs brackets of its own");
    if (!close && !at_close(p, close))
        return expected(p, "an operator");
    if (close && !expect(p, close))
        return NULL;
    if (node->kind != NODE_CALL && node->count == 1 &&
        (is_comprehension || (node->kind == NODE_TUPLE && !comma)))
        return node->children[0];
    return node;
}

static struct node *parse_name_or_call(struct parser *p)
{
    struct node *node = parse_name(p);

    if (node && strcmp(node->name, "math") == 0 && accept(p, "."))
        node = parse_name(p);
    if (!node || !accept(p, "("))
        return node;
    node->kind = NODE_CALL;
    return parse_items(p, node, ")");
}

static struct node *parse_atom(struct parser *p)
{
    struct token token = p->token;

    if (token.kind == TOKEN_NAME)
        return parse_name_or_call(p);
    if (accept(p, "("))
        return parse_items(p, leaf(p, NODE_TUPLE, token.offset), ")");
    if (accept(p, "["))
        return parse_items(p, leaf(p, NODE_LIST, token.offset), "]");
    if (accept(p, "{"))
        return parse_items(p, leaf(p, NODE_LIST, token.offset), "}");
    if (token.kind != TOKEN_LITERAL)
        return expected(p, "a value");

    struct node *node = leaf(p, NODE_CONSTANT, token.offset);

    node->value = token.value;
    advance(p);
    return node;
}

static struct node *parse_bound(struct parser *p)
{
    if (at(p, ":") || at(p, "]"))
        return leaf(p, NODE_CONSTANT, p->token.offset);
    return parse_test(p);
}

static struct node *parse_subscript(struct parser *p, struct node *sequence)
{
    size_t offset = p->token.offset;

    advance(p);
    if (at(p, "]"))
        return expected(p, "an index");

    struct node *node = pair(p, NODE_INDEX, offset, sequence, parse_bound(p));

    while (node && node->count < 4 && accept(p, ":")) {
        node->kind = NODE_SLICE;
        node = add(p, node, parse_bound(p));
    }
    if (node && node->count == 3)
        node = add(p, node, leaf(p, NODE_CONSTANT, offset));
    return node && expect(p, "]") ? node : NULL;
}

/* The operator from `first` to `last` that comes next, or NODE_CONSTANT. */
static enum node_kind next_operator(const struct parser *p,
                                    enum node_kind first, enum node_kind last)
{
    for (enum node_kind kind = first; kind <= last; kind++)
        if (at(p, operators[kind].symbol))
            return kind;
    return NODE_CONSTANT;
}

static struct node *parse_operand(struct parser *p, enum level level)
{
    enum node_kind kind =
        at(p, "!") ? NODE_NOT : next_operator(p, NODE_NEGATE, NODE_NOT);
    struct node *node;

    if (kind == NODE_CONSTANT) {
        node = parse_atom(p);
        while (node && at(p, "["))
            node = parse_subscript(p, node);
        return node;
    }
    node = leaf(p, kind, p->token.offset);
    advance(p);

    bool loose = kind == NODE_NOT && level <= LEVEL_NOT;

    return add(p, node, parse_level(p, loose ? LEVEL_NOT : LEVEL_UNARY));
}

static struct node *parse_operators(struct parser *p, struct node *left,
                                    enum level least)
{
    struct node *compared = NULL; /* the right side of the last comparison */

    while (left) {
        enum node_kind kind =
            at(p, "not") ? NODE_NOT_IN : next_operator(p, NODE_ADD, NODE_OR);
        enum level level = operators[kind].level;
        size_t offset = p->token.offset;

        if (level < least)
            break;
        advance(p);
        if (kind == NODE_NOT_IN && !expect(p, "in"))
            return NULL;

        struct node *right =
            parse_level(p, kind == NODE_POWER ? LEVEL_UNARY : level + 1);

        if (level == LEVEL_COMPARE && compared)
            left = pair(p, NODE_AND, offset, left,
                        pair(p, kind, offset, compared, right));
        else
            left = pair(p, kind, offset, left, right);
        compared = level == LEVEL_COMPARE ? right : NULL;
    }
    return left;
}

static struct node *parse_level(struct parser *p, enum level level)
{
    if (!enter(p))
        return NULL;

    struct node *node = parse_operators(p, parse_operand(p, level), level);

    p->nesting--;
    return node;
}

static struct node *parse_test(struct parser *p)
{
    struct node *value = parse_level(p, LEVEL_OR);
    size_t offset = p->token.offset;

    if (!value || !accept(p, "if"))
        return value;

    struct node *node =
        pair(p, NODE_IF, offset, parse_level(p, LEVEL_OR), value);

    if (!node || !expect(p, "else") || !enter(p))
        return NULL;
    node = add(p, node, parse_test(p));
    p->nesting--;
    return node;
}

struct node *parse_tree(struct arena *arena, const struct expr *expr,
                        struct error *err)
{
    struct parser p = {.arena = arena, .expr = expr, .err = err};

    advance(&p);
    if (p.token.kind == TOKEN_END)
        return fail(&p, "the expression is empty");
    return parse_items(&p, leaf(&p, NODE_TUPLE, 0), NULL);
}
