/* Why the store lacked a step: by its near misses there, else by what differs
 * from the run before. */
#pragma once

#include "report/explain/survey.h"

struct inquiry {
    struct arena *arena;          /* for the answers */
    const struct survey *earlier; /* NULL if there was none */
    bool earlier_has_ended;
    const struct events *done; /* NULL for work that is yet to come */
    const struct surveyed *subject;
};

const char *why_compiled(const struct inquiry *inquiry,
                         const struct candidate *candidate);
const char *why_timed(const struct inquiry *inquiry,
                      const struct candidate *candidate);
/* For candidates that a search has yet to propose. */
const char *why_searched(const struct inquiry *inquiry);
