/* Tables of problem, config and time_ms, and rocMLIR's .debug files. */
#pragma once

#include "report/cover/data.h"
#include "report/cover/mapped.h"

/* Offsets in a file. */
struct span {
    size_t start, end;
};

/* Reads the rows that start in `span`, which begins at 0 or on a line. Moves
 * each of its ends to the start of the next row, or to the end of the file. */
bool cover_read_table(struct cover_data *data, struct arena *scratch,
                      struct mapped *file, struct span *span,
                      struct error *err);
