/* Machine-wide locks, for all users: byte ranges of one empty file, so that the
 * kernel frees them however a process ends. A core is a byte, and any other
 * thing the byte at its key. Each has a gate, held by whoever is next in line:
 * so a stream of compiles or of short leases starves nobody. */
#pragma once

#include "core/base/error.h"
#include "core/device.h"

/* What is taken as one. Its spans are in rising order. */
struct claim {
    struct span {
        int64_t start, count;
    } * spans;
    size_t nspans;
    bool shared;
};

struct claim claim_of_key(struct arena *arena, struct key key);
struct claim claim_of_device(struct arena *arena,
                             const struct device_info *device);
/* A share of every core. */
struct claim claim_of_compile(struct arena *arena);

/* Gives a holder of locks, or -1. One that passes to another process keeps its
 * locks until both have ended, or until locks_close. */
int locks_open(struct error *err);
void locks_close(int holder);

bool lock_wait(int holder, struct claim claim, struct error *err);
/* On failure, keeps its place in line if it can. */
bool lock_try(int holder, struct claim claim);
void lock_release(int holder, struct claim claim);
void lock_release_all(int holder);
/* Gives up every place that lock_try kept. */
void lock_leave_lines(int holder);
