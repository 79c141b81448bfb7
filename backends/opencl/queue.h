/* An open OpenCL device. Its one queue works in order. */
#pragma once

#include "backends/opencl/api.h"
#include "core/driver.h"

/* The `struct device`. */
struct queue {
    cl_device_id id;
    cl_context context;
    cl_command_queue commands;
    cl_mem sweep; /* written to empty the cache */
    size_t sweep_size;
    bool is_spoiled;
    struct arena scratch; /* reset at each load and launch */
};

/* The memory from that place to its end, as a kernel's argument. It lasts as
 * long as the memory does. */
bool queue_view(struct place place, cl_mem *view, struct error *err);
bool queue_sweep_cache(struct queue *queue, struct error *err);

bool queue_load(struct device *device, const char *artifact,
                struct program **program, struct verdict *verdict,
                struct error *err);
void queue_unload(struct device *device, struct program *program);
bool queue_launch(struct device *device, struct program *program,
                  const struct sequence *sequence, double *ms,
                  struct verdict *verdict, struct error *err);
