/* Arrays in files: NumPy's .npy, or raw little-endian elements. */
#pragma once

#include "core/inputs.h"
#include "core/types.h"

struct array {
    enum type type;
    size_t count;
    const char *data; /* perhaps not aligned */
    bool swapped;     /* big-endian */
    size_t *shape;    /* only if it is in Fortran's order */
    size_t rank;
};

/* `file` without the .npy magic is raw elements of `raw_type`. */
bool npy_parse(struct arena *arena, const char *name, struct bytes file,
               enum type raw_type, struct array *array, struct error *err);

/* Writes all its elements to `out` as `type`, in C's order. */
void npy_convert(const struct array *array, enum type type, void *out);

/* Fails unless the file holds `count` elements. Quick when asked again. */
bool npy_check_once(struct inputs *inputs, const char *path, enum type type,
                    size_t count, struct error *err);
