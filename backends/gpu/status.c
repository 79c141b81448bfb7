/* Whose fault a driver's status is. */
#include "backends/gpu/gpu.h"

#include <stdio.h>

static const int candidate_faults[] = {
    GPU_INVALID_VALUE,
    GPU_INVALID_IMAGE,
    GPU_NO_BINARY,
    GPU_INVALID_CODE,
    GPU_NOT_FOUND,
    GPU_ILLEGAL_ADDRESS,
    GPU_OUT_OF_RESOURCES,
    GPU_LAUNCH_TIMEOUT,
    GPU_ASSERT,
    GPU_LAUNCH_FAILED,
    0,
};

static bool is_among(int status, const int *list)
{
    while (*list && *list != status)
        list++;
    return *list != 0;
}

bool gpu_check(const struct vendor *vendor, int status, const char *what,
               struct error *err)
{
    char cause[256];

    if (status == GPU_OK)
        return true;
    vendor->explain(status, cause, sizeof cause);
    return error_job(err, "cannot %s: %s", what, cause);
}

bool gpu_blame(struct gpu *gpu, struct verdict *verdict, const char *format,
               ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(gpu->detail, sizeof gpu->detail, format, args);
    va_end(args);
    *verdict = (struct verdict){STATUS_RUN_FAILED, gpu->detail};
    return false;
}

bool gpu_judge(struct gpu *gpu, int status, const char *what,
               struct verdict *verdict, struct error *err)
{
    char cause[256];

    gpu->vendor->explain(status, cause, sizeof cause);
    if (status != GPU_OUT_OF_MEMORY && !is_among(status, candidate_faults) &&
        !is_among(status, gpu->vendor->candidate_faults))
        return error_job(err, "%s failed: %s", gpu->info.name, cause);
    gpu_blame(gpu, verdict, "%s: %s", what, cause);
    /* Another process may hold the memory, and the device is still sound. */
    if (status == GPU_OUT_OF_MEMORY)
        verdict->status = STATUS_NOT_MEASURED;
    return true;
}
