/* Kernels and variables as the source spells them, and as the compiler lowered
 * them. Where the two differ, the artifact says so itself, after the code:
 *
 *     code, NUL, (spelled, NUL, lowered, NUL)..., size of the pairs, mark
 *
 * The size is 8 decimal digits, and the mark "ctuner names 1". Drivers and
 * disassemblers ignore what follows the code. */
#pragma once

#include "core/backend.h"

struct code_names {
    struct strings spelled, lowered;
};

/* Fills `spelled` with the kernels that this candidate may launch, and with the
 * variables that are not at global scope. A parameter may remove a kernel whose
 * launch it turns off. */
bool names_wanted(const struct subject *subject, struct code_names *names,
                  struct error *err);
/* Hashes those, for a back end's `recipe`. */
bool names_recipe(const struct subject *subject, struct hasher *hasher,
                  struct error *err);

/* Writes the artifact. */
bool names_write(struct arena *arena, const char *path, struct bytes code,
                 const struct code_names *names, struct error *err);
/* The names point into `artifact`. */
bool names_read(struct arena *arena, struct bytes artifact,
                struct code_names *names, struct error *err);
/* `spelled` itself if it is not listed. */
const char *names_lowered(const struct code_names *names, const char *spelled);
