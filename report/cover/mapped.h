/* A file that may be larger than the memory that we allow ourselves: it is
 * mapped, and the pages behind the reader are given back. */
#pragma once

#include "core/base/error.h"

struct mapped {
    struct source source; /* as UTF-8 */
    void *pages;          /* NULL if the file was read instead */
    size_t size, released;
};

/* "-" is standard input. */
bool mapped_open(struct arena *arena, const char *path, struct mapped *file,
                 struct error *err);
/* Says that the text before `offset` is no longer needed. It stays readable. */
void mapped_release(struct mapped *file, size_t offset);
/* A view for one more reader, which starts at `offset`. Never close it. */
struct mapped mapped_from(const struct mapped *file, size_t offset);
void mapped_close(struct mapped *file);
