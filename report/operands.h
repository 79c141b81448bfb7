/* The files that a command line names. */
#pragma once

#include "core/base/flags.h"

/* The results.json of a build folder. */
const char *results_in(struct arena *arena, const char *folder);
/* The results of each -B folder, then the operands; by default this folder's.
 */
struct strings results_operands(struct arena *arena,
                                const struct operands *operands,
                                const struct strings *folders);
/* Fails if `output`, which may be NULL, is one of `inputs`: `-o results.json`
 * is an easy slip. */
bool check_output(struct arena *arena, const char *output,
                  const struct strings *inputs, struct error *err);
