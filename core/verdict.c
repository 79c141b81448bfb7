#include "core/verdict.h"

#include <string.h>

static const char *const names[STATUS_COUNT] = {
    "ok",      "compile_failed", "run_failed",
    "timeout", "wrong_result",   "not_measured",
};

const char *status_name(enum status status)
{
    return names[status];
}

bool status_parse(const char *name, enum status *status)
{
    for (int i = 0; i < STATUS_COUNT; i++) {
        if (strcmp(name, names[i]) == 0) {
            *status = (enum status)i;
            return true;
        }
    }
    return false;
}
