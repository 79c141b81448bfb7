/* The edges for the work that a run's store lacks. */
#pragma once

#include "core/run/course.h"

/* The edges so far on one kind of device. */
struct lane {
    struct strings races;
};

struct graph {
    struct run *run;
    struct text text;
    struct map compiles;      /* recipes that have an edge */
    struct lane *lanes;       /* by kind */
    const char *stage_before; /* the edge that ends it; "" if it is over */
    const char *cpu_free;     /* the edge that ends the latest timings on it */
    struct text stage_ends;   /* the last edge of each job of this stage */
};

void graph_start(struct graph *graph, struct run *run);
/* `course` is NULL if the job's space depends on a stage that has not ended;
 * then the job is open but not listed. */
bool graph_add_job(struct graph *graph, struct job *job,
                   const struct course *course, struct error *err);
/* Whether the stage had any work. */
bool graph_end_stage(struct graph *graph, size_t stage);
void graph_end(struct graph *graph);
