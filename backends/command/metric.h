/* Finding the figure in what a benchmark printed. */
#pragma once

#include "core/base/error.h"
#include "core/base/json.h"

/* With neither `regex` nor `pointer`, it is the wall time. */
struct metric {
    const char *regex, *pointer;
    double unit_ms;
    bool maximize;
};

/* Why `regex` is no pattern, or NULL. */
const char *metric_check_regex(struct arena *arena, const char *regex);

/* Sets `*ms` and gives NULL, or says why the output has no usable figure. */
const char *metric_read(struct arena *arena, const struct metric *metric,
                        struct bytes out, struct bytes err, double *ms);

void metric_to_json(struct json_writer *json, const char *name,
                    const struct metric *metric);
struct metric metric_from_json(const cJSON *node);
