/* IREE's devices: local-task, local-sync, cpu://CORES, hip://N and cuda://N.
 * These serve as a driver's functions of the same names. */
#pragma once

#include "core/driver.h"

struct hal_device {
    struct arena arena;
    struct strings flags; /* that select it, for IREE's tools */
    bool is_gpu;
};

bool hal_list(struct arena *arena, struct strings *uris, struct error *err);
/* A GPU that is not here is described all the same, to be compiled for. */
bool hal_describe(struct arena *arena, const char *uri,
                  struct device_info *info, struct error *err);
void hal_fingerprint(struct hasher *hasher);
bool hal_open(const char *uri, struct device **device, struct error *err);
void hal_close(struct device *device);
