/* The command back end: any compiler, any benchmark. */
#pragma once

#include "core/backend.h"

extern const struct backend backend_command;
