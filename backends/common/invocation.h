/* One call of a compiler with gcc's manners, from the spec's folder. */
#pragma once

#include "backends/common/compiler.h"

/* The spec's part of a compile. */
struct choice {
    struct strings argv, flags;
};

bool choice_make(const struct compiler *compiler, const struct subject *subject,
                 struct choice *choice, struct error *err);
bool has_flag(const struct strings *flags, const char *prefix);

struct invocation {
    const struct compiler *compiler;
    const struct subject *subject;
    struct choice choice;
    struct strings folders; /* of the sources */
    struct text text;
    const char *source, *rule; /* files in the scratch folder */
    struct strings argv;       /* ends with the output */
    double started_s;
};

bool invocation_prepare(const struct compiler *compiler,
                        const struct subject *subject, const char *scratch,
                        const char *output, struct invocation *call,
                        struct error *err);

/* Writes the source, runs the compiler, and sets the build's verdict and log.
 */
bool invocation_run(struct invocation *call, struct build *build,
                    struct error *err);
/* The files that the compiler said it read; false if it did not say. */
bool invocation_read(const struct invocation *call, const struct build *build,
                     struct strings *read);
/* Sets the build's `headers` and `absent`; by a guess if `read` is NULL. */
bool invocation_list_headers(const struct invocation *call,
                             const struct strings *read, struct build *build,
                             struct error *err);
/* All three. */
bool invocation_compile(struct invocation *call, struct build *build,
                        struct error *err);
