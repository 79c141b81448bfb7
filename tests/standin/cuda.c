/* The calls that only CUDA's driver has. */
#include "backends/cuda/api.h"
#include "tests/standin/standin.h"

#include <stdlib.h>
#include <string.h>

CUDA_CALLS(STANDIN_DECLARE)
CUDA_OPTIONAL_CALLS(STANDIN_DECLARE)

const char *const visible_variable = "CUDA_VISIBLE_DEVICES";
const char *const default_card = "Stand-in GPU:sm_90";

int front_attribute(const struct card *card, int attribute)
{
    int capability = (int)strtol(card->target + strlen("sm_"), NULL, 10);

    switch (attribute) {
    case CUDA_MAX_THREADS:
        return 1024;
    case CUDA_CORES:
        return 4;
    case CUDA_CACHE_SIZE:
        return 1 << 20;
    case CUDA_MAJOR:
        return capability / 10;
    case CUDA_MINOR:
        return capability % 10;
    case CUDA_MAX_SHARED:
        return MAX_SHARED;
    default:
        return -1;
    }
}

int on_error_name(int status, const char **name)
{
    *name = standin_error_name(status);
    return GPU_OK;
}

int on_error_text(int status, const char **text)
{
    *text = status == GPU_OK ? "no error" : "a stand-in's error";
    return GPU_OK;
}

int on_uuid(void *uuid, int device)
{
    memset(uuid, 0xa0 + standin_card(device)->index, 16);
    return GPU_OK;
}

int on_context_retain(void **context, int device)
{
    *context = (void *)standin_card(device);
    return standin_select(device);
}

int on_context_release(int device)
{
    return standin_card(device) ? GPU_OK : GPU_INVALID_DEVICE;
}

int on_context_set(void *context)
{
    return context ? GPU_OK : GPU_INVALID_VALUE;
}

int on_host_allocate(void **memory, size_t size, unsigned flags)
{
    if (flags != CUDA_HOST_MAPPED)
        return GPU_INVALID_VALUE;
    *memory = malloc(size);
    return GPU_OK;
}

int on_host_address(uint64_t *address, void *memory, unsigned flags)
{
    *address = (uintptr_t)memory;
    return flags ? GPU_INVALID_VALUE : GPU_OK;
}

int on_host_release(void *memory)
{
    free(memory);
    return GPU_OK;
}

int on_function_set(void *function, int attribute, int value)
{
    if (attribute != CUDA_FUNCTION_DYNAMIC_SHARED || value > MAX_SHARED)
        return GPU_INVALID_VALUE;
    ((struct function *)function)->dynamic_shared = value;
    return GPU_OK;
}

int on_parameter(void *function, size_t index, size_t *offset, size_t *size)
{
    const char *sizes = ((struct function *)function)->twin->sizes;

    if (index >= strlen(sizes))
        return GPU_INVALID_VALUE;
    *offset = 8 * index;
    *size = (size_t)(sizes[index] - '0');
    return GPU_OK;
}
