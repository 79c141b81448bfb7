/* What a plan was made from, so that the same plan need not be made again. Any
 * doubt only costs that time, and results never rest on a seal. */
#pragma once

#include "core/run/run.h"

/* For the ninja that follows ctuner-gen, after the plan is saved. `graph` names
 * its graph, as build.ninja does. */
void seal_write(struct run *run, const char *graph);

/* Whether `run`, with its compilers identified, would come to the graph
 * `loaded`, which no ninja has used yet. It holds only once. */
bool seal_break(struct run *run, const char *loaded);

/* For later plans, after a look at every job has found no work left. */
void seal_write_done(struct run *run);

/* Whether `run`, with its compilers identified, would find none either. */
bool seal_says_done(struct run *run);
