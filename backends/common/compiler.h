/* Compilers that are programs with gcc's manners: gcc, clang, nvcc, hipcc. */
#pragma once

#include "backends/common/source.h"

enum compiler_family {
    COMPILER_CC, /* gcc or clang */
    COMPILER_NVCC,
    COMPILER_HIPCC,
};

/* How a back end calls one. */
struct compiler {
    enum compiler_family family;
    const char *program;      /* unless the spec names one */
    const char *language;     /* "c", "c++", "cu" or "hip" */
    struct strings flags;     /* the back end's, before the spec's */
    const char *epilogue;     /* text after the sources, or NULL */
    struct strings libraries; /* the back end's flags after the spec's */
};

/* A back end's `identify`, `recipe`, `compile` and `show`, the source's part
 * included. No path of the checkout or the build enters the artifact. */
bool compiler_identify(const struct compiler *compiler,
                       const struct subject *subject, struct hasher *hasher,
                       struct error *err);
bool compiler_recipe(const struct compiler *compiler,
                     const struct subject *subject, struct hasher *hasher,
                     struct error *err);
bool compiler_compile(const struct compiler *compiler,
                      const struct subject *subject, struct build *build,
                      struct error *err);
bool compiler_show(const struct compiler *compiler,
                   const struct subject *subject, struct text *out,
                   struct error *err);

/* Adds `flag`. For another machine's processor, -march=native and its kin
 * become what they would mean there. */
void compiler_add_flag(const struct subject *subject, const char *flag,
                       struct strings *flags);
