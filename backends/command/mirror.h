/* The folder that a worker runs commands in. */
#pragma once

#include "backends/command/script.h"
#include "core/driver.h"

/* The spec's, if this machine has it with the script's files as they were
 * planned; else a copy of those files. `known` remembers what was checked. */
bool mirror_folder(const struct run_request *request,
                   const struct script *script, struct map *known,
                   const char **folder, struct error *err);
