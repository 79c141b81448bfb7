/* The command back end's keys of a spec. */
#pragma once

#include "backends/command/metric.h"
#include "core/backend.h"

struct variable {
    const char *name;
    const struct template *value; /* NULL unsets it */
};

struct settings {
    struct templates compile, run, verify;
    struct variable *env; /* sorted by name */
    size_t nenv;
    struct metric metric;
    bool persistent;
    struct map looked_up; /* by files.c */
};

extern const char *const command_keys[];

bool command_configure(struct spec *spec, struct stage *stage,
                       struct code *code, const cJSON *object,
                       struct error *err);
