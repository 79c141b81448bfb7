/* The parts of the spec loader. For others, see spec.h. */
#pragma once

#include "core/backend.h"

enum {
    SPEC_MAX_BYTES = 16 << 20,
    SPEC_MAX_DATA_BYTES = 64 << 20, /* a file of problems or configurations */
    SPEC_MAX_PROBLEMS = 100000,
    SPEC_MAX_CONFIGS = 1000000,
    SPEC_MAX_VALUES = 1000000,
    /* Of parameters, problem values, derived values or defines. */
    SPEC_MAX_NAMES = 256,
    SPEC_MAX_CONSTRAINTS = 2048,
    SPEC_MAX_ITEMS = 4096, /* of flags and other lists */
    SPEC_MAX_ARGUMENTS = 256,
    SPEC_MAX_LAUNCHES = 64,
    SPEC_MAX_STAGES = 16,
};

struct reader {
    struct arena *arena;
    const struct document *doc;
    struct names *names;
    struct spec *spec; /* NULL for a stored definition */
    struct error *err;
};

#define fail_node(r, node, ...)                                                \
    error_at_node((r)->err, (r)->doc, node, __VA_ARGS__)
#define fail_key(r, member, ...)                                               \
    error_at_key((r)->err, (r)->doc, member, __VA_ARGS__)

/* fields.c: single values. A missing key leaves its target alone. */

struct origin origin_of(const struct reader *r, const cJSON *node);
struct origin key_origin(const struct reader *r, const cJSON *member);
/* An origin for the text of an option. */
struct origin option_origin(struct arena *arena, const char *option,
                            const char *text);
/* Each passes NULL, and fails on more than `limit` members. */
bool expect_object(const struct reader *r, const cJSON *node, size_t limit);
bool expect_list(const struct reader *r, const cJSON *node, size_t limit);
/* For keys that take one item or a list of them. */
const cJSON *first_item(const cJSON *node);
const cJSON *next_item(const cJSON *node, const cJSON *item);
#define FOR_EACH_ITEM(item, node)                                              \
    for (const cJSON *(item) = first_item(node); item;                         \
         (item) = next_item(node, item))
bool read_scalar(const struct reader *r, const cJSON *node,
                 struct value *value);
/* A string is parsed; a number, a boolean or a list stands for itself. */
bool read_expr(const struct reader *r, const cJSON *node,
               const struct expr **expr);
bool read_template(const struct reader *r, const cJSON *node,
                   const struct template **template);
bool read_templates(const struct reader *r, const cJSON *node,
                    const struct extra *extras, struct templates *list);
/* `choices` ends with NULL. */
bool read_choice(const struct reader *r, const cJSON *node,
                 const char *const *choices, int *index);
bool read_count(const struct reader *r, const cJSON *node, int least, int most,
                int *count);
/* "; did you mean 'x'?", else the names that there are. */
const char *suggestion(struct arena *arena, const char *word,
                       const char *const *known, size_t count);
/* Reads a file that `node` names or, without a node, that an option names. */
bool read_data_file(const struct reader *r, const cJSON *node, const char *path,
                    struct source *source);
bool looks_like_json(const struct source *source);

/* keys.c: which keys stand where. */

enum level {
    LEVEL_SPEC = 1,
    LEVEL_STAGE = 2,
    LEVEL_REFERENCE = 4,
};

bool check_keys(const struct reader *r, const cJSON *object, enum level level,
                const struct backend *backend);
/* `object`, plus what it inherits from `outer`. The nodes keep their places. */
const cJSON *inherit_keys(struct arena *arena, const cJSON *object,
                          enum level level, const struct backend *backend,
                          const cJSON *outer, bool same_backend);
/* `fallback` serves if `object` names none; without one that is an error. */
bool read_backend(const struct reader *r, const cJSON *object,
                  const struct backend *const *backends,
                  const struct backend *fallback,
                  const struct backend **backend);

/* mentions.c */

/* The names that the spec uses and does not define: what problems supply. */
struct strings free_names(struct arena *arena, const cJSON *spec);
/* The name for each of a table's columns: the one of `known` that differs only
 * in letter case, else its own. */
const char **match_columns(struct arena *arena, const char *const *columns,
                           size_t count, const struct strings *known);

/* problems.c */

/* `path`, unless NULL, replaces the object's problems. */
bool read_problems(const struct reader *r, const cJSON *object,
                   const char *path, struct stage *stage);

/* parameters.c. `named` is the chosen member of `spaces`, or NULL. */

bool choose_space(const struct reader *r, const cJSON *object,
                  const cJSON **named);
/* Gives slots to the parameters and the derived values, and parses both. */
bool read_parameters(const struct reader *r, const cJSON *object,
                     const cJSON *named, struct space_def *def);
bool read_derived(const struct reader *r, const cJSON *object);
/* Reads `constraints` and `pass`. */
bool read_space_rules(const struct reader *r, const cJSON *object,
                      const cJSON *named, struct space_def *def);
/* -1 if there is none. */
int parameter_index(const struct space_def *def, const char *name);
bool find_parameter(const struct reader *r, const struct space_def *def,
                    const char *name, struct origin origin, size_t *index);
/* False if the values depend on a problem, a device or a parameter. */
bool fixed_values(const struct reader *r, const struct expr *values,
                  struct value *list);

/* configs.c: configurations that are written out. */

struct listed_config {
    struct bindings bindings; /* one with an empty name: a bare value */
    struct origin origin;
};

struct config_list {
    struct listed_config *items;
    size_t count;
};

/* `node` is a list, an object or a file's name. `parameters` help to read a
 * table's header. */
bool read_config_list(const struct reader *r, const cJSON *node,
                      const struct strings *parameters,
                      struct config_list *list);
/* Orders the values as `def` does, and drops repeats. */
bool resolve_configs(const struct reader *r, const struct config_list *list,
                     const struct space_def *def, const struct value **configs,
                     size_t *count);
bool read_baseline(const struct reader *r, const cJSON *node,
                   struct stage *stage);

/* overrides.c */

bool apply_sets(const struct reader *r, struct space_def *def);
bool apply_wheres(const struct reader *r, struct space_def *def);

/* definition.c */

extern const char *const pass_names[]; /* by enum pass; ends with NULL */
/* `object` (may be NULL) supplies `derived`. */
const char *write_definition(const struct reader *r, const cJSON *object,
                             const struct stage *stage);

/* arguments.c */

bool read_arguments(const struct reader *r, const cJSON *object,
                    struct stage *stage);
bool find_argument(const struct reader *r, const struct stage *stage,
                   const char *name, struct origin origin, size_t *index);

/* code.c */

bool read_code(const struct reader *r, const cJSON *object,
               const struct stage *stage, struct code *code);

/* reference.c */

bool read_reference(const struct reader *r, const cJSON *object,
                    const struct backend *const *backends, struct stage *stage);

/* settings.c */

/* Reads `search`, `measure`, `timeouts` and `devices`. */
bool read_settings(const struct reader *r, const cJSON *object,
                   struct stage *stage);
/* For the first stage, once its space is known: options, `first`, strategy. */
bool finish_search(const struct reader *r, const cJSON *object,
                   struct stage *stage);
/* Sets whatever is still 0 and must not be. */
void default_settings(struct stage *stage);
