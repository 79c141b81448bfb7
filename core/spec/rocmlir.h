/* rocMLIR's problem lines and tuning keys: gemm, convolution and attention.
 *
 * A problem has `op`, `arch`, `numCU` and `numChiplets` where the line gives
 * them, and a name for each option, with `_` for `-`. The data type is `t` in
 * all three operations. A line that its values alone would not spell again is
 * kept in `key`. */
#pragma once

#include "core/base/error.h"
#include "core/value.h"

/* `source` is UTF-8. */
bool rocmlir_looks_like_keys(const struct source *source);

/* Missing types, transposes, directions and layouts expand to all of their
 * values. Duplicates are dropped. */
bool rocmlir_problems(struct arena *arena, const struct source *source,
                      struct bindings **problems, size_t *count,
                      struct error *err);

/* "gemm", "conv" or "attention"; NULL if `problem` lacks a size or an option
 * that such a key needs. */
const char *rocmlir_operation(const struct bindings *problem);

/* The key without its arch and counts, or NULL as above. */
const char *rocmlir_key(struct arena *arena, const struct bindings *problem);
