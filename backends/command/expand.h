/* From a spec and a candidate to its commands. */
#pragma once

#include "backends/command/script.h"
#include "core/backend.h"

bool expand_compile(const struct subject *subject, struct script *script,
                    struct error *err);
bool expand_run(const struct subject *subject, struct script *script,
                struct error *err);

/* Looks at the files that all candidates of `command` share, so that they are
 * pinned for the run, and fails if its program is missing. */
bool expand_shared(const struct subject *subject,
                   const struct templates *command, bool runs_here,
                   struct error *err);
