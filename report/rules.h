/* The space of a finished run, read back from its results. */
#pragma once

#include "core/results.h"
#include "core/spec/spec.h"

struct rules {
    bool known; /* false if the results do not say; then the rest is empty */
    struct document doc;
    struct names *names;
    struct space_def space;
};

/* NULL on failure. `path` names the results in messages. */
const struct rules *rules_read(struct arena *arena, const char *path,
                               const struct stage_result *stage,
                               struct error *err);

/* With the values of the device, and no problem yet. */
struct env rules_env(struct arena *arena, const struct rules *rules,
                     const struct problem_result *result);

/* Sets `*why` to what keeps `config` out of the problem's space, or to NULL. */
bool rules_check(struct arena *arena, const struct rules *rules,
                 const struct problem_result *result,
                 const struct bindings *config, const char **why,
                 struct error *err);
