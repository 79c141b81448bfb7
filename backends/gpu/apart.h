/* Compilers that are libraries run in a server or in a copy of this process,
 * since one may hang or crash on a candidate. */
#pragma once

#include "core/backend.h"

/* Works in the spec's folder. Of `build` it sets the verdict's status, the log
 * and the resources, and writes the output. False blames the machine. */
typedef bool compile_function(const struct subject *subject, const void *job,
                              struct build *build, struct error *err);

/* `name` is the compiler's, for messages. */
bool compile_apart(const char *name, compile_function *compile,
                   const struct subject *subject, const void *job,
                   struct build *build, struct error *err);

/* The same, but by a server if the build has one. `words` are the job, as the
 * back end's `serve` will get them from served_read. */
bool compile_served(const char *name, compile_function *compile,
                    const struct subject *subject, const void *job,
                    const struct strings *words, struct build *build,
                    struct error *err);

/* A request, in the server. */
struct served {
    const char *folder, *output;
    struct strings words;
};

bool served_read(struct arena *arena, struct bytes request,
                 struct served *served);
/* Compiles, with a subject that holds only `arena`. False if the server is not
 * to be trusted any more. */
bool served_answer(struct arena *arena, const struct served *served,
                   compile_function *compile, const void *job,
                   struct bytes *reply);
