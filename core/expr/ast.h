/* The tree of an expression, for code that compiles or translates it. */
#pragma once

#include "core/expr/expr.h"

/* Limits of one expression, and of one evaluation. */
enum {
    EXPR_MAX_NESTING = 100,
    EXPR_MAX_HEIGHT = 1000,
    EXPR_MAX_NODES = 1000000,
    EXPR_MAX_ITEMS = 1000000,
    EXPR_MAX_STEPS = 20000000,
    EXPR_MAX_BYTES = 64 << 20,
};

enum node_kind {
    NODE_CONSTANT, /* `value`, which may be a list or a tuple */
    NODE_NAME,     /* `slot`; see names_derived */
    NODE_LOCAL,    /* `slot` counts the variables of comprehensions */
    NODE_VALUES,   /* values(NAME), with the `slot` of NAME */

    NODE_NEGATE,
    NODE_PLUS,
    NODE_INVERT,
    NODE_NOT,

    NODE_ADD,
    NODE_SUBTRACT,
    NODE_MULTIPLY,
    NODE_DIVIDE,
    NODE_FLOOR_DIVIDE,
    NODE_MODULO,
    NODE_POWER,
    NODE_SHIFT_LEFT,
    NODE_SHIFT_RIGHT,
    NODE_BIT_AND,
    NODE_BIT_OR,
    NODE_BIT_XOR,

    /* `a < b < c` is parsed as `a < b and b < c`, with one node for `b`. */
    NODE_EQUAL,
    NODE_NOT_EQUAL,
    NODE_LESS,
    NODE_LESS_EQUAL,
    NODE_GREATER,
    NODE_GREATER_EQUAL,
    NODE_IN,
    NODE_NOT_IN,

    NODE_AND, /* each gives one of its two operands, as in Python */
    NODE_OR,
    NODE_IF, /* the condition, the value if true, the value if false */

    NODE_LIST,
    NODE_TUPLE,
    NODE_INDEX, /* the sequence, the index */
    NODE_SLICE, /* the sequence, start, stop, step: VALUE_NONE if left out */
    NODE_CALL,  /* the function `name`, on the children */

    /* A comprehension is a NODE_COLLECT of clauses, each inside the last. */
    NODE_COLLECT, /* the first clause */
    NODE_FOR,     /* a local or a tuple of them, the sequence, what follows */
    NODE_FILTER,  /* the condition, what follows */
    NODE_YIELD,   /* the element */
};

struct node {
    enum node_kind kind;
    int slot;
    size_t offset; /* in the expression's text */
    const char *name;
    struct value value;
    const struct builtin *builtin;
    struct node **children;
    size_t count;
    size_t height, size; /* of the tree, a shared node counted each time */
};

struct expr {
    const char *text;
    struct origin origin;
    const struct node *root;
    size_t nlocals;
};

/* An operator as it is written: "//". */
const char *node_symbol(enum node_kind kind);

/* The name in `slot`. */
const char *names_name(const struct names *names, int slot);
/* What the name stands for, or NULL if it is not derived. */
const struct expr *names_derived(const struct names *names, int slot);
/* What values(NAME) gives, or NULL. */
const struct expr *names_values(const struct names *names, int slot);

struct slots {
    int *items;
    size_t count;
};

/* The slots that `node` reads, itself or through derived names and values():
 * each once, in the order in which they are met. */
struct slots node_slots(struct arena *arena, const struct node *node,
                        const struct names *names);

/* What evaluations have cost so far. */
struct effort {
    uint64_t steps;
    bool past_limit; /* one of them failed on a limit */
};

/* Evaluates a part of `expr` that lies outside its comprehensions. `effort` and
 * `err` may be NULL. */
bool node_eval(const struct expr *expr, const struct node *node,
               const struct env *env, struct effort *effort,
               struct value *value, struct error *err);

bool value_truth(struct value value);
/* "an integer", "a list", ... */
const char *value_kind_name(struct value value);

/* Fills `err`, if not NULL, with the place of byte `offset` of its text. */
void expr_locate(struct error *err, const struct expr *expr, size_t offset,
                 const char *format, ...) PRINTF_LIKE(4, 5);
#define error_in(err, expr, offset, ...)                                       \
    (expr_locate(err, expr, offset, __VA_ARGS__), error_false())

/* Fails with "unknown name", and suggests the nearest known one. */
bool names_unknown(const struct names *names, const char *name,
                   const struct expr *expr, size_t offset, struct error *err);
