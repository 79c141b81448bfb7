/* A results.json, as measurements for a cover. */
#pragma once

#include "report/cover/data.h"
#include "report/cover/mapped.h"

bool cover_read_results(struct cover_data *data, struct arena *scratch,
                        struct mapped *file, struct error *err);
