/* Results in T4, the format that autotuners share. */
#pragma once

#include "core/results.h"

/* The candidates of the last stage that were measured. If there are several
 * problems or devices, each configuration also holds what tells them apart. */
bool export_t4(struct arena *arena, const struct results *results,
               struct text *out, struct error *err);
