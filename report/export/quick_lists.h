/* The lists that go into QuickTuningPerfconfigs.inc. */
#pragma once

#include "report/export/export.h"

struct quick_list {
    const char *chip, *op, *type; /* identifiers */
    struct strings configs;
};

/* Reads what `ctuner cover` wrote, or finds the covers of measurements. */
bool quick_lists(const struct request *request, struct quick_list **lists,
                 size_t *count, struct error *err);
