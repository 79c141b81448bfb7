/* Turns a kernel's crash or hang into its verdict. Kernels that run in our
 * address space get a fork; any other costs the worker, whose last words are
 * the verdict. */
#pragma once

#include "runtime/worker/worker.h"

/* What guarded work reports, in memory that outlives a fork. */
struct watch {
    enum status status;
    char detail[2048];
    size_t entry; /* whose code runs, or failed */
    bool machine_failed;
    struct error error;

    uint64_t serial; /* tells it from the others of this worker; never 0 */
    bool forked, guarded, finished;
    double timeout_s;
    volatile double deadline_ms; /* 0 while none of the user's code runs */
};

typedef bool guarded_fn(void *context, struct watch *watch, struct error *err);

/* Runs `work`, and sets the answer's verdict and culprit. A `timeout_s` of 0
 * leaves it unguarded, for a debugger. */
bool guard_run(struct worker *worker, const struct unit *unit, double timeout_s,
               guarded_fn *work, void *context, struct answer *answer,
               struct error *err);

/* Bracket each call that runs the user's code. */
void watch_begin(struct watch *watch, size_t entry);
void watch_end(struct watch *watch);

void watch_fail(struct watch *watch, enum status status, const char *format,
                ...) PRINTF_LIKE(3, 4);

/* Zeroed memory that forks share; NULL on failure. */
void *shared_alloc(size_t size, struct error *err);
void shared_free(void *memory, size_t size);
/* The same, for the life of the arena. */
void *shared_in(struct arena *arena, size_t size, struct error *err);
