#include "backends/replay/replay.h"

#include <stdlib.h>
#include <string.h>

static const char device_name[] = "replay";

static bool list(struct arena *arena, struct strings *uris, struct error *err)
{
    (void)err;
    strings_add(arena, uris, device_name);
    return true;
}

static bool describe(struct arena *arena, const char *uri,
                     struct device_info *info, struct error *err)
{
    (void)arena;
    if (strcmp(uri, device_name) != 0)
        return error_input(err, "a recording has one device, '%s', not '%s'",
                           device_name, uri);
    *info = (struct device_info){.name = device_name,
                                 .target = "",
                                 .driver = "",
                                 .cores = 1,
                                 .identity = device_name};
    return true;
}

static bool open_device(const char *uri, struct device **device,
                        struct error *err)
{
    (void)uri, (void)err;
    *device = (struct device *)device_name; /* it has no state */
    return true;
}

static void close_device(struct device *device)
{
    (void)device;
}

static bool run(struct device *device, const struct run_request *request,
                double *ms, struct verdict *verdict, struct error *err)
{
    const char *script = request->errand.script;
    size_t length = strcspn(script, " ");

    (void)device;
    if (!status_parse(arena_copy(request->arena, script, length),
                      &verdict->status))
        return error_job(err, "the recorded outcome is damaged");
    if (verdict->status == STATUS_OK)
        *ms = strtod(script + length, NULL);
    else
        verdict->detail = script + length + (script[length] == ' ');
    return true;
}

const struct driver replay_driver = {
    .list = list,
    .describe = describe,
    .open = open_device,
    .close = close_device,
    .run = run,
};
