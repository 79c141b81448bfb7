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
/* As devices_resolve, but it looks anew, and none is no error. */
bool devices_survey(struct arena *arena, const struct backend *backend,
                    const struct strings *uris, struct inputs *inputs,
                    struct devices *devices, struct error *err);
/* Makes the next plan look at all of the back end's devices again. */
void devices_forget(struct inputs *inputs, const char *backend);

/* Whether it is behind ssh or srun. */
bool device_is_remote(const char *uri);
/* All that makes its kind, for people. */
const char *device_kind_text(struct arena *arena,
                             const struct device_info *device);

/* What the probe prints: the devices, or `why` (if not NULL) it has none. */
struct bytes devices_to_answer(struct arena *arena,
                               const struct devices *devices,
                               const struct error *why);
/* Adds them to `devices`, or fails as the probe did. */
bool devices_from_answer(struct arena *arena, struct bytes answer,
                         struct devices *devices, struct error *err);
