/* What a candidate's kernels take of a GPU: `registers` a thread, `spills` in
 * bytes a thread, and static `shared_bytes` a block. Each is the most of any of
 * `kernels` (lowered names). Empty where the compiler did not say. */
#pragma once

#include "core/value.h"

/* From what `ptxas -v` printed. */
struct bindings resources_from_ptxas(struct arena *arena, const char *log,
                                     const struct strings *kernels);
/* The log without that report, which differs from run to run. */
const char *resources_strip_ptxas(struct arena *arena, const char *log);

/* From the metadata of an AMD code object. */
struct bindings resources_from_amd(struct arena *arena, struct bytes image,
                                   const struct strings *kernels);
