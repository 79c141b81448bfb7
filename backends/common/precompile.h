/* Large headers, parsed once for all the candidates of a run.
 *
 * The source's prelude moves to a header that gcc or clang precompiles. That
 * only saves time: it is used if it gives the very binary that a plain compile
 * does, and in any doubt the candidate is compiled the plain way. */
#pragma once

#include "backends/common/invocation.h"

/* As invocation_compile. The flags must be the same for all candidates. */
bool precompile_or_compile(struct invocation *call, struct build *build,
                           struct error *err);
