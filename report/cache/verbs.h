/* The verbs of `ctuner cache`. */
#pragma once

#include "core/run/run.h"

struct cache_request {
    struct arena *arena;
    struct store *store;
    struct run *runs; /* of -B */
    size_t nruns;
    const char *file;
    double max_bytes, max_age_s; /* infinite unless given */
    bool as_json, dry_run, repair, no_artifacts;
    /* A verb writes both reports, and one is printed. */
    struct text *text;
    struct json_writer *json;
};

typedef bool cache_verb(const struct cache_request *request, struct error *err);

cache_verb cache_stats, cache_verify, cache_gc, cache_export, cache_import;
