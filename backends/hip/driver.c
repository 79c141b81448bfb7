/* What HIP adds to backends/gpu/gpu.h. */
#include "backends/gpu/gpu.h"
#include "backends/hip/api.h"
#include "backends/hip/hip.h"

#include <stdio.h>
#include <string.h>

#define COMMON(name, cuda, hip, parameters)                                    \
    {#hip, offsetof(struct gpu_api, name)},
#define OWN(name, symbol, result, parameters)                                  \
    {#symbol, offsetof(struct hip_api, name)},

static struct gpu_api api;
static struct hip_api hip;

static bool import(void *library, struct error *err)
{
    static const struct import common[] = {GPU_CALLS(COMMON){0}};
    static const struct import own[] = {HIP_CALLS(OWN){0}};

    return library_import(library, common, &api, err) &&
           library_import(library, own, &hip, err);
}

static void explain(int status, char *text, size_t size)
{
    const char *name = hip.error_name(status);
    const char *meaning = hip.error_text(status);

    /* Before ROCm 5.3 the two are the same. */
    if (strcmp(name, meaning) == 0)
        snprintf(text, size, "%s", name);
    else
        snprintf(text, size, "%s (%s)", meaning, name);
}

/* Such as "gfx90a:sramecc+:xnack-". Its place in the properties moves between
 * releases, but nothing else after the name is spelled like it. */
static int find_target(struct arena *arena, int handle, const char **target)
{
    char *properties = arena_alloc(arena, HIP_PROPERTIES_ROOM + 1);
    int status = hip.properties(properties, handle);

    *target = memmem(properties + HIP_NAME_SIZE,
                     HIP_PROPERTIES_ROOM - HIP_NAME_SIZE, "gfx", 3);
    return status == GPU_OK && !*target ? GPU_INVALID_DEVICE : status;
}

static int describe_card(struct arena *arena, int handle,
                         struct device_info *info)
{
    char bus[64] = "";
    int version = 0;
    int status = find_target(arena, handle, &info->target);

    if (status == GPU_OK)
        status = api.version(&version);
    /* Many Radeon cards report no UUID. */
    if (status == GPU_OK)
        status = hip.bus_id(bus, sizeof bus - 1, handle);
    info->driver = arena_printf(arena, "HIP %d.%d.%d", version / 10000000,
                                version / 100000 % 100, version % 100000);
    info->identity = arena_printf(arena, "pci:%s", bus);
    return status;
}

static int enter(struct gpu *gpu)
{
    return hip.set_device(gpu->handle);
}

/* The name without a number comes first: it belongs to the hipcc at hand. */
static const struct traces traces = {
    .libraries = (const char *const[]){"libamdhip64.so", "libamdhip64.so.7",
                                       "libamdhip64.so.6", "libamdhip64.so.5",
                                       "/opt/rocm/lib/libamdhip64.so", NULL},
    .variables =
        (const char *const[]){"HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                              "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                              "HSA_OVERRIDE_GFX_VERSION", "HSA_XNACK", NULL},
    .paths = (const char *const[]){"/opt/rocm/.info/version", "/dev/dri",
                                   "/proc/self/cgroup", NULL},
};

static const struct vendor amd = {
    .scheme = "hip",
    .api = &api,
    .import = import,
    .traces = &traces,
    .cores = HIP_CORES,
    .max_threads = HIP_MAX_THREADS,
    .max_shared = HIP_MAX_SHARED,
    .cache_size = HIP_CACHE_SIZE,
    .explain = explain,
    .candidate_faults = (const int[]){HIP_INVALID_LAUNCH, HIP_INVALID_FUNCTION,
                                      HIP_LOAD_FAILED, 0},
    .describe = describe_card,
    .enter = enter,
};

static bool list(struct arena *arena, struct strings *uris, struct error *err)
{
    return gpu_list(&amd, arena, uris, err);
}

static bool describe(struct arena *arena, const char *uri,
                     struct device_info *info, struct error *err)
{
    return gpu_describe(&amd, arena, uri, info, err);
}

static void fingerprint(struct hasher *hasher)
{
    library_fingerprint(&traces, hasher);
}

static bool open_device(const char *uri, struct device **device,
                        struct error *err)
{
    return gpu_open(&amd, uri, device, err);
}

const struct driver driver_hip = {
    .list = list,
    .describe = describe,
    .fingerprint = fingerprint,
    .open = open_device,
    GPU_DRIVER_MEMBERS,
};
