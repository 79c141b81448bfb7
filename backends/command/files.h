/* The files whose content enters a command's key. */
#pragma once

#include "backends/command/script.h"
#include "core/backend.h"

/* Adds the program of `argv`, and the code that its arguments name. */
bool files_of_command(const struct subject *subject, const struct strings *argv,
                      struct keyed_files *files, struct error *err);
/* Adds the spec's `inputs`. */
bool files_of_inputs(const struct subject *subject, struct keyed_files *files,
                     struct error *err);

/* Whether its #include lines matter. */
bool file_is_c_like(const char *path);
