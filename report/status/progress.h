/* How far a run has come, at one moment. */
#pragma once

#include "core/results.h"
#include "core/run/trail.h"

struct counts {
    size_t planned, done, failed; /* candidates; `done` includes `failed` */
    size_t by_status[STATUS_COUNT];
};

struct device_progress {
    const char *uri, *name;
    bool busy;
    const char *job;     /* what it is busy with, for people; may be "" */
    const char *stopped; /* why it was set aside, or NULL */
    size_t turns;
    double busy_s;
};

struct progress {
    enum run_phase phase;
    struct results results;
    struct counts counts;
    struct device_progress *devices;
    size_t ndevices;
    double elapsed_s, left_s; /* NAN if not known */
};

bool progress_look(struct arena *arena, const char *folder,
                   struct progress *progress, struct error *err);

/* Adds one problem's candidates to `counts`. */
void counts_add(struct counts *counts, const struct problem_result *problem);
