/* The back end that looks times up in a recording, and compiles nothing. */
#pragma once

#include "core/backend.h"

extern const struct backend backend_replay;
/* Its script is a status, then a time in milliseconds or a cause: "ok 1.25". */
extern const struct driver replay_driver;
