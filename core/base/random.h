/* Seeded random numbers (SplitMix64), the same on every machine. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Starts as {seed}. */
struct random {
    uint64_t state;
};

static inline uint64_t random_next(struct random *random)
{
    uint64_t z = random->state += 0x9e3779b97f4a7c15U;

    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* In [0, 1). */
static inline double random_unit(struct random *random)
{
    return (double)(random_next(random) >> 11) * 0x1p-53;
}

/* In [0, limit); `limit` is not 0. */
static inline uint64_t random_below(struct random *random, uint64_t limit)
{
    return random_next(random) % limit;
}

static inline void random_shuffle(struct random *random, size_t *items,
                                  size_t count)
{
    for (; count > 1; count--) {
        size_t other = random_below(random, count);
        size_t item = items[count - 1];

        items[count - 1] = items[other];
        items[other] = item;
    }
}
