/* IREE's programs. */
#pragma once

#include "core/base/process.h"
#include "core/inputs.h"

/* The absolute path of iree-compile, iree-opt, iree-run-module or
 * iree-benchmark-module, from PATH. Where that is the Python launcher of a
 * wheel, it gives the program that the launcher would start. */
bool tool_find(struct arena *arena, const char *name, const char **path,
               struct error *err);
/* As tool_find, but edges get the answer that the planner got. */
bool tool_pinned(struct arena *arena, struct inputs *inputs, const char *name,
                 const char **path, struct error *err);

/* What `compiler --version` says. Started once for each installation. */
bool tool_version(struct arena *arena, struct inputs *inputs,
                  const char *compiler, const char **version,
                  struct error *err);

/* Runs a tool whose failure is the input's fault, and gives what it printed.
 * `what` completes the message: "iree-opt cannot read model.mlir". */
bool tool_output(struct arena *arena, const struct command *command,
                 const char *what, struct bytes *output, struct error *err);

/* The line of a tool's log that names the cause, or NULL. */
const char *tool_complaint(struct arena *arena, const char *log);
