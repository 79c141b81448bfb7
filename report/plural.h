#pragma once

#include "core/base/arena.h"

/* "1 log", "2 logs". */
const char *count_text(struct arena *arena, size_t count, const char *noun);
