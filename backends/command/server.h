/* A persistent `run`: a program that answers a line of JSON for each line. */
#pragma once

#include "backends/command/script.h"
#include "core/base/process.h"
#include "core/verdict.h"

enum {
    MAX_SERVERS = 10 /* more than the entrants of a race */
};

/* Starts as {0}. */
struct server_list {
    struct server {
        struct key name; /* of its command; zero if it is not running */
        struct child child;
        double used_ms;
    } items[MAX_SERVERS];
};

/* Without the newline. */
const char *request_line(struct arena *arena, const struct script *script,
                         const char *const texts[MARK_COUNT], bool verify);

/* Sends `command->input` to the program, which it starts if need be. Unless the
 * verdict is a failure, `result` has its answer as `out` and its log as `err`.
 */
bool servers_ask(struct arena *arena, struct server_list *servers,
                 const struct command *command, double start_timeout_s,
                 struct process_result *result, struct verdict *verdict,
                 struct error *err);
void servers_stop(struct server_list *servers);
