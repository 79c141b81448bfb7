/* Command lines, read by a table. */
#pragma once

#include "core/base/error.h"

/* Exactly one of the targets is set. Values come as `--name V` or `--name=V`,
 * and after a one-letter flag also as `-BV`. */
struct flag {
    const char *name; /* "--budget", "-B"; NULL ends the table */
    bool *on;
    const char **text;
    struct strings *list; /* may repeat */
    double *number;
};

struct operands {
    struct strings words; /* what is no flag */
    struct strings rest;  /* what follows `--` */
};

/* `argv` holds no program name, and ends with NULL. */
bool flags_parse(struct arena *arena, const char *const *argv,
                 const struct flag *flags, struct operands *operands,
                 struct error *err);
