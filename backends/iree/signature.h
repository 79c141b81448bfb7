/* The public functions of a model, read from what `--compile-to=abi` prints.
 * Models from PyTorch declare no types, so they come from the ops that turn
 * arguments into tensors and tensors into results. */
#pragma once

#include "core/base/text.h"

/* Each type is a "tensor<...>", a scalar, or "!hal.buffer_view" for a tensor
 * that the function does not look at. Fences are left out. */
struct signature {
    const char *name; /* as --function takes it */
    struct strings inputs, outputs;
};

struct signatures {
    struct signature *items;
    size_t count;
};

/* The few lines of `lowered` that signatures_read needs. */
const char *signatures_extract(struct arena *arena, const char *lowered);
struct signatures signatures_read(struct arena *arena, const char *text);
