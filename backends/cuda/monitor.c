#include "backends/cuda/monitor.h"

#include "backends/cuda/api.h"
#include "backends/gpu/library.h"

#define IMPORT(name, symbol, result, parameters)                               \
    {#symbol, offsetof(struct nvml_api, name)},

static const struct import imports[] = {NVML_CALLS(IMPORT){0}};

/* A worker serves one device, so one of each will do. */
static struct nvml_api nvml;
static bool was_tried, is_running;
static void *card;

static void start(const char *uuid)
{
    static const char *const names[] = {"libnvidia-ml.so.1", NULL};
    struct error ignored;
    void *library = library_open(names, &ignored);

    was_tried = true;
    is_running = library && library_import(library, imports, &nvml, &ignored) &&
                 nvml.init() == MONITOR_OK;
    if (is_running && nvml.device(uuid, &card) != MONITOR_OK)
        card = NULL;
}

/* Counts, since in a container NVML's process numbers are not ours. */
static bool has_other_users(void)
{
    unsigned count = 0;

    return nvml.processes(card, &count, NULL) == MONITOR_NO_ROOM && count > 1;
}

static const char *throttled_by(void)
{
    unsigned long long reasons = 0;

    if (nvml.throttling(card, &reasons) != MONITOR_OK)
        return NULL;
    if (reasons & (THROTTLE_WARM | THROTTLE_HOT))
        return "heat";
    if (reasons & (THROTTLE_POWER_CAP | THROTTLE_POWER_BRAKE))
        return "its power limit";
    return reasons & THROTTLE_HARDWARE ? "the hardware" : NULL;
}

void monitor_check(struct arena *arena, const char *uuid,
                   struct strings *warnings)
{
    const char *cause;

    if (!was_tried)
        start(uuid);
    if (!card)
        return;
    if (has_other_users())
        strings_add(arena, warnings, "another process is using the GPU");
    cause = throttled_by();
    if (cause)
        strings_add(
            arena, warnings,
            arena_printf(arena, "the GPU's clock is throttled by %s", cause));
}

void monitor_close(void)
{
    if (is_running)
        nvml.shut_down();
    was_tried = is_running = false;
    card = NULL;
}
