/* The parts of the table reader: splitting rows, finding the header, reading
 * numbers. For others, see table.h. */
#pragma once

#include "core/base/table.h"

/* Splits a source into rows, copying only the current one. */
struct rows {
    struct arena *arena;
    const struct source *source;
    size_t at; /* where the next row starts */
    char delimiter;
    bool ends_cell[256];

    size_t count; /* of the current row's cells */
    size_t used;  /* up to the last one that is not empty */
    const char **cells;
    size_t *offsets;
    size_t max_cells;
    char *buffer;
    size_t buffer_size;
};

struct table_state {
    struct rows rows;
    size_t first_row;
    /* For each column and then for all, the decimal marks that it shows beyond
     * doubt. NULL until a number needs it. */
    unsigned char *marks;
    char number[64]; /* what table_text gives */
};

struct rows rows_new(struct arena *arena, const struct source *source);
void rows_seek(struct rows *rows, size_t offset, char delimiter);
/* Reads the next row that is not blank; `count` is 0 at the end. */
bool rows_next(struct rows *rows, struct error *err);

/* Leaves `rows` with the right delimiter, just before the header. */
bool header_find(struct rows *rows, const char *const *known,
                 struct error *err);
/* A header's cell without the `#` that may start its line. */
const char *header_name(const struct rows *rows, size_t column);

/* Whether `cell` is a number by any country's marks. */
bool cell_is_numeric(const char *cell);
