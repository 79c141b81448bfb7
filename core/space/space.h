/* The configurations that one problem allows. */
#pragma once

#include "core/expr/expr.h"

enum {
    SPACE_MAX_PARAMETERS = 1000,
    SPACE_MAX_LISTED = 1000000, /* a larger space is sampled */
};

/* How a parameter reaches the source. */
enum pass {
    PASS_DEFINE,
    PASS_CONSTEXPR,
    PASS_NONE,
};

struct parameter {
    const char *name;
    int slot;
    const struct expr *values; /* gives a list; NULL if only `configs` do */
    enum pass pass;
    /* The spec's own values, if --set replaced them. */
    const struct expr *spec_values;
};

struct constraint {
    const struct expr *expr;
    bool from_option; /* --where, which the baseline need not meet */
};

/* A space as the spec states it, for any problem. A configuration is an array
 * of values in the order of `parameters`. */
struct space_def {
    struct parameter *parameters;
    size_t nparameters;
    const char **parameter_names;
    struct constraint *constraints; /* grown with PUSH */
    size_t nconstraints;
    bool is_list; /* only `configs` are candidates, not the product */
    const struct value *configs; /* one after the other */
    size_t nconfigs;
};

/* Every value that a parameter can take, in value_compare's order. */
struct axis {
    const char *name;
    const struct value *values;
    size_t count;
};

/* A point is a configuration as `naxes` indices, one into each axis. */
struct points {
    uint32_t *indices; /* one point after the other */
    size_t count;
};

struct space {
    const struct axis *axes; /* in the order of the parameters */
    size_t naxes;
    double raw, valid; /* `valid` is an estimate unless `exact` */
    bool exact;        /* always so if `listed` */
    bool listed;       /* false: too large to list, so it is sampled */
    /* If listed: every valid point, by sorted names and values. */
    struct points points;
    struct space_state *state;
};

/* Lists the space for the problem and the device that `env` holds. An empty
 * space is no error: see space_explain_empty. */
bool space_build(struct arena *arena, const struct space_def *def,
                 const struct env *env, struct space *space, struct error *err);

/* For --count: lists no points, and works longer for an exact `valid`. The
 * space then serves only space_explain_empty. */
bool space_count(struct arena *arena, const struct space_def *def,
                 const struct env *env, struct space *space, struct error *err);

/* Fills `err`, naming the constraint or the parameter that left nothing. */
void space_explain_empty(const struct space *space, struct error *err);

/* Sets `*why` to NULL if `config` is valid, else to the constraint or the list
 * of values that excludes it. Unless `with_options`, --set and --where only
 * widen. Needs no listing. */
bool space_def_check(const struct space_def *def, const struct env *env,
                     const struct value *config, bool with_options,
                     const char **why, struct error *err);

/* Up to `limit` valid points, the first by sorted names and values. */
bool space_first(struct arena *arena, const struct space *space, size_t limit,
                 struct points *points, struct error *err);
/* Up to `limit` distinct valid points; a higher limit extends the same list.
 * In a listed space they are in the order of hash(seed, configuration). */
bool space_shuffled(struct arena *arena, const struct space *space,
                    uint64_t seed, size_t limit, struct points *points,
                    struct error *err);

bool space_contains(const struct space *space, const uint32_t *point);
/* Fills `config` with `naxes` values. */
void space_config(const struct space *space, const uint32_t *point,
                  struct value *config);
/* False if a value is not on its axis. */
bool space_point(const struct space *space, const struct value *config,
                 uint32_t *point);
/* Stands for the set of valid configurations, however the spec orders it. */
struct key space_key(const struct space *space);
