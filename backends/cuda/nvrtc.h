/* One compile by NVRTC. */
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

bool nvrtc_compile(const struct subject *subject, const struct nvrtc_job *job,
                   struct build *build, struct error *err);
/* The back end's `serve`. */
bool nvrtc_serve(struct arena *arena, struct bytes request,
                 struct bytes *reply);
