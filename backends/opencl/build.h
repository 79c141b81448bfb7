/* One compile by an OpenCL driver, in this process. */
#pragma once

#include "backends/gpu/apart.h"

struct opencl_job {
    const char *source;
    struct strings flags;
    struct strings kernels;
};

/* `job` is a struct opencl_job. */
compile_function opencl_build;
