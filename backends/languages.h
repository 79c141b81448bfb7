/* The languages that kernels are written in, for the commands that write a
 * first spec. */
#pragma once

#include <stdbool.h>

struct language {
    const char *name; /* as T1 files spell it */
    const char *backend;
    const char *extensions; /* each with a space after it */
    const char *flags;      /* to start with, as JSON list items; or NULL */
    bool is_gpu;
    bool is_cxx;
    bool needs_extern_c; /* a kernel is found by its plain symbol */
    bool has_symbols;    /* device variables can be set by name */
};

/* Each gives NULL if there is none. Letter case does not matter. */
const struct language *language_of_file(const char *path);
const struct language *language_named(const char *name);
