/* What the end of a command says of a candidate. */
#pragma once

#include "core/base/process.h"
#include "core/verdict.h"

/* Leaves `verdict` alone if it succeeded, and else sets `blame` or a timeout.
 * False if the machine ended it. */
bool judge(struct arena *arena, const struct command *command,
           const struct process_result *result, enum status blame,
           struct verdict *verdict, struct error *err);

/* `cause`, followed by the end of what the command printed. */
const char *with_log(struct arena *arena, const char *cause,
                     const struct process_result *result);
