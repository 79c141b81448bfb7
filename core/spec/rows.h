/* Tables whose rows are named values: problems, or configurations. */
#pragma once

#include "core/base/table.h"
#include "core/value.h"

struct value_rows {
    struct arena *arena;
    struct table table;
    const char **names; /* for each column; "" leaves it out */
    const struct strings *needed;
    struct column_kinds *kinds; /* what each column has held so far */
};

/* A column whose name is one of `needed` in another letter case gets that name,
 * and may have no empty cell. */
bool value_rows_open(struct arena *arena, const struct source *source,
                     const struct strings *needed, struct value_rows *rows,
                     struct error *err);
/* The current row, without its empty cells. Fails once a needed column has
 * held both a number and a remark. */
bool value_rows_get(const struct value_rows *rows, struct bindings *row,
                    struct error *err);
