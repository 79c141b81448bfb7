/* A kernel's buffers on a device. Each lies between guard bytes, beside an
 * untouched copy from which it is restored. */
#pragma once

#include "runtime/worker/worker.h"

enum {
    GUARD_BYTES = 4096
};

struct buffer {
    struct memory *live, *pristine;
    size_t size;  /* without the guards */
    bool suspect; /* a failed candidate may have written anywhere in it */
    uint64_t restored_in; /* the serial of a watch */
};

/* Makes it if the unit has none with that content; NULL on failure. */
struct buffer *buffer_get(struct worker *worker, struct unit *unit,
                          const struct argument *argument, struct error *err);
void buffer_free(struct unit *unit, struct buffer *buffer);
/* With the guards. The second fills its last page, so that no stray write falls
 * between it and unmapped memory. */
size_t buffer_whole_size(const struct buffer *buffer);
struct place buffer_data(const struct buffer *buffer);
bool buffer_restore(struct unit *unit, const struct buffer *buffer,
                    struct error *err);

/* Writes the argument's first content to `data`. */
bool fill_data(struct worker *worker, const struct argument *argument,
               void *data, struct error *err);
/* Reads a file's elements into `data`; there must be from `least` to the
 * argument's count of them. */
bool fill_from_file(struct worker *worker, const struct argument *argument,
                    struct key file, size_t least, void *data,
                    struct error *err);
