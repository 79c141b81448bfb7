/* The back end for NVIDIA's GPUs. */
#pragma once

#include "core/backend.h"

extern const struct backend backend_cuda;
extern const struct driver driver_cuda;
