/* Devices at run time: who may use one, and the way to its warm worker. */
#pragma once

#include "core/base/process.h"
#include "core/device.h"
#include "core/inputs.h"

/* The devices of one kind, for one run. */
struct pool {
    struct arena *arena;
    const char *backend;
    const struct device_info *devices;
    size_t ndevices;
    const char *state_folder; /* this run's own; empty when it starts */
    struct process_id owner;  /* ninja: no worker outlives it */
    struct inputs *inputs;    /* to forget a device that has changed; or NULL */
    const bool *shunned; /* for each device: its leases pass it by; or NULL */
};

/* The sole use of one device on this machine, and on a CPU the absence of our
 * compiles. It ends with the process at the latest. */
struct lease {
    const struct pool *pool;
    size_t device;
    struct lease_state *state;
};

enum {
    ANY_DEVICE = -1
};

/* Waits for that device, or for any. Fails if it, or each, is set aside. */
bool lease_take(const struct pool *pool, int device, struct lease *lease,
                struct error *err);
void lease_end(struct lease *lease);

/* Sends the device's work to the others for the rest of the run. Returns false
 * and does nothing if it is the last one left. */
bool pool_set_aside(const struct pool *pool, size_t device, const char *why);
/* Whether a lease could take a device other than this one. */
bool pool_has_other(const struct pool *pool, size_t device);
/* Whether a lease on it would need a new connection or allocation. */
bool pool_is_out_of_reach(const struct pool *pool, size_t device);
/* Why it was set aside, or NULL. */
const char *pool_why_aside(const struct pool *pool, size_t device);

/* Bracket a compile, or other heavy work: wait until nothing is being timed on
 * this machine's CPU, and hold such timings back. Not while holding a lease. */
bool cores_enter(struct error *err);
void cores_leave(void);

/* The standard input and output of a worker that has greeted us. */
struct link {
    int to, from;
    struct link_state *state;
};

/* Reaches the leased device's worker, and starts one if none is warm:
 * `ctuner-run worker BACKEND URI`, here or behind ssh or srun. Time in a queue
 * is no failure. Refuses another version, or another kind of device. */
bool link_open(const struct lease *lease, struct link *link, struct error *err);
/* Unless `keep`, the worker has ended when this returns; so it does if we die
 * without calling this. */
void link_close(struct link *link, bool keep);
/* As link_close without `keep`. Says how the worker ended, followed by the last
 * of its standard error. */
const char *link_end(struct link *link);

/* Starts the workers of the pool's local cards, without waiting for them. */
void pool_warm_up(const struct pool *pool);
/* Gives back the pool's other connections and allocations, without waiting. */
void pool_keep_only(const struct lease *lease);
/* Ends the pool's workers and allocations, and waits for them. */
void pool_shut_down(const struct pool *pool);
