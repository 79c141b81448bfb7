/* `ctuner try`: one candidate, outside any build. It shares the store's
 * compiles, and keeps its state in a folder of its own. */
#pragma once

#include "core/base/flags.h"
#include "runtime/bench.h"

struct try_request {
    const char *build_folder, *spec, *stage, *devices, *cache;
    bool json;
    struct operands operands; /* NAME=VALUE, then the tool */
};

/* Plans the run in a new folder, which goes when `arena` is freed. */
bool try_open_run(struct arena *arena, const struct try_request *request,
                  struct run *run, struct error *err);
/* The first job whose stage and problem fit the request. */
bool try_pick_job(struct run *run, const struct try_request *request,
                  struct job *job, struct error *err);
/* `usual`, with the values that the request names. */
const struct value *try_pick_config(struct job *job,
                                    const struct try_request *request,
                                    const struct value *usual);

/* Launches `config` once, unguarded and with our terminal, under `tool` unless
 * that is empty. The job's device must be on this machine. */
bool try_launch(struct job *job, const struct value *config,
                const struct strings *tool, struct process_result *end,
                struct error *err);
/* `ctuner-run launch FOLDER JOB`, the process that try_launch starts. */
verb_fn launch_main;
