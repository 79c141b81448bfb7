/* Edits a generated C++ file between its markers, and leaves every other byte
 * as it is. New lines end as the file's do. */
#pragma once

#include "core/base/error.h"

struct marked {
    struct arena *arena;
    const char *path;
    const char *text;
};

/* Whether there is a line "// BEGIN_NAME". */
bool marked_has(const struct marked *file, const char *name);

/* What stands between "// BEGIN_NAME" and "// END_NAME"; "" if they are absent.
 */
bool marked_get(const struct marked *file, const char *name, const char **lines,
                struct error *err);

/* Replaces it. Absent markers go to the end of "#ifdef SECTION". */
bool marked_set(struct marked *file, const char *section, const char *name,
                const char *lines, struct error *err);

/* Adds lines at the end of "#ifdef SECTION", which is made if it is absent. */
void marked_add(struct marked *file, const char *section, const char *lines);
