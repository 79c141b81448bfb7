/* ctuner's own kernels on a CUDA device: one holds the stream while a timing is
 * queued, and one compares outputs. They are the device's `own`. */
#pragma once

#include "backends/cuda/api.h"
#include "backends/gpu/gpu.h"

/* Needs a current context. `support_close` undoes even half of it. */
int support_open(struct gpu *gpu, const struct cuda_api *cuda);
void support_close(struct gpu *gpu, const struct cuda_api *cuda);

int support_hold(struct gpu *gpu);
void support_let_go(struct gpu *gpu);
/* False once launches have proved to wait for the stream, as under a profiler
 * or CUDA_LAUNCH_BLOCKING: times then include the latency of a launch. */
bool support_can_hold(const struct gpu *gpu);

bool support_compare(struct device *device, const struct comparison *comparison,
                     bool *passes, struct error *err);
