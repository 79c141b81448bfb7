/* Expressions, which read as Python's do, and text with {NAME} placeholders. */
#pragma once

#include "core/base/error.h"
#include "core/value.h"

struct expr;
struct template;

/* The names that expressions may use. Each has a slot in an env. */
struct names;

/* Slots that every `struct names` starts with. A spec's own name of the same
 * spelling hides them. */
enum {
    SLOT_CORES,
    SLOT_MAX_THREADS,
    SLOT_MAX_SHARED,
    SLOT_TIME_MS,
};

/* The values of the names. Reading a slot that is VALUE_NONE is an error. */
struct env {
    const struct names *names;
    struct value *slots;
    struct arena *arena; /* for the lists and strings that evaluation makes */
};

/* Where a string stands, for errors. */
struct origin {
    const struct source *source;
    size_t offset;
    bool quoted; /* `offset` is at the quote of a JSON string, with escapes */
};

struct names *names_new(struct arena *arena);
/* The slot of `name`, which is added if it is new. */
int names_add(struct names *names, const char *name);
/* -1 if there is none. */
int names_find(const struct names *names, const char *name);
size_t names_count(const struct names *names);
/* Makes the name in `slot` stand for `expr`, evaluated where it is used. Fails
 * if that makes a cycle. */
bool names_derive(struct names *names, int slot, const struct expr *expr,
                  struct error *err);
/* Sets what values(NAME) gives for the parameter in `slot`. */
void names_set_values(struct names *names, int slot, const struct expr *values);

/* All slots start as VALUE_NONE. */
struct env env_new(struct arena *arena, const struct names *names);
/* Sets those of the names that it knows. */
void env_bind(struct env *env, const struct bindings *bindings);

/* NULL on failure. Every name must have been added. */
const struct expr *expr_parse(struct arena *arena, const struct names *names,
                              const char *text, struct origin origin,
                              struct error *err);
const struct expr *expr_constant(struct arena *arena, struct value value,
                                 struct origin origin);
const char *expr_text(const struct expr *expr);
struct origin expr_origin(const struct expr *expr);
/* Whether it reads `slot`, itself or through a derived name. */
bool expr_uses(const struct expr *expr, const struct names *names, int slot);

bool expr_eval(const struct expr *expr, const struct env *env,
               struct value *value, struct error *err);
bool expr_truth(const struct expr *expr, const struct env *env, bool *truth,
                struct error *err);
bool expr_number(const struct expr *expr, const struct env *env, double *number,
                 struct error *err);
/* A float passes if it is whole, as `N / 4` may be. */
bool expr_integer(const struct expr *expr, const struct env *env,
                  int64_t *integer, struct error *err);

/* A placeholder that the caller fills, such as {artifact}. */
struct extra {
    const char *name; /* NULL ends a list */
    const char *text;
};

/* NULL on failure. `extras` (may be NULL) names more placeholders. */
const struct template *template_parse(struct arena *arena,
                                      const struct names *names,
                                      const char *text, struct origin origin,
                                      const struct extra *extras,
                                      struct error *err);
const char *template_text(const struct template *template);
/* Points an error of bad input at `template`, unless it has a place already.
 * Gives false. */
bool template_blame(const struct template *template, struct error *err);
/* True if it has no placeholder, so that `env` may be NULL below. */
bool template_is_fixed(const struct template *template);
/* Substitutes once. The result lives in env->arena, or in the template. */
bool template_expand(const struct template *template, const struct env *env,
                     const struct extra *extras, const char **text,
                     struct error *err);

struct templates {
    const struct template **items;
    size_t count;
};

/* Adds each expansion to `out`, in env->arena. */
bool templates_expand(const struct templates *list, const struct env *env,
                      const struct extra *extras, struct strings *out,
                      struct error *err);
