/* rocMLIR's spelling of a configuration: "v2:64,128,4,32,16,8,1,1,1". */
#pragma once

#include "core/value.h"

/* Names its fields. False if `text` has no layout that we know. */
bool perf_config_parse(struct arena *arena, const char *text,
                       struct bindings *fields);

/* The same, under the names that `parameters` has for those fields. */
bool perf_config_bind(struct arena *arena, const char *text,
                      const struct strings *parameters,
                      struct bindings *config);

/* The value of a parameter called perf_config, or of the only one; else the
 * layout whose fields the parameters are named after. Otherwise NULL. */
const char *perf_config_print(struct arena *arena,
                              const struct bindings *config);

/* The "gfx90a" in "amdgcn-amd-amdhsa:gfx90a:xnack-", or NULL. */
const char *chip_of(struct arena *arena, const char *arch);
