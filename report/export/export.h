/* What the formats of `ctuner export` share. */
#pragma once

#include "report/cover/cover.h"
#include "report/rules.h"

/* One problem on one kind of device, of one of the runs. */
struct tuned {
    const struct results *results;
    const struct stage_result *stage;
    const struct problem_result *result;
    const char *path;
    const struct rules *rules;
};

struct request {
    struct arena *arena;
    struct strings files;
    const char *output;
    const char *device, *name;
    struct strings problems; /* NAME=VALUE */
    bool winners_only;
    const char *config, *arch, *num_cu, *op, *data_type, *style;
    struct cover_options cover;

    struct tuned *tuned; /* what --device and --problem leave */
    size_t ntuned;
    size_t nchosen; /* with those that have no winner */
};

typedef bool format_fn(const struct request *request, struct text *out,
                       struct error *err);

format_fn export_header, export_lookup, export_csv, export_t4,
    export_rocmlir_db, export_rocmlir_inc;

/* Fills `tuned` from the files. */
bool export_load(struct request *request, struct error *err);

/* Drops the problems without a winner, and names them. Fails if none is left,
 * or if a run has not ended. */
bool request_keep_winners(struct request *request, struct error *err);

/* Fails if the problems were tuned on more than one kind of device. */
bool request_one_device(const struct request *request, struct error *err);

/* A configuration as rocMLIR spells it: by --config, else by its names. */
bool request_perf_config(const struct request *request,
                         const struct label *config, const char **text,
                         struct error *err);

/* An identifier for what a header declares: --name, or the run's name. */
const char *request_name(const struct request *request);
