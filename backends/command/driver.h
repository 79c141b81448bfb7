/* The command back end's half in the worker. */
#pragma once

#include "core/driver.h"

extern const struct driver command_driver;

/* What {device} becomes: `uri` without its kind. */
const char *device_name(struct arena *arena, const char *uri);
