/* The measurements that a cover is chosen from, in groups. */
#pragma once

#include "core/base/error.h"
#include "core/results.h"

/* A problem or a configuration, as its file names it. */
struct label {
    const char *text;       /* NULL if the file gives fields */
    struct bindings fields; /* else those that could be told from the text */
};

struct entry {
    /* While reading, a rate: higher is better. After cover_data_finish, its
     * share of the problem's best. */
    double ratio;
    uint32_t config;
};

struct cover_config {
    struct label label;
    uint32_t index;
    struct cover_config *follower; /* in the rows read so far */
};

struct cover_problem {
    struct label label;
    bool worked;           /* something did, before any filter */
    struct entry *entries; /* what works for it; from malloc */
    size_t count, capacity;
};

struct cover_group {
    struct bindings key; /* all strings */
    struct cover_problem **problems;
    size_t nproblems;
    struct cover_config **configs;
    size_t nconfigs;
    struct map problem_map, config_map;
};

/* Starts as {.arena = ...}. */
struct cover_data {
    struct arena *arena;
    /* What tells groups apart, if not device, operation and data type. */
    bool regroup;
    struct strings group_by;
    struct cover_group **groups;
    size_t ngroups;
    struct map group_map;
};

/* Each finds or adds. What is added is kept, not copied. */

/* `kind` holds the device, operation and data type, as far as they are known;
 * `problem` is looked at only for `group_by`. NULL on failure. */
struct cover_group *cover_group(struct cover_data *data,
                                const struct bindings *kind,
                                const struct label *problem, struct error *err);
struct cover_problem *cover_problem(struct cover_data *data,
                                    struct cover_group *group,
                                    struct label label);
struct cover_config *cover_config(struct cover_data *data,
                                  struct cover_group *group,
                                  struct label label);

void cover_add(struct cover_problem *problem, const struct cover_config *config,
               double rate);

/* Moves the measurements of `other`, whose labels must outlive `data`. */
void cover_data_merge(struct cover_data *data, struct cover_data *other);

/* Keeps the best of repeated measurements, and turns rates into ratios. */
void cover_data_finish(struct cover_data *data);
/* The counts stay. */
void cover_data_free(struct cover_data *data);

/* Safe on a terminal. */
const char *label_describe(struct arena *arena, const struct label *label);
void label_to_json(struct json_writer *json, const char *name,
                   const struct label *label);
