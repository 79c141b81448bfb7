/* What CUDA adds to backends/gpu/gpu.h. */
#include "backends/cuda/cuda.h"
#include "backends/cuda/monitor.h"
#include "backends/cuda/support.h"
#include "backends/gpu/ordinals.h"
#include "core/base/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COMMON(name, cuda, hip, parameters)                                    \
    {#cuda, offsetof(struct gpu_api, name)},
#define OWN(name, symbol, result, parameters)                                  \
    {#symbol, offsetof(struct cuda_api, name)},

static const char module_version_path[] = "/sys/module/nvidia/version";

static struct gpu_api api;
static struct cuda_api cuda;

static bool import(void *library, struct error *err)
{
    static const struct import common[] = {GPU_CALLS(COMMON){0}};
    static const struct import own[] = {CUDA_CALLS(OWN){0}};
    static const struct import optional[] = {CUDA_OPTIONAL_CALLS(OWN){0}};

    /* One stream needs one work queue, and the default of eight doubles the
     * time to make a context. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
    library_import_optional(library, optional, &cuda);
    return library_import(library, common, &api, err) &&
           library_import(library, own, &cuda, err);
}

static void explain(int status, char *text, size_t size)
{
    const char *name = NULL, *meaning = NULL;

    if (cuda.error_name(status, &name) == GPU_OK &&
        cuda.error_text(status, &meaning) == GPU_OK)
        snprintf(text, size, "%s (%s)", meaning, name);
    else
        snprintf(text, size, "CUDA error %d", status);
}

static const char *driver_version(struct arena *arena, int version)
{
    struct text text = {.arena = arena};
    struct bytes module;
    struct error ignored;

    text_printf(&text, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    if (file_read(arena, module_version_path, 1 << 16, &module, &ignored))
        text_printf(&text, ", driver %.*s", (int)strcspn(module.data, "\n"),
                    module.data);
    return text_string(&text);
}

static int describe_card(struct arena *arena, int handle,
                         struct device_info *info)
{
    unsigned char uuid[16] = {0};
    int major = 0, minor = 0, version = 0;
    int status = api.attribute(&major, CUDA_MAJOR, handle);

    if (status == GPU_OK)
        status = api.attribute(&minor, CUDA_MINOR, handle);
    if (status == GPU_OK)
        status = api.version(&version);
    if (status == GPU_OK)
        status = cuda.uuid(uuid, handle);
    info->target = arena_printf(arena, "sm_%d%d", major, minor);
    info->driver = driver_version(arena, version);
    info->identity = uuid_text(arena, uuid);
    return status;
}

static int enter(struct gpu *gpu)
{
    void *context = NULL;
    int status = cuda.context_retain(&context, gpu->handle);

    if (status == GPU_OK)
        status = cuda.context_set(context);
    return status == GPU_OK ? support_open(gpu, &cuda) : status;
}

static void leave(struct gpu *gpu)
{
    monitor_close();
    if (gpu->own) {
        support_close(gpu, &cuda);
        cuda.context_release(gpu->handle);
    }
}

/* The driver copies whatever sizes the kernel declares, and checks nothing. */
static bool check_arguments(struct gpu *gpu, void *function,
                            const struct call *call, struct verdict *verdict)
{
    size_t count = 0, offset, size;
    int status;

    while ((status = cuda.parameter(function, count, &offset, &size)) ==
           GPU_OK) {
        if (count < call->narguments) {
            const struct call_argument *argument = &call->arguments[count];
            bool is_buffer = argument->place.memory != NULL;

            if (size != (is_buffer ? 8 : type_size(argument->type)))
                return gpu_blame(
                    gpu, verdict,
                    "parameter %zu of '%s' has %zu bytes, and the spec passes "
                    "%s",
                    count + 1, call->kernel, size,
                    is_buffer ? "a buffer" : type_name(argument->type));
        }
        count++;
    }
    if (status == GPU_INVALID_VALUE && count != call->narguments)
        return gpu_blame(gpu, verdict,
                         "'%s' has %zu parameters, and the spec passes %zu",
                         call->kernel, count, call->narguments);
    return true;
}

/* Past 48 KB in all, a kernel has to ask for its shared memory. */
static bool allow_shared(struct gpu *gpu, void *function,
                         const struct call *call, struct verdict *verdict)
{
    int allowed = 0, fixed = 0;

    api.function_attribute(&allowed, CUDA_FUNCTION_DYNAMIC_SHARED, function);
    if (call->shared <= (size_t)allowed)
        return true;
    api.function_attribute(&fixed, GPU_FUNCTION_SHARED, function);
    if (call->shared > (size_t)(gpu->info.max_shared - fixed))
        return gpu_blame(gpu, verdict,
                         "'%s' asks for %zu dynamic and %d static shared "
                         "bytes, and a block may have %lld",
                         call->kernel, call->shared, fixed,
                         (long long)gpu->info.max_shared);
    /* If this fails, so does the launch, which says why. */
    cuda.function_set(function, CUDA_FUNCTION_DYNAMIC_SHARED,
                      (int)call->shared);
    return true;
}

static bool prepare(struct gpu *gpu, void *function, const struct call *call,
                    struct verdict *verdict)
{
    return (!cuda.parameter || check_arguments(gpu, function, call, verdict)) &&
           (call->shared == 0 || allow_shared(gpu, function, call, verdict));
}

static const struct traces traces = {
    .libraries = (const char *const[]){"libcuda.so.1", NULL},
    .variables = (const char *const[]){"CUDA_VISIBLE_DEVICES",
                                       "CUDA_DEVICE_ORDER", NULL},
    .paths =
        (const char *const[]){module_version_path, "/proc/driver/nvidia/gpus",
                              "/proc/self/cgroup", NULL},
};

static const struct vendor nvidia = {
    .scheme = "cuda",
    .api = &api,
    .import = import,
    .traces = &traces,
    .cores = CUDA_CORES,
    .max_threads = CUDA_MAX_THREADS,
    .max_shared = CUDA_MAX_SHARED,
    .cache_size = CUDA_CACHE_SIZE,
    .explain = explain,
    .candidate_faults =
        (const int[]){CUDA_NEWER_PTX, CUDA_INVALID_SOURCE, CUDA_UNRESOLVED,
                      CUDA_STACK_ERROR, CUDA_ILLEGAL_INSTRUCTION,
                      CUDA_MISALIGNED, CUDA_ADDRESS_SPACE, CUDA_INVALID_PC,
                      CUDA_TENSOR_LEAK, CUDA_CLUSTER_SIZE, 0},
    .describe = describe_card,
    .enter = enter,
    .leave = leave,
    .prepare = prepare,
    .hold = support_hold,
    .let_go = support_let_go,
};

static bool list(struct arena *arena, struct strings *uris, struct error *err)
{
    return gpu_list(&nvidia, arena, uris, err);
}

static bool describe(struct arena *arena, const char *uri,
                     struct device_info *info, struct error *err)
{
    return gpu_describe(&nvidia, arena, uri, info, err);
}

static void fingerprint(struct hasher *hasher)
{
    library_fingerprint(&traces, hasher);
}

static bool open_device(const char *uri, struct device **device,
                        struct error *err)
{
    return gpu_open(&nvidia, uri, device, err);
}

static void health(struct device *device, struct arena *arena,
                   struct strings *warnings)
{
    const struct gpu *gpu = (const struct gpu *)device;

    monitor_check(arena, gpu->info.identity, warnings);
    if (!support_can_hold(gpu))
        strings_add(arena, warnings,
                    "launches wait for the GPU (a profiler, or "
                    "CUDA_LAUNCH_BLOCKING), so times include their latency");
}

const struct driver driver_cuda = {
    .list = list,
    .describe = describe,
    .fingerprint = fingerprint,
    .open = open_device,
    .health = health,
    .compare = support_compare,
    GPU_DRIVER_MEMBERS,
};
