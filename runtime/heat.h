/* A heat: candidates timed together, in shuffled rounds. Each gets one number
 * from it, so that a slow moment or a lucky process counts once. */
#pragma once

#include "runtime/bench.h"

enum {
    HEAT_SIZE = 8
}; /* beside the baseline */

struct runner {
    const struct candidate *candidate;
    struct entry entry;
    struct verdict verdict;
    /* One of each for every heat. The ratio is to the baseline in the same
     * rounds, as a logarithm; 0 in a heat without it. */
    double *times_ms, *ratios;
    size_t nheats;
    struct text samples;
    size_t nsamples;
    double spent_ms;
};

bool runner_start(struct job *job, const struct candidate *candidate,
                  struct runner *runner, struct error *err);
void runner_add_sample(struct runner *runner, double ms);
void runner_add_heat(struct job *job, struct runner *runner, double ms,
                     double ratio);
void runner_forget_heats(struct runner *runner);
/* Medians over its heats. */
double runner_ms(struct job *job, const struct runner *runner);
double runner_ratio(struct job *job, const struct runner *runner);

/* Starts as {0}. Gathers how much runners' times change from heat to heat. */
struct steps {
    double *sizes;
    size_t count;
};

/* Takes the runner's heats from the `first` on; its ratios if `paired`. */
void steps_add(struct job *job, struct steps *steps,
               const struct runner *runner, size_t first, bool paired);

enum heat_use {
    FOR_SCREEN,
    FOR_RACE,       /* where a warm-up is worth more */
    FOR_CLOSE_RACE, /* which needs many samples */
    HEAT_USES
};

/* -1: as suits the runners' times. */
struct heat_plan {
    int warmup, rounds;
    enum heat_use use;
};

/* `baseline` may be NULL. A runner that fails gets its verdict, and the others
 * run again without it. If the baseline fails, the device is at fault. */
bool heat_run(struct bench *bench, struct runner *baseline,
              struct runner *const *runners, size_t count,
              struct heat_plan plan, struct error *err);
