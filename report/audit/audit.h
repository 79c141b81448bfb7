/* What a narrow space loses against a wide one. */
#pragma once

#include "report/rules.h"

struct missing {
    const struct candidate_result *candidate; /* of the wide run */
    const char *why;
};

enum winners {
    WINNERS_UNKNOWN,
    WINNERS_SAME,
    WINNERS_WITHIN_NOISE,
    WINNERS_WIDE_FASTER,
    WINNERS_NARROW_FASTER,
};

struct problem_audit {
    const struct problem_result *wide;
    const struct problem_result *narrow; /* NULL if that run lacks it */
    size_t working;                      /* candidates of the wide run */
    struct missing *missing;             /* fastest first */
    size_t nmissing;
    double best_ratio; /* NAN unless both have a winner */
    enum winners winners;
    bool is_rate; /* times are 1000 / a rate */
};

struct audit {
    struct problem_audit *problems; /* those of the wide run */
    size_t nproblems;
    struct strings warnings;
};

bool audit_run(struct arena *arena, const char *narrow_path,
               const char *wide_path, struct audit *audit, struct error *err);
