/* The text that a C-like compiler gets: the macros, then the sources. */
#pragma once

#include "core/backend.h"

enum {
    SOURCE_LIMIT = 256 << 20 /* bytes in a source or a header */
};

/* `path`, from the spec's folder if it is absolute and lies there. */
const char *source_portable_path(const struct subject *subject,
                                 const char *path);

/* Hash the sources, the `inputs` and the macros: the first what all candidates
 * share, the second the rest. For `identify` and `recipe`. */
bool source_identify(const struct subject *subject, struct hasher *hasher,
                     struct error *err);
bool source_recipe(const struct subject *subject, struct hasher *hasher,
                   struct error *err);

enum dialect {
    DIALECT_C,
    DIALECT_CXX,
    DIALECT_OPENCL,
};

/* The parameters and `defines` in the order of their names, then each source
 * behind a #line with its name as the spec spells it. */
bool source_text(const struct subject *subject, enum dialect dialect,
                 struct text *out, struct error *err);

/* The sources' folders, where a quoted #include looks first. */
bool source_folders(const struct subject *subject, struct strings *folders,
                    struct error *err);

/* For a compiler that cannot say what it read: fills the build's `headers` and
 * `absent` from the #include lines of the text and, in turn, of every file that
 * they could name in the sources' folders or in the -I folders of `flags`. */
bool source_scan_headers(const struct subject *subject,
                         const struct strings *flags, struct build *build,
                         struct error *err);
