/* What tells groups apart by default. */
#pragma once

#include "core/value.h"

enum {
    KIND_DEVICE,
    KIND_OPERATION,
    KIND_DATA_TYPE,
    KIND_GROUP,
    KIND_COUNT,
};

/* The field that a column or a problem's value of that name fills, or -1. */
int kind_of_name(const char *name);
/* Copies those of `texts` that are neither NULL nor empty. */
struct bindings kind_bindings(struct arena *arena,
                              const char *const texts[KIND_COUNT]);
