/* A vendor's library, loaded at run time so that one build serves every
 * machine. */
#pragma once

#include "core/base/error.h"
#include "core/base/hash.h"

/* One function, and the place of its pointer in a struct of such pointers. */
struct import {
    const char *symbol; /* NULL ends a table */
    size_t offset;
};

/* Loads the first of `names` (ends with NULL) that is there, for good. On
 * failure `err` holds what the loader said of the first. */
void *library_open(const char *const *names, struct error *err);
/* Fails on a function that the library lacks. */
bool library_import(void *library, const struct import *imports, void *table,
                    struct error *err);
/* Leaves NULL for a function that the library lacks. */
void library_import_optional(void *library, const struct import *imports,
                             void *table);

/* What stands behind a library's list of devices. Each list ends with NULL. */
struct traces {
    const char *const *libraries, *const *variables;
    const char *const *paths; /* small files, and folders to list */
};

/* For a driver's `fingerprint`. Loads nothing. */
void library_fingerprint(const struct traces *traces, struct hasher *hasher);
