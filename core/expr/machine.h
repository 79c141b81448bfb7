/* What the parts of the evaluator share. Each function that gives false has
 * filled the error, at the node being applied. */
#pragma once

#include "core/expr/ast.h"

struct machine {
    const struct env *env;
    const struct expr *expr;
    const struct node *node;
    struct value *locals;
    uint64_t steps, bytes;
    int depth;
    bool past_limit;
    struct error *err;
};

#define machine_fail(m, ...)                                                   \
    error_in((m)->err, (m)->expr, (m)->node->offset, __VA_ARGS__)
#define machine_limit(m, ...)                                                  \
    ((m)->past_limit = true, machine_fail(m, __VA_ARGS__))

static inline bool machine_spend(struct machine *m, uint64_t steps)
{
    m->steps += steps;
    return m->steps <= EXPR_MAX_STEPS ||
           machine_limit(m,
                         "the expression takes too long (the limit is %d "
                         "steps)",
                         EXPR_MAX_STEPS);
}

static inline bool is_integer(struct value value)
{
    return value.kind == VALUE_INT || value.kind == VALUE_BOOL;
}

static inline struct value sequence_of(enum value_kind kind,
                                       const struct value *items, size_t count)
{
    return (struct value){
        .kind = kind, .count = (uint32_t)count, .items = items};
}

/* number.c */

bool number_unary(struct machine *m, enum node_kind op, struct value a,
                  struct value *out);
bool number_binary(struct machine *m, enum node_kind op, struct value a,
                   struct value b, struct value *out);
bool number_real(struct machine *m, double real, struct value *out);
/* An integer from a float that has been rounded. */
bool number_whole(struct machine *m, double whole, struct value *out);
/* Takes an integer, or a float that is whole. */
bool number_integer(struct machine *m, struct value value, int64_t *integer);

/* sequence.c: lists, tuples and strings */

/* Makes `out` a sequence, and gives its items to fill; NULL past a limit. */
struct value *sequence_new(struct machine *m, enum value_kind kind,
                           uint64_t count, struct value *out);
/* A string as the list of its characters; a list or a tuple as it is. */
bool sequence_items(struct machine *m, struct value value, struct value *out);
bool sequence_binary(struct machine *m, enum node_kind op, struct value a,
                     struct value b, struct value *out);
bool sequence_index(struct machine *m, struct value sequence,
                    struct value index, struct value *out);
/* `args` are the children of NODE_SLICE. */
bool sequence_slice(struct machine *m, const struct value *args,
                    struct value *out);
/* Spends a step on each item, however deep, so that a result is safe to walk.
 */
bool sequence_weigh(struct machine *m, struct value value, int depth);

/* compare.c */

/* `op` is from NODE_EQUAL to NODE_NOT_IN. */
bool compare_values(struct machine *m, enum node_kind op, struct value a,
                    struct value b, bool *truth);

/* builtins.c */

struct builtin {
    const char *name;
    size_t least, most; /* arguments */
    bool (*call)(struct machine *m, struct value args, struct value *out);
};

/* Finds the function of a NODE_CALL, and checks the number of arguments. */
bool builtin_bind(const struct expr *expr, struct node *call,
                  struct error *err);

/* lists.c */

/* The functions that make or take lists. A row without a name ends them. */
extern const struct builtin list_builtins[];
