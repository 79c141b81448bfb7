/* The rules of a space as C: whether one configuration is valid for a problem
 * that nobody has seen yet. */
#pragma once

#include "core/space/space.h"

/* How C reads a value of the problem. */
struct unknown {
    const char *code; /* NULL: it cannot */
    bool is_string;
};

struct translation {
    const struct space_def *space;
    struct env env;                 /* the configuration and the device */
    const struct unknown *unknowns; /* by slot */
    const char *prefix;             /* of the helpers' names */
};

/* Adds statements that return 0 unless the configuration is valid; none if it
 * always is. They use `int bad`, which an error sets, and may leave it set.
 * Gives NULL, or the text of a rule that has no translation. */
const char *translate_rules(struct arena *arena, const struct translation *job,
                            struct text *out);
