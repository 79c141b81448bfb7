/* The commands of `ctuner`. Each has a file, and a page of help that is
 * embedded from report/assets/help/NAME.txt, whose first line is its summary.
 */
#pragma once

#include "core/base/error.h"

/* `argv` follows the command's name, and ends with NULL. To exit 1 after
 * printing a verdict, fail with an empty message. */
typedef bool command_fn(struct arena *arena, const char *const *argv,
                        struct error *err);

command_fn audit_command;
command_fn cache_command;
command_fn compare_command;
command_fn cover_command;
command_fn devices_command;
command_fn explain_command;
command_fn export_command;
command_fn init_command;
command_fn import_command;
command_fn report_command;
command_fn simulate_command;
command_fn status_command;
command_fn try_command;
