/* Sizes and ages as people type and read them. */
#pragma once

#include "core/base/error.h"

/* "500M", "1.5 GiB", "4096". Each prefix is a power of 1024. NULL leaves
 * `*bytes` as it is. */
bool size_parse(const char *option, const char *text, double *bytes,
                struct error *err);
/* "30d", "12 hours". NULL leaves `*seconds` as it is. */
bool age_parse(const char *option, const char *text, double *seconds,
               struct error *err);

const char *size_text(struct arena *arena, uint64_t bytes);
