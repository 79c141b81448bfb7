/* Chooses a group's list, and says how well a list does. */
#pragma once

#include "report/cover/near.h"

struct goal {
    double threshold;
    size_t k; /* 0: as few as reach the threshold everywhere */
    /* With `k`: the most problems at the threshold, not the best worst ratio.
     */
    bool most_problems;
};

struct list {
    struct choice configs; /* indices; by problems covered, most first */
    size_t *covers;        /* beside `configs` */
    bool optimal;
    size_t bound;       /* without `k`: no list is shorter */
    double ratio_bound; /* with `k`: no worst ratio is higher; or NAN */
};

/* Over the problems that have a best. */
struct quality {
    size_t problems, covered;
    double worst, mean;
    size_t worst_problem;
};

/* As if the problem `left_out` had never been measured. */
struct list select_list(struct arena *arena, const struct cover_group *group,
                        struct goal goal, size_t left_out, double deadline_ms);

struct quality list_quality(const struct cover_group *group,
                            const struct list *list, double threshold);

/* How each problem does under the list that the others give. If time runs out,
 * `problems` says how many, drawn at random, were tried. */
struct quality leave_one_out(const struct cover_group *group, struct goal goal,
                             double deadline_ms);
