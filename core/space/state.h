/* What a built space keeps to itself. */
#pragma once

#include "core/space/group.h"

struct space_state {
    struct model *model;
    struct groups groups;  /* none for an explicit list */
    struct packed allowed; /* of an explicit list, before the constraints */
};

/* listed.c */

/* Makes the axes and the tests of an explicit list, and sets `allowed`. */
bool list_prepare(struct space_state *state);
/* Those of `allowed` that meet the first `nconstraints` constraints. */
struct points list_filter(struct arena *arena, struct space_state *state,
                          size_t nconstraints);

/* Whether the model's point passes every test of the first `nconstraints`
 * constraints. Sets `*doubt` to one that could not be evaluated, or NULL. */
bool point_passes(struct model *model, size_t nconstraints,
                  const struct test **doubt);
