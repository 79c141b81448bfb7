/* Tunes the dispatches of a model with IREE's own tools. See
 * docs/backends/iree.md. */
#pragma once

#include "core/backend.h"

extern const struct backend backend_iree;
