/* The contents of a lookup header: tuned problems and their distinct winners.
 */
#pragma once

#include "report/export/export.h"

/* A member of the struct for problems, or of that for configurations. */
struct member {
    const char *name, *identifier;
    const char *type;
    bool is_text;  /* some value is no number, so all are strings */
    bool is_mixed; /* and some value is no string */
    bool is_flag;  /* all are booleans */
};

struct members {
    struct member *items;
    size_t count;
};

struct lookup_row {
    const struct tuned *tuned;
    size_t config; /* index into `winners` */
};

struct lookup_table {
    struct members problem, config;
    struct lookup_row *rows;
    size_t nrows;
    const struct tuned **winners; /* the first to have each configuration */
    size_t nwinners;
};

/* Of a problem that several runs have, the last counts. */
bool lookup_table_make(const struct request *request,
                       struct lookup_table *table, struct error *err);
