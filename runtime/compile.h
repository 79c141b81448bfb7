/* The compile step. Nothing may be compiled while a device is leased. */
#pragma once

#include "core/run/job.h"

/* Compiles unless the store knows the outcome; with `need_file`, also if it has
 * lost the artifact. */
bool binary_ensure(struct job *job, const struct toolchain *tools,
                   const struct value *config, bool need_file,
                   struct binary *binary, struct error *err);

/* Compiles all that running `config` takes: its own code and its reference. */
bool binaries_ensure(struct job *job, const struct value *config,
                     struct error *err);

/* Fails if a file that the step read may have changed since that date. */
bool inputs_held_still(const struct job *job, double since_s,
                       struct error *err);
/* Whether one may have, though all are as planned again: then the step is worth
 * another try, and this returns when it can begin. */
bool inputs_were_only_touched(const struct job *job, double since_s);

/* Ends the run's compile servers, and removes what its compiles shared. */
void compiles_clean_up(const struct run *run);
