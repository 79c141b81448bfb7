/* NVML, which reports what the environment says. */
#include "backends/cuda/api.h"
#include "tests/standin/standin.h"

#include <stdlib.h>
#include <string.h>

NVML_CALLS(STANDIN_DECLARE)

enum {
    NOT_FOUND = 6,
    UUID_LENGTH = 40,
};

static unsigned number(const char *name, unsigned fallback)
{
    const char *value = getenv(name);

    return value ? (unsigned)strtoul(value, NULL, 0) : fallback;
}

int on_init(void)
{
    return MONITOR_OK;
}

int on_shut_down(void)
{
    return MONITOR_OK;
}

int on_device(const char *uuid, void **device)
{
    static int card;

    *device = &card;
    return strlen(uuid) == UUID_LENGTH && strncmp(uuid, "GPU-a", 5) == 0
               ? MONITOR_OK
               : NOT_FOUND;
}

int on_processes(void *device, unsigned *count, void *processes)
{
    (void)processes;
    *count = number("STANDIN_USERS", 1);
    return device ? MONITOR_NO_ROOM : NOT_FOUND;
}

int on_throttling(void *device, unsigned long long *reasons)
{
    *reasons = number("STANDIN_THROTTLE", 0);
    return device ? MONITOR_OK : NOT_FOUND;
}
