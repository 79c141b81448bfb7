/* What is known of a device without opening it again. */
#pragma once

#include "core/base/json.h"

struct device_info {
    /* These make its kind: devices of one kind share candidates and records. */
    const char *name;   /* "NVIDIA H100 80GB HBM3" */
    const char *target; /* what a compiler must know: "sm_90", CPU features */
    const char *driver; /* its version; "" if there is none */
    int64_t cores, max_threads, max_shared;

    const char *uri; /* as --devices names it, with any remote part */
    /* The same for every name of this device on its machine, for leases: a
     * GPU's UUID, or "cpu:" and a list of cores such as "cpu:0-3". */
    const char *identity;
    bool is_cpu;             /* it shares cores with the compilers */
    bool is_remote;          /* behind ssh or srun */
    const char *host_target; /* the `target` of the CPU that drives it */
};

struct key device_kind_key(const struct device_info *device);
void device_to_json(struct json_writer *json, const char *name,
                    const struct device_info *device);
bool device_from_json(const cJSON *node, struct device_info *device);
