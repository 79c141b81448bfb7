/* What an edge asks of a worker, and the answers, as JSON in frames. */
#pragma once

#include "core/run/task.h"

enum operation {
    OP_EXPECT, /* run the reference, and describe its outputs */
    OP_CHECK,  /* check one task's outputs, and take a first time */
    OP_HEAT,   /* time tasks in shuffled rounds */
    OP_HEALTH, /* say what disturbs the device */
    OP_LAUNCH, /* launch one task once, unguarded, for a debugger */
};

struct entry {
    struct task task;
    double usual_ms; /* for a heat: decides how many launches make a sample */
};

struct order {
    enum operation operation;
    struct entry *entries;
    size_t nentries;
    const struct task *reference; /* or NULL */
    bool from_files;              /* the reference's outputs are in files */
    double timeout_s, reference_timeout_s;
    bool cold_cache;
    double cutoff_ms; /* a check is timed again before it reports more */
    size_t warmup, rounds;
    bool warm_if_slow; /* a first sample over the usual time is a warm-up */
    uint32_t seed;
};

struct answer {
    struct verdict verdict;
    size_t culprit;   /* the entry that a failure belongs to */
    double *times_ms; /* of a check; of a heat, each entry's rounds in turn */
    size_t ntimes;
    struct key outputs;
    struct strings warnings;
    bool spoiled; /* the worker must be replaced */
};

struct bytes order_encode(struct arena *arena, const struct order *order);
bool order_decode(struct arena *arena, struct bytes body, struct order *order,
                  struct error *err);

/* A `failure` that is not NULL goes in place of the answer, and comes out of
 * answer_decode as its error. */
struct bytes answer_encode(struct arena *arena, const struct answer *answer,
                           const struct error *failure);
bool answer_decode(struct arena *arena, struct bytes body,
                   struct answer *answer, struct error *err);
