/* Points of some variables, packed into bits so that they sort quickly. */
#pragma once

#include "core/space/model.h"

struct field {
    size_t variable, word;
    unsigned shift;
    uint64_t mask;
};

struct rows {
    struct field *fields; /* by name, the first in the highest bits */
    size_t nfields, nwords;
    uint64_t *words; /* from malloc until rows_finish */
    size_t count, capacity;
};

/* `variables` are sorted by name. */
struct rows rows_new(const struct model *model, struct variables variables);
void rows_add(struct rows *rows, const uint32_t *point);
/* Sorts them, drops repeats, and moves them into `arena`. */
void rows_finish(struct rows *rows, struct arena *arena);
/* Instead of rows_finish. */
void rows_discard(struct rows *rows);
/* Sets its variables in `point`. */
void rows_get(const struct rows *rows, size_t index, uint32_t *point);

/* The first `limit` points, by sorted names and values, that take a row from
 * each of `parts`. */
struct points rows_combine(struct arena *arena, const struct model *model,
                           const struct rows *parts, size_t nparts,
                           size_t limit);
