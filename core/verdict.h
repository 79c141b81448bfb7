/* How a candidate fared. */
#pragma once

#include <stdbool.h>

enum status {
    STATUS_OK,
    STATUS_COMPILE_FAILED,
    STATUS_RUN_FAILED,
    STATUS_TIMEOUT,
    STATUS_WRONG_RESULT,
    STATUS_NOT_MEASURED, /* the machine's fault, or not yet: never stored */
    STATUS_COUNT,
};

struct verdict {
    enum status status;
    const char *detail; /* the cause on the first line, then any log */
};

const char *status_name(enum status status);
bool status_parse(const char *name, enum status *status);
