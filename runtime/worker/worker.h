/* The process in which users' code runs: one a device, warm between edges. */
#pragma once

#include "runtime/wire.h"

/* Things that a worker keeps between requests, until room is needed. */
struct shelf {
    struct shelved {
        struct key key;
        void *item;
        size_t size;
        uint64_t used; /* by which request */
    } * slots;
    size_t count;
};

/* An open device: the worker's own, or one for a reference of another kind. */
struct unit {
    const struct backend *backend;
    const struct driver *driver;
    struct device *device;
    struct shelf buffers, programs;
};

struct worker {
    struct arena *arena; /* emptied after each request */
    struct unit unit, other;
    const char *folder; /* its own, for files */
    struct shelf files, expected;
    uint64_t request; /* counts them */
    int out;          /* where replies go; -1 if nobody waits for them */
    /* Gets a file from the edge. */
    bool (*fetch)(struct worker *worker, struct key key, struct bytes *content,
                  struct error *err);
    void *context;
};

/* `ctuner-run worker BACKEND URI`: serves until its input ends. */
bool worker_main(struct arena *arena, const char *const *argv,
                 struct error *err);

/* The caller has set `arena`, `out` and `fetch`. */
bool worker_open(struct worker *worker, const struct backend *backend,
                 const char *uri, struct arena *lasting, struct error *err);
/* False if the device or the machine failed. */
bool worker_serve(struct worker *worker, const struct order *order,
                  struct answer *answer, struct error *err);
void worker_close(struct worker *worker);

/* The unit that runs that back end's tasks. */
struct unit *worker_unit(struct worker *worker, const char *backend,
                         struct error *err);
/* The path of a local, executable copy; NULL on failure. */
const char *worker_file(struct worker *worker, struct key key,
                        struct error *err);

/* Marks what it finds as used by this request. */
void *shelf_get(struct shelf *shelf, struct key key, uint64_t request);
void shelf_put(struct shelf *shelf, struct shelved thing);
/* Takes the stalest item off if those that `request` has not used add up to
 * more than `room`; else gives NULL. */
void *shelf_evict(struct shelf *shelf, uint64_t request, size_t room);

/* Whether a first time is worth another look before it counts against a
 * candidate: noise only ever adds time. */
bool wants_second_look(const double *times_ms, size_t count, double cutoff_ms);
enum {
    MOST_LOOKS = 4
};

/* For drivers with `run`, and for those that launch kernels. */
bool errand_serve(struct worker *worker, const struct order *order,
                  struct answer *answer, struct error *err);
bool kernel_serve(struct worker *worker, const struct order *order,
                  struct answer *answer, struct error *err);
/* Frees what the request did not use: `all` of it, or what exceeds the room. */
void kernel_tidy(struct worker *worker, bool all);
