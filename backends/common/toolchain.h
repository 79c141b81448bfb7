/* What a compiler is: the content of its programs, the environment that they
 * read, and what it makes of -march=native.
 *
 * Asking the compiler takes one call. The answer is remembered with the hashes
 * of all programs involved, and is good for as long as those match. */
#pragma once

#include "backends/common/compiler.h"

struct toolchain {
    struct key identity;
    struct strings folders; /* where it seeks headers by itself, in order */
};

/* `argv` is the compiler's command and `flags` are the spec's. The planner's
 * answer is pinned for the edges. */
bool toolchain_find(const struct compiler *compiler,
                    const struct subject *subject, const struct strings *argv,
                    const struct strings *flags, struct toolchain *toolchain,
                    struct error *err);

/* Hashes the variables that compilers of this family read. */
void toolchain_hash_environment(enum compiler_family family,
                                const struct subject *subject,
                                struct hasher *hasher);
