/* One compile by NVRTC, in this process. */
#pragma once

#include "backends/cuda/toolkit.h"
#include "backends/gpu/apart.h"
#include "backends/gpu/names.h"

struct nvrtc_job {
    struct toolkit toolkit;
    const char *name; /* a quoted #include looks first in its folder */
    const char *source;
    struct strings options;
    struct code_names names; /* `lowered` is empty */
};

/* `job` is a struct nvrtc_job. */
compile_function nvrtc_compile;
