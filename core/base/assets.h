/* Files embedded at build time: the ninja text, and all in an assets folder. */
#pragma once

#include "core/base/text.h"

/* `path` is from the root of the source tree, and must exist. A NUL follows
 * the bytes. */
struct bytes asset(const char *path);
