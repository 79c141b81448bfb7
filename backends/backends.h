/* The back ends. */
#pragma once

#include "core/backend.h"

/* Ends with NULL. */
extern const struct backend *const backends[];

/* NULL if there is none. */
const struct backend *backend_find(const char *name);
