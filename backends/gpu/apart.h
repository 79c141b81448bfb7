/* Compilers that are libraries run in a copy of this process, since one may
 * hang or crash on a candidate. */
#pragma once

#include "core/backend.h"

/* Works in the spec's folder. Of `build` it sets the verdict's status, the log
 * and the resources, and writes the output. False blames the machine. */
typedef bool compile_function(const struct subject *subject, const void *job,
                              struct build *build, struct error *err);

/* `name` is the compiler's, for messages. */
bool compile_apart(const char *name, compile_function *compile,
                   const struct subject *subject, const void *job,
                   struct build *build, struct error *err);
