/* Where NVRTC and the headers that go with it are. */
#pragma once

#include "core/inputs.h"

struct toolkit {
    const char *nvrtc;    /* a real path */
    const char *builtins; /* the library that NVRTC loads in turn, or NULL */
    struct strings include_folders;
};

/* Looks under $CUDA_HOME, $CUDA_PATH, the nvcc on PATH and /usr/local/cuda,
 * then asks the loader. Pins the answer, so that only the planner looks. */
bool toolkit_find(struct arena *arena, struct inputs *inputs,
                  struct toolkit *toolkit, struct error *err);
/* By content, so that the same toolkit elsewhere gives the same keys. */
bool toolkit_identify(struct arena *arena, struct inputs *inputs,
                      const struct toolkit *toolkit, struct hasher *hasher,
                      struct error *err);
