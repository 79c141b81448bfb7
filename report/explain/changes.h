/* What differs between the fields of two keys, in words. */
#pragma once

#include "core/base/text.h"

/* Each is a hasher's trace. Gives "k.c changed; flags changed from -O2 to -O3",
 * or NULL if they are equal. */
const char *describe_changes(struct arena *arena, const char *before,
                             const char *now);
