/* The results files that a command line names. */
#pragma once

#include "core/base/flags.h"

/* The results of each -B folder, then the operands; by default this folder's.
 */
struct strings results_operands(struct arena *arena,
                                const struct operands *operands,
                                const struct strings *folders);
