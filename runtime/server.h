/* Compile servers: a compiler that is a library stays loaded between edges, in
 * as many processes as there are compiles at once. */
#pragma once

#include "runtime/edge.h"

/* Sets the build's `ask_server`, if the back end has `serve` and this process
 * is an edge. */
void server_offer(const struct run *run, const struct backend *backend,
                  struct build *build);
/* Ends the run's servers, and waits for them. */
void servers_shut_down(const struct run *run);

/* `ctuner-run serve BACKEND`: answers until its input ends. */
verb_fn serve_main;
