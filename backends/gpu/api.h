/* The calls that CUDA's driver and HIP have in common. We declare them, so that
 * ctuner builds without either; tests/test_gpu_headers.py holds each against
 * the vendors' headers. Every one returns a status. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* X(our name, CUDA's, HIP's, parameters). A device address is a uint64_t, and
 * any other handle a pointer. */
/* clang-format off */
#define GPU_CALLS(X)                                                           \
    X(init, cuInit, hipInit, (unsigned flags))                                 \
    X(version, cuDriverGetVersion, hipRuntimeGetVersion, (int *version))       \
    X(count, cuDeviceGetCount, hipGetDeviceCount, (int *count))                \
    X(device, cuDeviceGet, hipDeviceGet, (int *device, int ordinal))           \
    X(name, cuDeviceGetName, hipDeviceGetName,                                 \
      (char *name, int size, int device))                                      \
    X(attribute, cuDeviceGetAttribute, hipDeviceGetAttribute,                  \
      (int *value, int attribute, int device))                                 \
    X(allocate, cuMemAlloc_v2, hipMalloc, (uint64_t *address, size_t size))    \
    X(release, cuMemFree_v2, hipFree, (uint64_t address))                      \
    X(write, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync,                         \
      (uint64_t to, const void *from, size_t size, void *stream))              \
    X(read, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync,                          \
      (void *to, uint64_t from, size_t size, void *stream))                    \
    X(copy, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync,                          \
      (uint64_t to, uint64_t from, size_t size, void *stream))                 \
    X(fill, cuMemsetD8Async, hipMemsetD8Async,                                 \
      (uint64_t to, unsigned char byte, size_t size, void *stream))            \
    X(stream_create, cuStreamCreate, hipStreamCreateWithFlags,                 \
      (void **stream, unsigned flags))                                         \
    X(stream_wait, cuStreamSynchronize, hipStreamSynchronize, (void *stream))  \
    X(stream_destroy, cuStreamDestroy_v2, hipStreamDestroy, (void *stream))    \
    X(event_create, cuEventCreate, hipEventCreateWithFlags,                    \
      (void **event, unsigned flags))                                          \
    X(event_record, cuEventRecord, hipEventRecord,                             \
      (void *event, void *stream))                                             \
    X(event_elapsed, cuEventElapsedTime, hipEventElapsedTime,                  \
      (float *ms, void *start, void *stop))                                    \
    X(event_destroy, cuEventDestroy_v2, hipEventDestroy, (void *event))        \
    X(load, cuModuleLoadData, hipModuleLoadData,                               \
      (void **module, const void *image))                                      \
    X(unload, cuModuleUnload, hipModuleUnload, (void *module))                 \
    X(function, cuModuleGetFunction, hipModuleGetFunction,                     \
      (void **function, void *module, const char *name))                       \
    X(variable, cuModuleGetGlobal_v2, hipModuleGetGlobal,                      \
      (uint64_t *address, size_t *size, void *module, const char *name))       \
    X(function_attribute, cuFuncGetAttribute, hipFuncGetAttribute,             \
      (int *value, int attribute, void *function))                             \
    X(launch, cuLaunchKernel, hipModuleLaunchKernel,                           \
      (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,      \
       unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,  \
       void *stream, void **parameters, void **extra))

/* X(our name, value, CUDA's, HIP's). */
#define GPU_CONSTANTS(X)                                                       \
    X(GPU_OK, 0, CUDA_SUCCESS, hipSuccess)                                     \
    X(GPU_INVALID_VALUE, 1, CUDA_ERROR_INVALID_VALUE, hipErrorInvalidValue)    \
    X(GPU_OUT_OF_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory)     \
    X(GPU_NO_DEVICE, 100, CUDA_ERROR_NO_DEVICE, hipErrorNoDevice)              \
    X(GPU_INVALID_DEVICE, 101, CUDA_ERROR_INVALID_DEVICE,                      \
      hipErrorInvalidDevice)                                                   \
    X(GPU_INVALID_IMAGE, 200, CUDA_ERROR_INVALID_IMAGE, hipErrorInvalidImage)  \
    X(GPU_NO_BINARY, 209, CUDA_ERROR_NO_BINARY_FOR_GPU,                        \
      hipErrorNoBinaryForGpu)                                                  \
    X(GPU_INVALID_CODE, 218, CUDA_ERROR_INVALID_PTX,                           \
      hipErrorInvalidKernelFile)                                               \
    X(GPU_NOT_FOUND, 500, CUDA_ERROR_NOT_FOUND, hipErrorNotFound)              \
    X(GPU_ILLEGAL_ADDRESS, 700, CUDA_ERROR_ILLEGAL_ADDRESS,                    \
      hipErrorIllegalAddress)                                                  \
    X(GPU_OUT_OF_RESOURCES, 701, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,           \
      hipErrorLaunchOutOfResources)                                            \
    X(GPU_LAUNCH_TIMEOUT, 702, CUDA_ERROR_LAUNCH_TIMEOUT,                      \
      hipErrorLaunchTimeOut)                                                   \
    X(GPU_ASSERT, 710, CUDA_ERROR_ASSERT, hipErrorAssert)                      \
    X(GPU_LAUNCH_FAILED, 719, CUDA_ERROR_LAUNCH_FAILED, hipErrorLaunchFailure) \
    X(GPU_STREAM_NON_BLOCKING, 1, CU_STREAM_NON_BLOCKING,                      \
      hipStreamNonBlocking)                                                    \
    X(GPU_FUNCTION_MAX_THREADS, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,    \
      HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                                \
    X(GPU_FUNCTION_SHARED, 1, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,             \
      HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define GPU_POINTER(name, cuda, hip, parameters) int (*name) parameters;
#define GPU_ENUMERATOR(name, value, cuda, hip) name = value,
/* The same, for what only one vendor has. */
#define VENDOR_POINTER(name, symbol, result, parameters)                       \
    result (*name) parameters;
#define VENDOR_ENUMERATOR(name, value, theirs) name = value,
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

struct gpu_api {
    GPU_CALLS(GPU_POINTER)
};

enum {
    GPU_CONSTANTS(GPU_ENUMERATOR)
};
