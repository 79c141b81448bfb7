/* Tuning specs: modules of the transform dialect that give root ops their
 * tiles. */
#pragma once

#include "backends/iree/model.h"

/* Each op that a spec matches gets this attribute. */
#define APPLIED_MARK "ctuner_applied"

struct tuning {
    const struct dispatch *dispatch;
    struct lowering lowering;
};

struct tunings {
    struct tuning *items;
    size_t count;
};

/* Adds one for a configuration of the model's tiler, unless it is the default.
 */
bool tunings_add(const struct model *model, const struct dispatch *dispatch,
                 const struct value *config, struct arena *arena,
                 struct tunings *tunings, struct error *err);
/* Adds those of a whole model's configuration, which has a tiling_encode text
 * under the name of each dispatch. */
bool tunings_of_model(const struct model *model, const struct bindings *config,
                      struct arena *arena, struct tunings *tunings,
                      struct error *err);

/* A spec of these alone. */
const char *tuning_spec_text(const struct model *model,
                             const struct tunings *tunings,
                             struct arena *arena);
/* A spec of these and the starter, in which these win; NULL if there is
 * neither. With both, it takes iree-opt. */
bool tuning_spec_merged(const struct model *model,
                        const struct tunings *tunings, struct arena *arena,
                        const char **text, struct error *err);

/* The flag with which iree-compile applies the spec in `file`. */
const char *tuning_spec_flag(const struct model *model, const char *file,
                             struct arena *arena);
/* How many ops in a dump of configured executables have this tuning. */
size_t tuning_count_applied(const struct tuning *tuning, const char *dump,
                            struct arena *arena);
