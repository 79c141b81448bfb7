/* What each device does in this run, for `ctuner status`. */
#pragma once

#include "core/run/job.h"

struct turns {
    struct process_id holder; /* of the turn under way; else 0 */
    size_t job;               /* of that turn */
    double since_s;           /* its date */
    size_t count;             /* of those that have ended */
    double busy_s;            /* in those */
};

/* For whoever holds the device's lease. */
void turn_begin(const struct job *job, size_t device);
void turn_end(const struct job *job, size_t device);
void turns_stop(const struct job *job, size_t device, const char *why);

struct turns turns_read(const struct run *run, size_t kind, size_t device);
/* Why the device gets no more turns, or NULL. */
const char *turns_why_stopped(const struct run *run, size_t kind,
                              size_t device);
