/* What we use of CUDA's driver beyond backends/gpu/api.h, of NVRTC and of NVML.
 * tests/test_gpu_headers.py holds each line against NVIDIA's headers. */
#pragma once

#include "backends/gpu/api.h"

/* X(our name, theirs, result, parameters) and X(our name, value, theirs). */
/* clang-format off */
#define CUDA_CALLS(X)                                                          \
    X(error_name, cuGetErrorName, int, (int status, const char **name))        \
    X(error_text, cuGetErrorString, int, (int status, const char **text))      \
    X(uuid, cuDeviceGetUuid_v2, int, (void *uuid, int device))                 \
    X(context_retain, cuDevicePrimaryCtxRetain, int,                           \
      (void **context, int device))                                            \
    X(context_release, cuDevicePrimaryCtxRelease_v2, int, (int device))        \
    X(context_set, cuCtxSetCurrent, int, (void *context))                      \
    X(host_allocate, cuMemHostAlloc, int,                                      \
      (void **memory, size_t size, unsigned flags))                            \
    X(host_address, cuMemHostGetDevicePointer_v2, int,                         \
      (uint64_t *address, void *memory, unsigned flags))                       \
    X(host_release, cuMemFreeHost, int, (void *memory))                        \
    X(function_set, cuFuncSetAttribute, int,                                   \
      (void *function, int attribute, int value))

/* From CUDA 12.4. */
#define CUDA_OPTIONAL_CALLS(X)                                                 \
    X(parameter, cuFuncGetParamInfo, int,                                      \
      (void *function, size_t index, size_t *offset, size_t *size))

#define CUDA_CONSTANTS(X)                                                      \
    X(CUDA_MAX_THREADS, 1, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)          \
    X(CUDA_CORES, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)                \
    X(CUDA_CACHE_SIZE, 38, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)                  \
    X(CUDA_MAJOR, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)            \
    X(CUDA_MINOR, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)            \
    X(CUDA_MAX_SHARED, 97,                                                     \
      CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)                   \
    X(CUDA_FUNCTION_DYNAMIC_SHARED, 8,                                         \
      CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)                         \
    X(CUDA_HOST_MAPPED, 2, CU_MEMHOSTALLOC_DEVICEMAP)                          \
    X(CUDA_NEWER_PTX, 222, CUDA_ERROR_UNSUPPORTED_PTX_VERSION)                 \
    X(CUDA_INVALID_SOURCE, 300, CUDA_ERROR_INVALID_SOURCE)                     \
    X(CUDA_UNRESOLVED, 302, CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND)         \
    X(CUDA_STACK_ERROR, 714, CUDA_ERROR_HARDWARE_STACK_ERROR)                  \
    X(CUDA_ILLEGAL_INSTRUCTION, 715, CUDA_ERROR_ILLEGAL_INSTRUCTION)           \
    X(CUDA_MISALIGNED, 716, CUDA_ERROR_MISALIGNED_ADDRESS)                     \
    X(CUDA_ADDRESS_SPACE, 717, CUDA_ERROR_INVALID_ADDRESS_SPACE)               \
    X(CUDA_INVALID_PC, 718, CUDA_ERROR_INVALID_PC)                             \
    X(CUDA_TENSOR_LEAK, 721, CUDA_ERROR_TENSOR_MEMORY_LEAK)                    \
    X(CUDA_CLUSTER_SIZE, 912, CUDA_ERROR_INVALID_CLUSTER_SIZE)

#define NVRTC_CALLS(X)                                                         \
    X(version, nvrtcVersion, int, (int *major, int *minor))                    \
    X(error_name, nvrtcGetErrorString, const char *, (int status))             \
    X(create, nvrtcCreateProgram, int,                                         \
      (void **program, const char *source, const char *name, int nheaders,     \
       const char *const *headers, const char *const *header_names))           \
    X(destroy, nvrtcDestroyProgram, int, (void **program))                     \
    X(add_name, nvrtcAddNameExpression, int,                                   \
      (void *program, const char *name))                                       \
    X(compile, nvrtcCompileProgram, int,                                       \
      (void *program, int count, const char *const *options))                  \
    X(lowered_name, nvrtcGetLoweredName, int,                                  \
      (void *program, const char *name, const char **lowered))                 \
    X(log_size, nvrtcGetProgramLogSize, int, (void *program, size_t *size))    \
    X(log, nvrtcGetProgramLog, int, (void *program, char *log))                \
    X(cubin_size, nvrtcGetCUBINSize, int, (void *program, size_t *size))       \
    X(cubin, nvrtcGetCUBIN, int, (void *program, char *cubin))                 \
    X(ptx_size, nvrtcGetPTXSize, int, (void *program, size_t *size))           \
    X(ptx, nvrtcGetPTX, int, (void *program, char *ptx))

#define NVRTC_CONSTANTS(X)                                                     \
    X(RTC_OK, 0, NVRTC_SUCCESS)                                                \
    X(RTC_OUT_OF_MEMORY, 1, NVRTC_ERROR_OUT_OF_MEMORY)                         \
    X(RTC_NO_BUILTINS, 7, NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)

#define NVML_CALLS(X)                                                          \
    X(init, nvmlInit_v2, int, (void))                                          \
    X(shut_down, nvmlShutdown, int, (void))                                    \
    X(device, nvmlDeviceGetHandleByUUID, int,                                  \
      (const char *uuid, void **device))                                       \
    X(processes, nvmlDeviceGetComputeRunningProcesses_v3, int,                 \
      (void *device, unsigned *count, void *processes))                        \
    X(throttling, nvmlDeviceGetCurrentClocksThrottleReasons, int,              \
      (void *device, unsigned long long *reasons))

#define NVML_CONSTANTS(X)                                                      \
    X(MONITOR_OK, 0, NVML_SUCCESS)                                             \
    X(MONITOR_NO_ROOM, 7, NVML_ERROR_INSUFFICIENT_SIZE)                        \
    X(THROTTLE_POWER_CAP, 0x4, nvmlClocksThrottleReasonSwPowerCap)             \
    X(THROTTLE_HARDWARE, 0x8, nvmlClocksThrottleReasonHwSlowdown)              \
    X(THROTTLE_WARM, 0x20, nvmlClocksThrottleReasonSwThermalSlowdown)          \
    X(THROTTLE_HOT, 0x40, nvmlClocksThrottleReasonHwThermalSlowdown)           \
    X(THROTTLE_POWER_BRAKE, 0x80,                                              \
      nvmlClocksThrottleReasonHwPowerBrakeSlowdown)
/* clang-format on */

struct cuda_api {
    CUDA_CALLS(VENDOR_POINTER)
    CUDA_OPTIONAL_CALLS(VENDOR_POINTER)
};

struct nvrtc_api {
    NVRTC_CALLS(VENDOR_POINTER)
};

struct nvml_api {
    NVML_CALLS(VENDOR_POINTER)
};

enum {
    CUDA_CONSTANTS(VENDOR_ENUMERATOR)
};

enum {
    NVRTC_CONSTANTS(VENDOR_ENUMERATOR)
};

enum {
    NVML_CONSTANTS(VENDOR_ENUMERATOR)
};
