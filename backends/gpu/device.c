/* Finding and opening a GPU, and its memory. */
#include "backends/gpu/gpu.h"
#include "backends/gpu/ordinals.h"

#include <stdlib.h>

static bool count_devices(const struct vendor *vendor, void *library,
                          int *count, struct error *err)
{
    int status;

    *count = 0;
    if (!vendor->import(library, err))
        return false;
    status = vendor->api->init(0);
    if (status == GPU_OK)
        status = vendor->api->count(count);
    /* HIP gives the second when it finds no card. */
    return status == GPU_NO_DEVICE || status == GPU_INVALID_DEVICE ||
           gpu_check(vendor, status, "start the driver", err);
}

bool gpu_list(const struct vendor *vendor, struct arena *arena,
              struct strings *uris, struct error *err)
{
    struct error absent;
    void *library = library_open(vendor->traces->libraries, &absent);
    int count = 0;

    if (library && !count_devices(vendor, library, &count, err))
        return false;
    ordinals_list(arena, vendor->scheme, count, uris);
    return true;
}

static bool find_device(const struct vendor *vendor, const char *uri,
                        int *handle, struct error *err)
{
    struct error absent;
    void *library;
    int ordinal, count;

    if (!ordinal_parse(vendor->scheme, uri, &ordinal, err))
        return false;
    library = library_open(vendor->traces->libraries, &absent);
    if (!library)
        return error_job(err, "%s needs a driver: %s", uri, absent.text);
    return count_devices(vendor, library, &count, err) &&
           ordinal_check(vendor->scheme, ordinal, count, err) &&
           gpu_check(vendor, vendor->api->device(handle, ordinal),
                     "find the device", err);
}

static bool describe(const struct vendor *vendor, struct arena *arena,
                     int handle, struct device_info *info, struct error *err)
{
    const int attributes[] = {vendor->cores, vendor->max_threads,
                              vendor->max_shared};
    int values[COUNT(attributes)] = {0};
    char name[256] = "";
    int status = vendor->api->name(name, sizeof name - 1, handle);

    for (size_t i = 0; status == GPU_OK && i < COUNT(attributes); i++)
        status = vendor->api->attribute(&values[i], attributes[i], handle);
    if (status == GPU_OK)
        status = vendor->describe(arena, handle, info);
    if (!gpu_check(vendor, status, "describe the device", err))
        return false;
    /* Some AMD cards have no name. */
    info->name = *name ? arena_strdup(arena, name) : info->target;
    info->cores = values[0];
    info->max_threads = values[1];
    info->max_shared = values[2];
    info->is_cpu = false;
    return true;
}

bool gpu_describe(const struct vendor *vendor, struct arena *arena,
                  const char *uri, struct device_info *info, struct error *err)
{
    int handle;

    return find_device(vendor, uri, &handle, err) &&
           describe(vendor, arena, handle, info, err);
}

static int start(struct gpu *gpu)
{
    int status = gpu->vendor->enter(gpu);

    if (status == GPU_OK)
        status = gpu->api->stream_create(&gpu->stream, GPU_STREAM_NON_BLOCKING);
    if (status == GPU_OK)
        status = gpu->api->event_create(&gpu->start, 0);
    if (status == GPU_OK)
        status = gpu->api->event_create(&gpu->stop, 0);
    return status;
}

bool gpu_open(const struct vendor *vendor, const char *uri,
              struct device **device, struct error *err)
{
    struct gpu *gpu = xmalloc(sizeof *gpu);

    *gpu = (struct gpu){.vendor = vendor, .api = vendor->api};
    if (!find_device(vendor, uri, &gpu->handle, err) ||
        !describe(vendor, &gpu->arena, gpu->handle, &gpu->info, err) ||
        !gpu_check(vendor, start(gpu), "open the device", err)) {
        gpu_close((struct device *)gpu);
        return false;
    }
    *device = (struct device *)gpu;
    return true;
}

void gpu_close(struct device *device)
{
    struct gpu *gpu = (struct gpu *)device;

    if (gpu->sweep)
        gpu->api->release(gpu->sweep);
    if (gpu->start)
        gpu->api->event_destroy(gpu->start);
    if (gpu->stop)
        gpu->api->event_destroy(gpu->stop);
    if (gpu->stream)
        gpu->api->stream_destroy(gpu->stream);
    if (gpu->vendor->leave)
        gpu->vendor->leave(gpu);
    arena_free(&gpu->launch);
    arena_free(&gpu->arena);
    free(gpu);
}

/* After a fault every call fails, for the life of the process. */
bool gpu_is_spoiled(struct device *device)
{
    struct gpu *gpu = (struct gpu *)device;

    return gpu->api->stream_wait(gpu->stream) != GPU_OK;
}

bool gpu_allocate(struct device *device, size_t size, struct memory **memory,
                  struct error *err)
{
    struct gpu *gpu = (struct gpu *)device;
    uint64_t address = 0;
    int status = gpu->api->allocate(&address, size ? size : 1);

    if (status == GPU_OUT_OF_MEMORY)
        return error_job(err, "%s has no room for another %zu bytes",
                         gpu->info.name, size);
    *memory = (struct memory *)(uintptr_t)address;
    return gpu_check(gpu->vendor, status, "allocate device memory", err);
}

void gpu_release(struct device *device, struct memory *memory, size_t size)
{
    struct gpu *gpu = (struct gpu *)device;

    (void)size;
    gpu->api->stream_wait(gpu->stream);
    gpu->api->release(gpu_address((struct place){memory, 0}));
}

static bool finish(struct gpu *gpu, int status, const char *what,
                   struct error *err)
{
    if (status == GPU_OK)
        status = gpu->api->stream_wait(gpu->stream);
    return gpu_check(gpu->vendor, status, what, err);
}

bool gpu_write(struct device *device, struct place to, const void *from,
               size_t size, struct error *err)
{
    struct gpu *gpu = (struct gpu *)device;

    return size == 0 ||
           finish(gpu,
                  gpu->api->write(gpu_address(to), from, size, gpu->stream),
                  "copy to the device", err);
}

bool gpu_read(struct device *device, void *to, struct place from, size_t size,
              struct error *err)
{
    struct gpu *gpu = (struct gpu *)device;

    return size == 0 ||
           finish(gpu, gpu->api->read(to, gpu_address(from), size, gpu->stream),
                  "copy from the device", err);
}

/* Does not wait: whatever comes next is queued behind it. */
bool gpu_copy(struct device *device, struct place to, struct place from,
              size_t size, struct error *err)
{
    struct gpu *gpu = (struct gpu *)device;

    return size == 0 ||
           gpu_check(gpu->vendor,
                     gpu->api->copy(gpu_address(to), gpu_address(from), size,
                                    gpu->stream),
                     "copy on the device", err);
}
