/* The symbols of a GPU's code: a cubin, or an AMD code object. */
#pragma once

#include "core/base/text.h"

/* The functions and variables that it defines; none if it is no 64-bit ELF. */
struct strings elf_symbols(struct arena *arena, struct bytes image);

/* The symbol whose address initialises the variable `pointer`, or NULL. */
const char *elf_pointee(struct bytes image, const char *pointer);
