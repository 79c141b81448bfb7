/* Why a candidate failed, in a form that many can share. */
#pragma once

#include "core/base/hash.h"
#include "core/verdict.h"

/* One short line, or "". A bare exit status gets the log's telling line. */
const char *cause_of_failure(struct arena *arena, struct verdict verdict);

/* The same for causes that differ only in sizes, indices and addresses. */
struct key cause_key(enum status status, const char *cause);
