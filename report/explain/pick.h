/* From NAME=VALUE words to a candidate of each problem that they fit. */
#pragma once

#include "report/explain/explain.h"
#include "report/explain/survey.h"

struct pick {
    const struct surveyed *surveyed;
    const struct candidate *candidate;
};

/* Finds at least one, or fails. */
bool pick_candidates(const struct survey *survey,
                     const struct question *question, struct pick **picks,
                     size_t *count, struct error *err);
