/* Whether a launch left what it should, and nothing else. */
#pragma once

#include "runtime/worker/buffer.h"
#include "runtime/worker/guard.h"

/* What the reference left in one argument. */
struct output {
    void *host; /* shared with forks; NULL if the argument is not checked */
    size_t size;
    enum type type;
    size_t count; /* of elements that matter */
    size_t nans;
    double rms, sum;       /* the first over the finite ones */
    struct memory *device; /* a copy, if the driver can compare */
};

struct expected {
    struct output *outputs; /* one for each argument */
    size_t count;
    struct key digest;
};

/* Sets each output's statistics and the digest. */
void expected_describe(struct expected *expected);
void expected_warn(struct arena *arena, const struct task *reference,
                   const struct expected *expected, struct strings *warnings);

/* Each fails the watch if it finds a fault. Guards and inputs first: */
bool verify_bounds(struct unit *unit, const struct argument *argument,
                   const struct buffer *buffer, struct watch *watch,
                   struct error *err);
bool verify_output(struct unit *unit, const struct argument *argument,
                   const struct buffer *buffer, const struct output *want,
                   struct watch *watch, struct error *err);
