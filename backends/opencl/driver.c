/* Opening an OpenCL device, and its memory. */
#include "backends/gpu/ordinals.h"
#include "backends/opencl/opencl.h"
#include "backends/opencl/queue.h"

#include <stdlib.h>

enum {
    /* GPUs report their first cache, if any, and not their last. */
    MIN_SWEEP_SIZE = 128 << 20,
};

struct view {
    size_t offset;
    cl_mem part;
};

/* The `struct memory`. */
struct buffer {
    cl_mem whole;
    size_t size;
    struct view *views;
    size_t nviews;
};

static bool list(struct arena *arena, struct strings *uris, struct error *err)
{
    struct opencl_devices devices;

    if (!opencl_devices(arena, &devices, err))
        return false;
    ordinals_list(arena, "opencl", (int)devices.count, uris);
    return true;
}

static bool describe(struct arena *arena, const char *uri,
                     struct device_info *info, struct error *err)
{
    cl_device_id id;

    return opencl_find(arena, uri, &id, err) &&
           opencl_describe(arena, id, info, err);
}

static void close_device(struct device *device)
{
    struct queue *queue = (struct queue *)device;

    if (queue->sweep)
        cl.ReleaseMemObject(queue->sweep);
    if (queue->commands)
        cl.ReleaseCommandQueue(queue->commands);
    if (queue->context)
        cl.ReleaseContext(queue->context);
    arena_free(&queue->scratch);
    free(queue);
}

static bool start(struct queue *queue, const char *uri, struct error *err)
{
    cl_int status;

    if (!opencl_find(&queue->scratch, uri, &queue->id, err))
        return false;
    queue->context = opencl_context(queue->id, err);
    if (!queue->context)
        return false;
    queue->commands = cl.CreateCommandQueue(queue->context, queue->id,
                                            CL_QUEUE_PROFILING_ENABLE, &status);
    return opencl_check(status, "make a command queue", err);
}

static bool open_device(const char *uri, struct device **device,
                        struct error *err)
{
    struct queue *queue = xmalloc(sizeof *queue);

    *queue = (struct queue){0};
    if (!start(queue, uri, err)) {
        close_device((struct device *)queue);
        return false;
    }
    *device = (struct device *)queue;
    return true;
}

static bool is_spoiled(struct device *device)
{
    return ((struct queue *)device)->is_spoiled;
}

static bool create(const struct queue *queue, size_t size, cl_mem *memory,
                   struct error *err)
{
    cl_int status;

    *memory = cl.CreateBuffer(queue->context, CL_MEM_READ_WRITE,
                              size ? size : 1, NULL, &status);
    return opencl_check(status, "allocate device memory", err);
}

static bool allocate(struct device *device, size_t size, struct memory **memory,
                     struct error *err)
{
    struct buffer *buffer;
    cl_mem whole;

    if (!create((struct queue *)device, size, &whole, err))
        return false;
    buffer = xmalloc(sizeof *buffer);
    *buffer = (struct buffer){.whole = whole, .size = size};
    *memory = (struct memory *)buffer;
    return true;
}

static void release(struct device *device, struct memory *memory, size_t size)
{
    struct buffer *buffer = (struct buffer *)memory;

    (void)size;
    cl.Finish(((struct queue *)device)->commands);
    for (size_t i = 0; i < buffer->nviews; i++)
        cl.ReleaseMemObject(buffer->views[i].part);
    cl.ReleaseMemObject(buffer->whole);
    free(buffer->views);
    free(buffer);
}

static cl_mem whole_of(struct place place)
{
    return ((struct buffer *)place.memory)->whole;
}

bool queue_view(struct place place, cl_mem *view, struct error *err)
{
    struct buffer *buffer = (struct buffer *)place.memory;
    cl_buffer_region region = {place.offset, buffer->size - place.offset};
    cl_int status;

    *view = buffer->whole;
    if (place.offset == 0)
        return true;
    for (size_t i = 0; i < buffer->nviews; i++) {
        *view = buffer->views[i].part;
        if (buffer->views[i].offset == place.offset)
            return true;
    }
    *view = cl.CreateSubBuffer(buffer->whole, CL_MEM_READ_WRITE,
                               CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    if (!opencl_check(status, "make a sub-buffer", err))
        return false;
    buffer->views =
        xrealloc(buffer->views, (buffer->nviews + 1) * sizeof *buffer->views);
    buffer->views[buffer->nviews++] = (struct view){place.offset, *view};
    return true;
}

static bool write_bytes(struct device *device, struct place to,
                        const void *from, size_t size, struct error *err)
{
    cl_command_queue commands = ((struct queue *)device)->commands;

    return size == 0 || opencl_check(cl.EnqueueWriteBuffer(
                                         commands, whole_of(to), CL_TRUE,
                                         to.offset, size, from, 0, NULL, NULL),
                                     "copy to the device", err);
}

static bool read_bytes(struct device *device, void *to, struct place from,
                       size_t size, struct error *err)
{
    cl_command_queue commands = ((struct queue *)device)->commands;

    return size == 0 || opencl_check(cl.EnqueueReadBuffer(
                                         commands, whole_of(from), CL_TRUE,
                                         from.offset, size, to, 0, NULL, NULL),
                                     "copy from the device", err);
}

static bool copy_bytes(struct device *device, struct place to,
                       struct place from, size_t size, struct error *err)
{
    cl_command_queue commands = ((struct queue *)device)->commands;
    cl_int status = CL_SUCCESS;

    if (size > 0)
        status =
            cl.EnqueueCopyBuffer(commands, whole_of(from), whole_of(to),
                                 from.offset, to.offset, size, 0, NULL, NULL);
    /* Waiting keeps a failed copy from being blamed on the next launch. */
    if (status == CL_SUCCESS)
        status = cl.Finish(commands);
    return opencl_check(status, "copy on the device", err);
}

static size_t sweep_size(cl_device_id id)
{
    cl_ulong cache = 0, most = MIN_SWEEP_SIZE, size;

    cl.GetDeviceInfo(id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, sizeof cache, &cache,
                     NULL);
    cl.GetDeviceInfo(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof most, &most,
                     NULL);
    size = 2 * cache > MIN_SWEEP_SIZE ? 2 * cache : MIN_SWEEP_SIZE;
    return (size < most ? size : most) / sizeof(cl_uint4) * sizeof(cl_uint4);
}

bool queue_sweep_cache(struct queue *queue, struct error *err)
{
    const cl_uint4 pattern = {{0}};

    if (!queue->sweep) {
        queue->sweep_size = sweep_size(queue->id);
        if (!create(queue, queue->sweep_size, &queue->sweep, err))
            return false;
    }
    return opencl_check(cl.EnqueueFillBuffer(queue->commands, queue->sweep,
                                             &pattern, sizeof pattern, 0,
                                             queue->sweep_size, 0, NULL, NULL),
                        "empty the cache", err);
}

const struct driver driver_opencl = {
    .list = list,
    .describe = describe,
    .fingerprint = opencl_fingerprint,
    .open = open_device,
    .close = close_device,
    .max_repeats = 64,
    .allocate = allocate,
    .release = release,
    .write = write_bytes,
    .read = read_bytes,
    .copy = copy_bytes,
    .load = queue_load,
    .unload = queue_unload,
    .launch = queue_launch,
    .is_spoiled = is_spoiled,
};
