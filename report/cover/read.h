/* Reads measurements: results.json, tables and rocMLIR's .debug files. */
#pragma once

#include "report/cover/data.h"

/* "-" is standard input. */
bool cover_read(struct cover_data *data, const char *path, struct error *err);
