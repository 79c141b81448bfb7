/* A row for each problem and configuration: tables and .debug files. */
#pragma once

#include "report/cover/data.h"
#include "report/cover/mapped.h"

/* `scratch` is for what need not outlive the file. */
bool cover_read_table(struct cover_data *data, struct arena *scratch,
                      struct mapped *file, struct error *err);
