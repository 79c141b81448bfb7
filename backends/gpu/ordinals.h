/* The names of GPUs: by number for people, and by UUID for leases. */
#pragma once

#include "core/base/error.h"

/* Adds "SCHEME://0" and so on. */
void ordinals_list(struct arena *arena, const char *scheme, int count,
                   struct strings *uris);
/* Reads "SCHEME://N". Anything else is bad input. */
bool ordinal_parse(const char *scheme, const char *uri, int *ordinal,
                   struct error *err);
/* Fails unless `ordinal` is one of `count` devices. */
bool ordinal_check(const char *scheme, int ordinal, int count,
                   struct error *err);

/* As nvidia-smi and NVML spell it: "GPU-" and the usual groups of digits. */
const char *uuid_text(struct arena *arena, const unsigned char uuid[16]);
