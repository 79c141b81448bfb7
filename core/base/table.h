/* The one reader of CSV and TSV, as people and spreadsheets save them: any
 * usual encoding and line end, titles, blank rows, quotes, stray spaces, and
 * semicolons with decimal commas. It hands out a row at a time. */
#pragma once

#include "core/base/error.h"

enum {
    TABLE_MAX_COLUMNS = 4096,
    TABLE_MAX_ROW_BYTES = 1 << 20,
};

struct table {
    struct source source; /* as UTF-8 */
    size_t ncolumns;
    const char **columns; /* the header's names */
    const char **cells;   /* the current row, until the next table_next */
    struct table_state *state;
};

/* Finds the header. `known` (ends with NULL; may be NULL) are column names that
 * help to tell it from a title. */
bool table_open(struct arena *arena, const char *name, struct bytes raw,
                const char *const *known, struct table *table,
                struct error *err);

/* The column of that name in any letter case, or -1. */
int table_column(const struct table *table, const char *name);

/* Moves to the next row, or sets `*more` to false. Skips blank rows, `#`
 * comments, repeats of the header and a last row of totals. A short row ends in
 * empty cells. */
bool table_next(struct table *table, bool *more, struct error *err);

/* Makes table_next go on from `offset`, the start of a line. */
void table_seek(struct table *table, size_t offset);

/* Reads a cell of the current row as a number; false if it is none. */
bool table_number(const struct table *table, size_t column, double *number);

/* As table_number, with an error that points at the cell. */
bool table_need_number(const struct table *table, size_t column, double *number,
                       struct error *err);
/* A cell as value_from_text wants it: a number gets a decimal point and loses
 * its thousands marks. Valid until the next call. Fails on one that can be read
 * two ways, such as 1,024 in a file that gives no other hint. */
bool table_text(const struct table *table, size_t column, const char **text,
                struct error *err);

/* Where a cell of the current row starts in the source. */
size_t table_offset(const struct table *table, size_t column);
