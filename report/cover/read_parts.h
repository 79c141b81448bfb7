/* Reads a large table on several cores, with the result of one pass. */
#pragma once

#include "report/cover/data.h"
#include "report/cover/mapped.h"

/* False leaves `data` as it was, and the file to one pass: it is small, has an
 * error, or was cut inside a quoted cell. */
bool cover_read_parts(struct cover_data *data, const struct mapped *file);
