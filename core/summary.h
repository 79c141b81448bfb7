/* The few lines that end a run. */
#pragma once

#include "core/results.h"

/* Safe on a terminal. */
void summary_print(struct text *out, const struct results *results);

/* The failure whose first line most candidates share, or NULL; and how many. */
const struct candidate_result *
summary_commonest_failure(struct arena *arena,
                          const struct problem_result *problem, size_t *count);
