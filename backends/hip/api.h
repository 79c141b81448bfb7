/* What we use of HIP beyond backends/gpu/api.h. tests/test_gpu_headers.py holds
 * each line against HIP's headers. */
#pragma once

#include "backends/gpu/api.h"

/* X(our name, theirs, result, parameters) and X(our name, value, theirs). */
/* clang-format off */
#define HIP_CALLS(X)                                                           \
    X(error_name, hipGetErrorName, const char *, (int status))                 \
    X(error_text, hipGetErrorString, const char *, (int status))               \
    X(set_device, hipSetDevice, int, (int device))                             \
    X(bus_id, hipDeviceGetPCIBusId, int, (char *id, int size, int device))     \
    X(properties, hipGetDeviceProperties, int, (void *properties, int device))

#define HIP_CONSTANTS(X)                                                       \
    X(HIP_CACHE_SIZE, 19, hipDeviceAttributeL2CacheSize)                       \
    X(HIP_MAX_THREADS, 56, hipDeviceAttributeMaxThreadsPerBlock)               \
    X(HIP_CORES, 63, hipDeviceAttributeMultiprocessorCount)                    \
    X(HIP_MAX_SHARED, 74, hipDeviceAttributeMaxSharedMemoryPerBlock)           \
    X(HIP_INVALID_LAUNCH, 9, hipErrorInvalidConfiguration)                     \
    X(HIP_INVALID_FUNCTION, 98, hipErrorInvalidDeviceFunction)                 \
    X(HIP_LOAD_FAILED, 303, hipErrorSharedObjectInitFailed)
/* clang-format on */

struct hip_api {
    HIP_CALLS(VENDOR_POINTER)
};

enum {
    HIP_CONSTANTS(VENDOR_ENUMERATOR)
};

/* hipDeviceProp_t differs between releases. In each it fits in this much, and
 * starts with a name of that size. */
enum {
    HIP_PROPERTIES_ROOM = 8192,
    HIP_NAME_SIZE = 256,
};
