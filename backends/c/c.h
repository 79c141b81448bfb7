/* Plain C and C++ functions on a CPU: each candidate is a shared library. */
#pragma once

#include "core/backend.h"

extern const struct backend backend_c;
extern const struct driver driver_c;

/* The variable through which a C++ library offers `kernel`, since its symbol
 * does not follow from the name alone. */
const char *c_entry_name(struct arena *arena, const char *kernel);
