/* One call of the driver's `run`: what timing a module and checking it share.
 */
#pragma once

#include "backends/iree/device.h"
#include "core/base/process.h"

struct trial {
    const struct hal_device *device;
    const struct run_request *request;
    struct arena *arena;
    const cJSON *script; /* see script.h */
    struct verdict *verdict;
    struct error *err;
};

/* Starts a command line: the tool, the module, the device and the script's
 * flags. The tool is iree-benchmark-module if `timing`, else iree-run-module.
 */
bool trial_command(const struct trial *trial, const char *module, bool timing,
                   struct strings *argv);
/* Runs it. If the module fails, that sets the verdict. */
bool trial_run(const struct trial *trial, const struct strings *argv,
               struct bytes *output);

/* Compares the module's outputs with the reference's, and sets the verdict. */
bool trial_verify(const struct trial *trial);

/* The driver's `run`. */
bool trial_sample(struct device *device, const struct run_request *request,
                  double *ms, struct verdict *verdict, struct error *err);
