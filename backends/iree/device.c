#include "backends/iree/device.h"

#include "backends/common/cpu.h"
#include "backends/iree/scan.h"
#include "backends/iree/target.h"
#include "backends/iree/tools.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
    LISTING_TIMEOUT_S = 60
};

struct gpu {
    const char *path; /* "GPU-" and a UUID */
    const char *name;
};

struct gpus {
    struct gpu *items;
    size_t count;
};

/* Each is a line "# --device=hip://PATH", and then one with its name. A driver
 * that cannot start has none. */
static struct gpus list_gpus(struct arena *arena, const char *driver)
{
    const char *argv[] = {
        NULL,
        arena_printf(arena, "--dump_devices=%s", driver),
        NULL,
    };
    struct command command = {.argv = argv, .timeout_s = LISTING_TIMEOUT_S};
    const char *heading = arena_printf(arena, "# --device=%s://", driver);
    struct gpus gpus = {0};
    struct error ignored;
    struct bytes listing;

    if (!tool_find(arena, "iree-run-module", &argv[0], &ignored) ||
        !tool_output(arena, &command, "list devices", &listing, &ignored))
        return gpus;
    for (const char *at = listing.data; (at = scan_after(at, heading));) {
        const char *path = scan_line(arena, &at), *name = scan_line(arena, &at);

        if (path && name)
            PUSH(arena, gpus.items, gpus.count) =
                (struct gpu){path, name + strspn(name, "# ")};
    }
    return gpus;
}

/* After the scheme comes an ordinal, a path, or nothing for the first. */
static const struct gpu *find_gpu(struct arena *arena, const char *uri)
{
    struct gpus gpus = list_gpus(arena, scan_between(arena, uri, "", ":"));
    const char *which = scan_after(uri, "://");

    for (size_t i = 0; i < gpus.count; i++)
        if (!which || !*which || strcmp(which, gpus.items[i].path) == 0 ||
            strcmp(which, arena_printf(arena, "%zu", i)) == 0)
            return &gpus.items[i];
    return NULL;
}

bool hal_list(struct arena *arena, struct strings *uris, struct error *err)
{
    static const char *const drivers[] = {"hip", "cuda"};
    struct error missing;
    const char *runner;

    (void)err;
    if (!tool_find(arena, "iree-run-module", &runner, &missing))
        return true;
    strings_add(arena, uris, "local-task");
    for (size_t i = 0; i < COUNT(drivers); i++) {
        size_t count = list_gpus(arena, drivers[i]).count;

        for (size_t j = 0; j < count; j++)
            strings_add(arena, uris,
                        arena_printf(arena, "%s://%zu", drivers[i], j));
    }
    return true;
}

bool hal_describe(struct arena *arena, const char *uri,
                  struct device_info *info, struct error *err)
{
    enum family family = device_family(uri);

    if (family == FAMILY_OTHER)
        return error_input(err,
                           "'%s' is no device of IREE's that can be tuned: use "
                           "local-task, local-sync, cpu://0-3, hip://0 or "
                           "cuda://0",
                           uri);
    if (family == FAMILY_CPU) {
        if (!cpu_describe(arena, cpu_is_uri(uri) ? uri : "cpu", info, err))
            return false;
        info->driver = "local-task";
        if (starts_with(uri, "local-sync")) {
            info->driver = "local-sync";
            info->name = arena_printf(arena, "%s (one thread)", info->name);
        }
        return true;
    }
    const struct gpu *gpu = find_gpu(arena, uri);
    const char *driver = scan_between(arena, uri, "", ":");

    info->name = gpu ? gpu->name : arena_printf(arena, "no %s device", driver);
    info->identity = gpu ? gpu->path : uri;
    info->target = driver;
    info->driver = "";
    return true;
}

void hal_fingerprint(struct hasher *hasher)
{
    static const char *const variables[] = {
        "PATH",
        "LD_LIBRARY_PATH",
        "CUDA_VISIBLE_DEVICES",
        "CUDA_DEVICE_ORDER",
        "HIP_VISIBLE_DEVICES",
        "ROCR_VISIBLE_DEVICES",
    };

    cpu_fingerprint(hasher);
    for (size_t i = 0; i < COUNT(variables); i++)
        hash_text(hasher, variables[i], getenv(variables[i]));
}

/* IREE would put a worker on every core of the machine. */
static bool pin_workers(struct hal_device *hal, const char *uri,
                        struct error *err)
{
    struct text flag = {.arena = &hal->arena};
    cpu_set_t cores;

    if (!cpu_bind(uri, err))
        return false;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return error_system(err, "cannot read the cores of %s", uri);
    for (int i = 0; i < CPU_SETSIZE; i++)
        if (CPU_ISSET(i, &cores))
            text_printf(&flag, "%s%d",
                        flag.size ? "," : "--task_topology_cpu_ids=", i);
    strings_add(&hal->arena, &hal->flags, text_string(&flag));
    return true;
}

static bool select_device(struct hal_device *hal, const char *uri,
                          struct error *err)
{
    hal->is_gpu = device_family(uri) != FAMILY_CPU;
    strings_add(&hal->arena, &hal->flags,
                arena_printf(&hal->arena, "--device=%s",
                             cpu_is_uri(uri) ? "local-task" : uri));
    if (hal->is_gpu && !find_gpu(&hal->arena, uri))
        return error_job(err,
                         "IREE finds no device %s here; without one, "
                         "--stop-after=compile-dispatches is as far as it goes",
                         uri);
    return !starts_with(uri, "cpu://") || pin_workers(hal, uri, err);
}

bool hal_open(const char *uri, struct device **device, struct error *err)
{
    struct hal_device *hal = xmalloc(sizeof *hal);

    *hal = (struct hal_device){0};
    *device = (struct device *)hal;
    if (select_device(hal, uri, err))
        return true;
    hal_close(*device);
    *device = NULL;
    return false;
}

void hal_close(struct device *device)
{
    struct hal_device *hal = (struct hal_device *)device;

    arena_free(&hal->arena);
    free(hal);
}
