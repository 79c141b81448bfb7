/* When a search ends, for real runs and simulated ones alike. */
#pragma once

#include "core/spec/spec.h"

/* The graph has an edge for each try, so an adaptive search needs a budget even
 * if only `patience` or `time_limit` was given. */
enum {
    DEFAULT_BUDGET = 2000
};

/* Whether its candidates come a round at a time, and not as a known list. */
bool search_has_rounds(const struct search_settings *settings);

bool search_has_default_budget(const struct search_settings *settings);

/* The most candidates to try; never more than the space holds. */
size_t search_budget(const struct search_settings *settings,
                     const struct space *space);

/* Asked between rounds. `costs` are in the order tried; NAN is a failure. */
bool search_is_out_of_patience(const struct search_settings *settings,
                               const double *costs, size_t count);
