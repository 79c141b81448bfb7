/* What a ninja leaves for the commands that look at it.
 *
 *   .ctuner/last/     the plan of the latest ninja, laid out as in .ctuner/
 *   .ctuner/before/   that of the ninja before it */
#pragma once

#include "core/results.h"
#include "core/run/run.h"

#define TRAIL_LAST RUN_FOLDER "/last"
#define TRAIL_BEFORE RUN_FOLDER "/before"

/* For a ninja's plan, before it reads the store: no clean-up takes its records
 * from then on. */
void trail_enter(struct run *run);
/* Once that plan is saved. Losing a trail loses no work, so neither fails. */
void trail_keep(const struct run *run);
/* As run_gather, for its last edge: also dates the artifacts that it used. */
bool trail_gather(struct run *run, struct results *results, struct error *err);
/* After the results are written. */
bool trail_end(const struct run *run, struct error *err);

/* Whether the ninja of TRAIL_LAST or TRAIL_BEFORE wrote its results. */
bool trail_has_ended(struct arena *arena, const char *folder,
                     const char *trail);

enum run_phase {
    RUN_PLANNED, /* no ninja since ctuner-gen */
    RUN_RUNNING,
    RUN_INTERRUPTED,
    RUN_FINISHED,
};

/* `*elapsed_s` is NAN unless it is running or finished. */
enum run_phase run_phase(const struct run *run, double *elapsed_s);

/* As run_open, for an onlooker: waits while the folder is being planned. */
bool run_open_settled(struct arena *arena, const char *folder,
                      const struct backend *const *backends, struct run *run,
                      struct error *err);
