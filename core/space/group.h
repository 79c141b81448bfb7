/* Variables that tests tie together. The space is the product of its groups, so
 * each is counted, listed and sampled on its own. */
#pragma once

#include "core/space/walk.h"

struct group {
    struct variables variables; /* by name */
    struct tests tests;
    struct walk *walk;
    double valid;
    bool exact, listed;
    struct packed rows; /* if listed */
};

enum purpose {
    PURPOSE_LIST,
    PURPOSE_COUNT,   /* no rows, and more patience */
    PURPOSE_EXPLAIN, /* no rows, and a doubt is no error */
};

struct groups {
    struct group *items;
    size_t count;
    double valid;
    bool exact;
};

/* The groups under the first `nconstraints` constraints, each measured. It
 * stops at one that is empty. */
struct groups groups_measure(struct model *model, size_t nconstraints,
                             enum purpose purpose);

/* Sets the group's variables in the model's point. */
bool group_draw(struct model *model, struct group *group,
                struct random *random);
/* Its first `limit` points by name, or more. Where the search for those takes
 * too long, fewer, or others. */
struct packed group_first(struct model *model, struct group *group,
                          size_t limit);

/* order.c: orders in which to bind a group's variables */

/* Next comes the variable that does most to complete a test. */
struct variables order_greedy(struct model *model, const struct group *group);
/* As the widest test reads them, which keeps its partial results few. */
struct variables order_as_written(struct model *model,
                                  const struct group *group);
