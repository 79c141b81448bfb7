/* nvcc and hipcc, which do not say what they lowered a name to. */
#pragma once

#include "backends/common/compiler.h"
#include "backends/gpu/names.h"

/* As compiler_compile, but the artifact carries its names. If the verdict is
 * ok, also fills `names` and gives the compiler's own output in `code`. */
bool offline_compile(const struct compiler *compiler,
                     const struct subject *subject, struct build *build,
                     struct code_names *names, struct bytes *code,
                     struct error *err);
bool offline_show(const struct compiler *compiler,
                  const struct subject *subject, struct text *out,
                  struct error *err);

/* Whether the spec's `flags` or `compiler` name one of `options` (ends with
 * NULL), alone or with "=" and a value. */
bool flags_name(const struct subject *subject, const char *const *options);
