/* Finds and describes devices by starting `ctuner-run probe`, and remembers the
 * answer, so that a run with nothing to do starts no driver or allocation. */
#pragma once

#include "core/backend.h"

struct devices {
    struct device_info *items;
    size_t count;
};

/* `uris` may be empty: all of the back end's, and then none is an error. */
bool devices_resolve(struct arena *arena, const struct backend *backend,
                     const struct strings *uris, struct inputs *inputs,
                     struct devices *devices, struct error *err);
