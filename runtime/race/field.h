/* The field of a race: its lanes, their heats and their ranking. */
#pragma once

#include "core/base/random.h"
#include "core/stats.h"
#include "runtime/heat.h"

/* A smaller gain is not claimed, and a smaller gap is a tie. */
#define LEAST_GAIN 0.01

struct lane {
    struct runner runner;
    struct estimate gap; /* to the baseline's cost; below 0 is better */
    bool left;           /* it is behind, and runs no more */
};

struct race {
    struct bench *bench;
    struct job *job;
    struct runner baseline;
    struct lane **lanes; /* best first, after each ranking */
    size_t count;
    struct lane **failed;
    size_t nfailed;
    size_t finalists, heats;
    enum heat_use use;
    double unrest; /* of the baseline before the race, from its time in it */
    double moved;  /* the lanes' ratios, since the screen */
    struct random random;
};

/* One heat for each lane that still runs, in even groups drawn at random. If
 * `levelled`, each is measured against its group, not the baseline alone. */
bool field_run_heats(struct race *race, bool levelled, struct error *err);
/* Estimates each gap, sorts the lanes by it, and sets the failed ones aside. */
void field_rank(struct race *race);
/* The logarithm of its time over the baseline's. */
struct estimate field_ratio(const struct race *race,
                            const struct runner *runner);
/* The same, as the screen found it. */
double field_screened_ratio(const struct race *race,
                            const struct runner *runner);
/* The statistics reorder what they are given, and the heats' order matters. */
double *field_copy_heats(const struct race *race, const double *values,
                         size_t nheats);
/* The gap to the baseline's cost, for that ratio of times. */
double field_gap_at(const struct race *race, const struct runner *runner,
                    double ratio);
