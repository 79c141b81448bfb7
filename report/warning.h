#pragma once

#include "core/base/arena.h"

/* One line on standard error, safe on a terminal. */
void warning(const char *format, ...) PRINTF_LIKE(1, 2);
