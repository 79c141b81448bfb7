/* From files to a list for each group: what `cover` and the export of
 * quick-tuning lists share. */
#pragma once

#include "core/base/flags.h"
#include "report/cover/select.h"

struct cover_options {
    double threshold, time_limit_s, k;
    const char *maximize, *group_by;
    struct strings wheres;
    bool no_split_k;
    /* Only `cover` sets these. */
    double *thresholds;
    size_t nthresholds;
    bool leave_one_out;
};

/* Rows for a table of flags. */
#define COVER_FLAGS(o)                                                         \
    {"--threshold", .number = &(o).threshold},                                 \
        {"--time-limit", .number = &(o).time_limit_s},                         \
        {"--k", .number = &(o).k}, {"-k", .number = &(o).k},                   \
        {"--maximize", .text = &(o).maximize},                                 \
        {"--group-by", .text = &(o).group_by},                                 \
        {"--where", .list = &(o).wheres},                                      \
        {"--no-split-k", .on = &(o).no_split_k},                               \
        {"--no-splitk", .on = &(o).no_split_k},                                \
    {                                                                          \
        "--no-splitK", .on = &(o).no_split_k                                   \
    }

struct group_cover {
    const struct cover_group *group; /* its entries are gone */
    struct list list;
    struct quality quality;
    struct list *by_threshold; /* beside the options' `thresholds` */
    struct quality unseen;
};

struct cover {
    struct goal goal;
    struct group_cover *groups;
    size_t ngroups;
};

struct cover_options cover_defaults(void);

/* Names on standard error each problem that no list can serve. */
bool cover_find(struct arena *arena, const struct strings *files,
                const struct cover_options *options, struct cover *cover,
                struct error *err);
