/* The back end for OpenCL. An artifact is a program binary. For a kind of
 * device that this machine lacks it is the source instead, which the worker
 * builds: OPENCL_SOURCE_MARK, the options, a NUL, and the text. */
#pragma once

#include "core/backend.h"

#define OPENCL_SOURCE_MARK "ctuner opencl source 1\n"

extern const struct backend backend_opencl;
extern const struct driver driver_opencl;
