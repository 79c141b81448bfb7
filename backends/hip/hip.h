/* The back end for AMD's GPUs. */
#pragma once

#include "core/backend.h"

extern const struct backend backend_hip;
extern const struct driver driver_hip;
