/* What a compile depends on besides its source: the headers that it read, and
 * the places where a new file would be found instead of one of them. */
#pragma once

#include "core/backend.h"

struct includes;

/* Fills the `headers` and `absent` of `build`. Headers are sought in the
 * sources' `folders`, those of `flags`, and the compiler's own (`builtin`,
 * which may be NULL). */
struct includes *includes_new(const struct subject *subject,
                              const struct strings *folders,
                              const struct strings *flags,
                              const struct strings *builtin,
                              struct build *build);

/* Takes the headers from the `files` that -MD listed for `text`, in a compile
 * that began at the date `started_s`. */
void includes_from_list(struct includes *includes, struct bytes text,
                        const struct strings *files, double started_s);

/* Without such a list: takes every file that an #include could name, whatever
 * #if surrounds it. */
void includes_guess(struct includes *includes, struct bytes text);

/* Adds a file that the compiler's command names, and all that it includes. */
void includes_add_file(struct includes *includes, const char *path);
