/* OpenCL 1.2, through whatever loader the machine has. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120

#include "backends/gpu/library.h"
#include "core/device.h"

#include <CL/cl.h>

/* clang-format off */
#define OPENCL_CALLS(X)                                                        \
    X(GetPlatformIDs) X(GetDeviceIDs) X(GetDeviceInfo)                         \
    X(CreateContext) X(ReleaseContext)                                         \
    X(CreateCommandQueue) X(ReleaseCommandQueue) X(Finish)                     \
    X(CreateBuffer) X(CreateSubBuffer) X(ReleaseMemObject)                     \
    X(EnqueueWriteBuffer) X(EnqueueReadBuffer) X(EnqueueCopyBuffer)            \
    X(EnqueueFillBuffer)                                                       \
    X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram)      \
    X(GetProgramInfo) X(GetProgramBuildInfo) X(ReleaseProgram)                 \
    X(CreateKernel) X(GetKernelInfo) X(GetKernelWorkGroupInfo)                 \
    X(SetKernelArg) X(EnqueueNDRangeKernel) X(ReleaseKernel)                   \
    X(GetEventInfo) X(GetEventProfilingInfo) X(ReleaseEvent)

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define OPENCL_POINTER(name) __typeof__(cl##name) *name;
/* clang-format on */

/* Filled by the first of the functions below. */
extern struct opencl_api {
    OPENCL_CALLS(OPENCL_POINTER)
} cl;

struct opencl_devices {
    cl_device_id *items;
    size_t count;
};

/* Those of every platform, in the loader's order; none without a loader. */
bool opencl_devices(struct arena *arena, struct opencl_devices *devices,
                    struct error *err);
bool opencl_find(struct arena *arena, const char *uri, cl_device_id *id,
                 struct error *err);
bool opencl_describe(struct arena *arena, cl_device_id id,
                     struct device_info *info, struct error *err);
void opencl_fingerprint(struct hasher *hasher);

/* NULL on failure. */
cl_context opencl_context(cl_device_id id, struct error *err);
const char *opencl_build_log(struct arena *arena, cl_program program,
                             cl_device_id id);

const char *opencl_status_name(struct arena *arena, cl_int status);
/* True on CL_SUCCESS, else the machine's error: "cannot WHAT: ...". */
bool opencl_check(cl_int status, const char *what, struct error *err);
