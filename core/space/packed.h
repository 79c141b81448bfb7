/* Points of some variables, packed into bits so that they sort quickly. */
#pragma once

#include "core/space/model.h"

struct field {
    size_t variable, word;
    unsigned shift;
    uint64_t mask;
};

struct packed {
    struct field *fields; /* by name, the first in the highest bits */
    size_t nfields, nwords;
    uint64_t *words; /* from malloc until packed_finish */
    size_t count, capacity;
};

/* `variables` are sorted by name. */
struct packed packed_new(const struct model *model, struct variables variables);
void packed_add(struct packed *rows, const uint32_t *point);
/* Sorts them, drops repeats, and moves them into `arena`. */
void packed_finish(struct packed *rows, struct arena *arena);
/* Instead of packed_finish. */
void packed_discard(struct packed *rows);
/* Sets its variables in `point`. */
void packed_get(const struct packed *rows, size_t index, uint32_t *point);

/* The first `limit` points, by sorted names and values, that take a row from
 * each of `parts`. */
struct points packed_combine(struct arena *arena, const struct model *model,
                             const struct packed *parts, size_t nparts,
                             size_t limit);
