/* What leases and links share. */
#pragma once

#include "runtime/pool/keeper.h"
#include "runtime/pool/pool.h"

struct lease_state {
    int holder; /* of its locks */
};

/* The worker of a device, or for a remote one its ssh or srun. */
struct resident pool_resident(const struct pool *pool, size_t device);
