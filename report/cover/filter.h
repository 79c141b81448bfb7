/* Drops measurements before each problem's best is taken. */
#pragma once

#include "report/cover/data.h"

/* Drops the configurations that split K. */
void filter_split_k(struct cover_data *data);

/* Keeps where `condition` holds. It may use the fields of the configuration and
 * of the problem, those of the group, and `config` and `problem` as text. */
bool filter_where(struct cover_data *data, const char *condition,
                  struct error *err);
