/* A space for one problem, as variables with axes and the tests on them. */
#pragma once

#include "core/expr/ast.h"
#include "core/space/space.h"

enum outcome {
    OUTCOME_UNKNOWN,
    OUTCOME_FAILS,
    OUTCOME_HOLDS,
    /* It could not be evaluated. That is an error only at a point which nothing
     * else excludes, so one constraint may guard another in any order. */
    OUTCOME_DOUBT,
};

/* Indices of parameters. */
struct variables {
    size_t *items;
    size_t count;
};

/* What a parameter may be, given its parents: indices into its axis. */
struct choices {
    uint32_t *items;
    size_t count;
    bool in_doubt; /* its values could not be evaluated */
};

struct variable {
    struct variables parents; /* those that vary and that its values read */
    struct map choices;       /* by the parents' indices */
    bool varies;              /* else it is a constant in the env */
    size_t rank;              /* its place among the sorted names */
};

/* One side of a constraint's `and`; or, with no `node`, that a dependent
 * parameter has one of its choices. */
struct test {
    const struct expr *expr;
    const struct node *node;
    size_t owner;           /* the index of the constraint, or the parameter */
    struct variables reads; /* those that vary, as the text meets them */
};

struct model {
    struct arena *arena;
    const struct space_def *def;
    struct env env; /* its arena is `scratch` */
    struct arena scratch;
    size_t count; /* of parameters */
    struct axis *axes;
    struct variable *variables;
    size_t *by_name;
    int *parameter_in_slot; /* -1 for other names */
    struct test *tests;     /* in an order that the spec's does not change */
    size_t ntests;
    uint32_t *point; /* the one being tried */
    size_t table_bytes;
    /* For the call under way: */
    struct effort effort;
    struct error *err;
    bool failed;
    bool reported; /* the failure is a doubt, not a limit */
};

/* Without axes or tests. */
struct model *model_new(struct arena *arena, const struct space_def *def,
                        const struct env *env);
/* Bracket each public call. model_leave gives whether the call succeeded. */
void model_enter(struct model *model, struct error *err);
bool model_leave(struct model *model);
#define model_fail(model, ...)                                                 \
    ((model)->failed = true, error_input((model)->err, __VA_ARGS__))

/* The varying parameters that `node` reads. */
struct variables model_reads(const struct model *model, struct arena *arena,
                             const struct node *node);
/* Evaluates `node` at the model's point; `value` lasts until the next one.
 * False is a doubt, unless `model->failed` is set. */
bool model_eval(struct model *model, const struct expr *expr,
                const struct node *node, struct variables reads,
                struct value *value);
/* Zeroed room for a table that only saves time; NULL once there are many. */
void *model_table(struct model *model, double count, size_t size);

/* Needs the axes. */
void model_add_tests(struct model *model);
enum outcome model_test(struct model *model, const struct test *test);
/* Fails with the error that left `test` in doubt at the model's point. */
void model_report(struct model *model, const struct test *test);

/* axes.c */

bool model_add_axes(struct model *model);
/* For a dependent parameter, with its parents at the model's point. */
const struct choices *model_choices(const struct model *model, size_t variable);
/* What a parameter's expression gave, as a list: one value is a list of one. */
struct value values_list(const struct value *value);
bool axis_find(const struct axis *axis, struct value value, uint32_t *index);

/* Gathers distinct values. Starts as {.arena = ...}. */
struct value_set {
    struct arena *arena;
    struct value *items;
    size_t count, nsorted;
};

void value_set_add(struct value_set *set, struct value value);
struct axis value_set_axis(struct value_set *set);
/* Makes them the axis of `variable`, whose parents must be known. */
void model_set_axis(struct model *model, size_t variable,
                    struct value_set *set);
