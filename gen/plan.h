/* From a spec and a store to a build folder. */
#pragma once

#include "core/run/run.h"

/* The run has been read. Empties its state folder and writes its manifest.
 * `loaded` is as for manifest_write. */
bool plan_write(struct run *run, const char *loaded, struct error *err);

/* For --count. */
bool plan_count(struct run *run, struct error *err);
