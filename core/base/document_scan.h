/* The first pass over a document. cJSON says only where it gave up; this says
 * why. */
#pragma once

#include "core/base/error.h"

/* Checks the syntax, and gives strict JSON in which every value has the offset
 * that it has in `source`. */
bool document_scan(struct arena *arena, const struct source *source,
                   struct bytes *strict, struct error *err);
