/* A task made ready to launch on a unit. */
#pragma once

#include "runtime/worker/buffer.h"
#include "runtime/worker/guard.h"

struct rig {
    struct worker *worker;
    struct unit *unit;
    const struct task *task;
    size_t entry;
    const char *artifact;
    struct buffer **buffers; /* by argument; NULL for a scalar */
    struct program *program;
    struct sequence sequence;
    bool resets; /* a buffer is restored before each launch */
    bool is_reference;
};

/* Gets its files and buffers. This talks to the edge, so it comes before any
 * fork. */
bool rig_prepare(struct worker *worker, const struct task *task, size_t entry,
                 bool cold_cache, struct rig *rig, struct error *err);

/* These are for guarded work. A candidate's fault fails the watch, and after
 * that they do nothing. */

/* Loads the program, restores the buffers and sets the symbols. */
bool rig_load(struct rig *rig, struct watch *watch, struct error *err);
/* Chooses how many launches make a sample that the clock can resolve. */
void rig_batch(struct rig *rig, double usual_ms);
/* `*ms` is for one launch. */
bool rig_sample(struct rig *rig, struct watch *watch, double *ms,
                struct error *err);
/* Checks every buffer's guards, and that inputs are unchanged. */
bool rig_verify_bounds(struct rig *rig, struct watch *watch, struct error *err);
