/* The calls that only HIP has. */
#include "backends/hip/api.h"
#include "tests/standin/standin.h"

#include <stdio.h>
#include <string.h>

HIP_CALLS(STANDIN_DECLARE)

/* Of hipDeviceProp_t in ROCm 5. */
enum {
    PROPERTIES_SIZE = 792,
    TARGET_OFFSET = 396,
};

const char *const visible_variable = "HIP_VISIBLE_DEVICES";
const char *const default_card = "Stand-in gfx card:gfx90a";

int front_attribute(const struct card *card, int attribute)
{
    (void)card;
    switch (attribute) {
    case HIP_MAX_THREADS:
        return 1024;
    case HIP_CORES:
        return 4;
    case HIP_CACHE_SIZE:
        return 1 << 20;
    case HIP_MAX_SHARED:
        return 64 << 10;
    default:
        return -1;
    }
}

const char *on_error_name(int status)
{
    return standin_error_name(status);
}

const char *on_error_text(int status)
{
    return standin_error_name(status);
}

int on_set_device(int device)
{
    return standin_select(device);
}

int on_bus_id(char *id, int size, int device)
{
    snprintf(id, (size_t)size, "0000:%02x:00.0", standin_card(device)->index);
    return GPU_OK;
}

int on_properties(void *properties, int device)
{
    const struct card *card = standin_card(device);

    memset(properties, 0, PROPERTIES_SIZE);
    snprintf(properties, HIP_NAME_SIZE, "%s", card->name);
    snprintf((char *)properties + TARGET_OFFSET, HIP_NAME_SIZE,
             "%s:sramecc+:xnack-", card->target);
    return GPU_OK;
}
