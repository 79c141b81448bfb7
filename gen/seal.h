/* What a plan was made from, so that the ninja that follows ctuner-gen need not
 * make the same plan again. Any doubt only costs that time. */
#pragma once

#include "core/run/run.h"

/* After the plan is saved. `graph` names its graph, as build.ninja does. */
void seal_write(struct run *run, const char *graph);

/* Whether `run`, with its compilers identified, would come to the graph
 * `loaded`, which no ninja has used yet. It holds only once. */
bool seal_break(struct run *run, const char *loaded);
