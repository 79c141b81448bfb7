/* A space that was timed elsewhere: configurations, and how each fared. */
#pragma once

#include "core/space/space.h"
#include "core/verdict.h"

enum {
    RECORDING_MAX_BYTES = 512 << 20, /* after gzip is undone */
    RECORDING_MAX_ENTRY_BYTES = 16 << 20,
    RECORDING_MAX_ROWS = 1000000,
    RECORDING_MAX_PARAMETERS = 256,
    RECORDING_MAX_CELLS = 30000000,
};

struct recorded {
    double time_ms; /* NAN unless ok */
    enum status status;
};

/* The values of one parameter, in the order in which they first came. */
struct column {
    const char *name;
    struct value *values;
    size_t count;
    struct map indices; /* from a value's key to its index plus one */
};

struct recording {
    struct column *columns;
    size_t ncolumns;
    /* A row is an index into each column. Rows are distinct, and in memcmp's
     * order. */
    uint32_t *rows;
    struct recorded *outcomes;
    size_t nrows;
    struct strings warnings;
};

/* Reads a table, a Kernel Tuner cache, T4 results or our results.json, gzipped
 * or not, whatever its name. It has at least one row. */
bool recording_parse(struct arena *arena, const char *name, struct bytes raw,
                     struct recording *recording, struct error *err);
bool recording_read(struct arena *arena, const char *path,
                    struct recording *recording, struct error *err);

/* A form that loads without parsing, for this build on this machine. */
struct bytes recording_pack(struct arena *arena,
                            const struct recording *recording);
bool recording_unpack(struct arena *arena, struct bytes packed,
                      struct recording *recording);

/* The column of that name, or -1. */
int recording_column(const struct recording *recording, const char *name);
struct value recording_value(const struct recording *recording, size_t row,
                             size_t column);
/* `config` has a value for each column, in any order. NULL if it is absent. */
const struct recorded *recording_find(const struct recording *recording,
                                      const struct bindings *config);

/* Adds the columns that `def` lacks as parameters, and makes the rows its list
 * of configurations. Each parameter that `def` has must be a column. */
void recording_define(struct arena *arena, const struct recording *recording,
                      struct names *names, struct space_def *def);
