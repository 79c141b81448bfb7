/* A leased device and its worker, as an edge uses them. */
#pragma once

#include "runtime/edge.h"
#include "runtime/wire.h"

struct bench {
    struct job *job;
    struct lease lease;
    struct link link;
    bool linked;
    bool device_failed; /* the latest error was the device's or the worker's */
    bool is_to_blame;   /* and surely no candidate's doing */
    bool is_retry;      /* the work has failed before, here or elsewhere */
    bool can_move;      /* another device could take the work */
    bool wants_move, saw_failure; /* from bench_confirm */
    double since_s;               /* the date of the lease */
    uint32_t seed;
};

typedef bool bench_fn(struct bench *bench, void *context, struct error *err);

/* Runs `work` on that device, or on ANY_DEVICE. If the worker is lost it starts
 * over with a new one, and a device that keeps failing is set aside: so `work`
 * must skip what it has stored already. */
bool with_bench(struct job *job, int device, bench_fn *work, void *context,
                struct error *err);

/* An order with the job's limits and no entries. */
struct order order_for(const struct job *job, enum operation operation);
/* Gives the order the reference that `config` is checked against. */
bool order_reference(struct job *job, const struct value *config,
                     struct order *order, struct error *err);
/* The candidate's binary must be known. */
bool entry_for(struct job *job, const struct candidate *candidate,
               struct entry *entry, struct error *err);

/* Starts the worker if need be; bench_ask does so too. */
bool bench_link(struct bench *bench, struct error *err);
bool bench_ask(struct bench *bench, struct order *order, struct answer *answer,
               struct error *err);
/* Blames the device, so that the work is tried again, perhaps elsewhere. */
bool bench_fault(struct bench *bench, struct error *err, const char *why,
                 const char *detail);
/* For a run that nothing on this device vouches for: the baseline's first, or
 * the reference's. If it failed, so does this, and the work moves, until a few
 * devices agree. */
bool bench_confirm(struct bench *bench, struct verdict verdict,
                   struct error *err);
const struct device_info *bench_device(const struct bench *bench);

/* An artifact or a hashed input, for a worker; empty if it is not there. */
struct bytes job_file(const struct job *job, struct arena *arena,
                      struct key key);
