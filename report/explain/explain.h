/* The two things that `ctuner explain` explains. */
#pragma once

#include "core/base/error.h"

struct question {
    const char *folder;
    struct strings values; /* NAME=VALUE */
    const char *stage;
    bool best, baseline;
    bool json, script, keys;
};

/* Why the last ninja did its work, and why the next will. */
bool explain_work(const struct question *question, struct text *out,
                  struct error *err);
/* All that is stored of one candidate. */
bool explain_candidate(const struct question *question, struct text *out,
                       struct error *err);

enum {
    EXPLAIN_FORMAT = 1
};
