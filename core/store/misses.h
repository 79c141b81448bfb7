/* Why the records under a key would not do. NULL if there are no such ones. */
#pragma once

#include "core/store/records.h"

const char *compile_why_missed(struct log *log, struct header_cache *cache,
                               struct arena *arena, struct key recipe,
                               double limit_s);
const char *timing_why_missed(struct log *log, struct arena *arena,
                              struct key key, struct demand demand);
