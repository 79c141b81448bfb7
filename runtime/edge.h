/* The verbs of ctuner-run that edges use. A step that fails for any reason but
 * a broken plan leaves a note and exits 0, so that the run goes on. */
#pragma once

#include "core/run/gather.h"
#include "runtime/pool/pool.h"

typedef bool verb_fn(struct arena *arena, const char *const *argv,
                     struct error *err);

verb_fn compile_main, start_main, time_main, recheck_main, race_main,
    propose_main, collect_main, try_main;

/* Reads the `count` numbers of an edge's command. */
bool edge_numbers(const char *const *argv, size_t count, size_t *numbers,
                  struct error *err);
/* Opens the run in the working folder, and one of its jobs; with its space if
 * `listed`. NULL on failure. */
struct job *edge_job(struct arena *arena, size_t index, bool listed,
                     struct error *err);
struct pool edge_pool(const struct run *run, const struct kind *kind);

/* Tells the job's remaining compiles, timings and proposals to do nothing. */
void edge_halt(const struct job *job);
bool edge_is_halted(struct arena *arena, size_t job);

/* Notes why a candidate's step, or with no `config` the job's, was not done. */
void edge_trouble(const struct job *job, const struct value *config,
                  const struct error *err);
