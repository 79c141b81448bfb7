/* This machine's processor as a device: `cpu`, or a set such as cpu://0-3. The
 * first three serve as a driver's functions of the same names. */
#pragma once

#include "core/driver.h"

bool cpu_list(struct arena *arena, struct strings *uris, struct error *err);
bool cpu_describe(struct arena *arena, const char *uri,
                  struct device_info *info, struct error *err);
void cpu_fingerprint(struct hasher *hasher);

bool cpu_is_uri(const char *uri);
/* Keeps this process, and those that it starts, on the device's cores. */
bool cpu_bind(const char *uri, struct error *err);
/* The `target` of this processor. */
const char *cpu_target(struct arena *arena);
/* Adds what stands for -march=native on a processor with that `target`. */
void cpu_target_flags(struct arena *arena, const char *target,
                      struct strings *flags);
