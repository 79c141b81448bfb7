/* A run: a spec with its options, devices and store, in one build folder.
 *
 *   .ctuner/plan.json   the last ctuner-gen's command line; it stays in force
 *   .ctuner/run/        the state of the latest ninja; emptied by each plan */
#pragma once

#include "core/backend.h"
#include "core/base/process.h"
#include "core/store/records.h"

#define RUN_FOLDER ".ctuner"
#define RUN_OWNER RUN_FOLDER "/owner"
#define RUN_STATE RUN_FOLDER "/run"
/* The files in RUN_FOLDER that make a plan. */
#define RUN_PLAN_NAME "plan.json"
#define RUN_INPUTS_NAME "run/inputs"

/* What ctuner-gen was asked. */
struct request {
    struct strings argv;
    const char *working_folder; /* a real path */
    const char *cache_variable; /* $CTUNER_CACHE as it was then, or NULL */
    int64_t epoch;              /* of --remeasure, or 0 */
};

/* Devices that share candidates and records: one ninja pool. */
struct kind {
    const struct backend *backend;
    struct device_info *devices;
    size_t ndevices;
};

/* Code for one kind of device, and what all its compiles share. */
struct toolchain {
    const struct code *code; /* NULL if the stage has no such code */
    const struct device_info *device;
    bool compiles;
    struct key key; /* names its log, and starts its recipes */
};

/* A stage on one kind of device. */
struct track {
    size_t stage, kind;
    struct toolchain candidates, reference;
    struct key method; /* what all its timings share */
};

/* A problem on a track: the unit that gets a winner. */
struct job_place {
    size_t track, problem;
};

struct run {
    struct arena *arena;
    const char *folder; /* the build folder; a real path */
    struct request request;
    struct options options;
    struct inputs *inputs;
    struct spec spec;
    struct store *store;
    struct header_cache headers;
    struct process_id owner; /* the ninja that runs it, if any */
    struct kind *kinds;
    size_t nkinds;
    struct track *tracks;
    size_t ntracks;
    struct job_place *jobs; /* by stage, then problem, then kind */
    size_t njobs;
};

bool request_save(const struct request *request, const char *folder,
                  struct error *err);
/* A folder that ctuner-gen has not seen is bad input. */
bool request_load(struct arena *arena, const char *folder,
                  struct request *request, struct error *err);
/* The same, from a copy of RUN_FOLDER that is named `copy` in `folder`. */
bool request_load_copy(struct arena *arena, const char *folder,
                       const char *copy, struct request *request,
                       struct error *err);

/* Reads the spec as it is now, and stops short of devices and compilers.
 * `folder` may be NULL if nothing will be saved. */
bool run_read(struct arena *arena, const char *folder,
              const struct request *request,
              const struct backend *const *backends, struct run *run,
              struct error *err);
/* Then finds the devices, and lays out the jobs. */
bool run_find_devices(struct run *run, struct error *err);
/* In its place, for counting: lays the jobs out on a device without traits. */
void run_assume_device(struct run *run);
/* Then identifies the compilers. Each key's fields are pinned as text, under
 * the name that run_trace_name gives. */
bool run_identify(struct run *run, struct error *err);
/* Saves all that the three have seen, for run_open. */
bool run_save(const struct run *run, struct error *err);

/* The run as it was last planned in `folder`. */
bool run_open(struct arena *arena, const char *folder,
              const struct backend *const *backends, struct run *run,
              struct error *err);
/* The same, from a copy of RUN_FOLDER that is named `copy` in `folder`. */
bool run_open_copy(struct arena *arena, const char *folder, const char *copy,
                   const struct backend *const *backends, struct run *run,
                   struct error *err);

/* `what` is "candidates", "reference" or "method". */
const char *run_trace_name(struct arena *arena, size_t track, const char *what);
/* A file in the run's state folder. */
const char *run_path(const struct run *run, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* The ninja that last claimed `folder`; perhaps long gone. */
struct process_id run_owner(const char *folder);
/* Waits until no other ninja works in `folder`, then claims it for `owner`. */
bool run_claim(const char *folder, struct process_id owner, struct error *err);
