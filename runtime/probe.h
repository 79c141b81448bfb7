/* Looking at devices, in a process that may load their drivers. */
#pragma once

#include "core/backend.h"

/* The driver's description, with `uri` and `host_target`. */
bool probe_describe(struct arena *arena, const struct backend *backend,
                    const char *uri, struct device_info *info,
                    struct error *err);

/* Describes devices of this machine, or all of them if `uris` is empty:
 * {"devices": [...]}, or {"error": TEXT, "status": N}. */
struct bytes probe_here(struct arena *arena, const char *backend,
                        const struct strings *uris);

/* Gives standard output a new number, and sends what a driver might print to
 * standard error. */
int probe_claim_output(void);

/* `ctuner-run probe BACKEND [URI...]` prints the same. A remote URI comes
 * alone. */
bool probe_main(struct arena *arena, const char *const *argv,
                struct error *err);
