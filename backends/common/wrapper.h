/* The programs behind a compiler's command. A script is searched for the
 * programs, files and variables that it names, so that a change behind it is
 * seen without running it. */
#pragma once

#include "core/backend.h"

/* Hashes into `identity` what makes the compiler what it is on any machine,
 * and into `local` what else could change its behaviour on this one. Fails if
 * there is no such program. */
bool wrapper_hash(const struct subject *subject, const struct strings *argv,
                  struct hasher *identity, struct hasher *local,
                  struct error *err);
