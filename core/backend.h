/* All that ctuner asks of a back end. `struct backend` works where ninja runs;
 * its `struct driver` works in the worker, perhaps on another machine. */
#pragma once

#include "core/driver.h"
#include "core/spec/spec.h"

struct results;
struct servers;

/* Code, for one kind of device and, if `env` is set, one candidate of one
 * problem. */
struct subject {
    const struct spec *spec;
    const struct stage *stage;
    const struct code *code;
    const struct device_info *device;
    const struct env *env; /* problem, device and parameters */
    const struct bindings *problem;
    const struct value *config;
    struct arena *arena; /* lives at least as long as this candidate's step */
};

/* How a request to a compile server ended. */
enum service {
    SERVICE_ANSWERED,
    SERVICE_TIMED_OUT,
    SERVICE_LOST, /* perhaps through an earlier compile: blame nobody */
};

/* One compile. */
struct build {
    const char *folder; /* empty, absolute, and removed afterwards */
    const char *output; /* the file to write, in `folder` */
    /* NULL, or a folder, not yet made, for the compiles of this run that
     * `identify` cannot tell apart. */
    const char *shared;
    double timeout_s;
    /* NULL, or passes `request` to the back end's `serve`, in a process that
     * stays warm between compiles. */
    enum service (*ask_server)(const struct build *build, struct bytes request,
                               struct bytes *reply);
    const struct servers *servers;

    struct verdict verdict; /* ok, compile_failed or timeout */
    const char *log;        /* what the compiler said; may be NULL */
    /* The files that it read, and those whose absence it relied on; also after
     * a failure. Relative to the spec's folder wherever they can be. */
    struct strings headers, absent;
    struct bindings resources; /* registers, spills, shared_bytes */
};

/* Which of the spec's keys a back end takes, beyond the common ones. */
enum {
    TAKES_SOURCE = 1,    /* source, compiler, flags, defines, pass, inputs */
    TAKES_ARGUMENTS = 2, /* kernel, launches, arguments, reference, tolerance */
    TAKES_GRID = 4,      /* block, grid, shared, symbol, measure.cache */
};

/* A function that returns false says that the spec or the machine is at fault,
 * never the candidate: nothing is stored. Optional ones may be NULL. */
struct backend {
    const char *name;
    unsigned takes;
    const char *const *keys; /* its own spec keys; ends with NULL */
    const struct driver *driver;
    bool makes_space; /* `parameters` is not required */

    /* Optional. If `argv` is a command line of its own, sets `*spec_text` to
     * the spec that it stands for and leaves the common options in `rest`. */
    bool (*translate)(struct arena *arena, const char *const *argv,
                      const char **spec_text, struct strings *rest,
                      struct error *err);

    /* Optional. Reads its own keys from `object`, once the common ones are
     * read, and before --set and --where apply. May replace the stage's
     * problems and space, and add stages to the spec. */
    bool (*configure)(struct spec *spec, struct stage *stage, struct code *code,
                      const cJSON *object, struct error *err);

    /* Optional. Whether this code has a compile step; by default, whether
     * `compile` is set. */
    bool (*compiles)(const struct code *code);
    /* Hashes what all candidates' compiles share: compiler, environment, target
     * and source. `env` is NULL. Only the planner calls it. */
    bool (*identify)(const struct subject *subject, struct hasher *hasher,
                     struct error *err);
    /* Hashes the rest of one compile. Called for every candidate in every
     * plan, so it takes about a microsecond. */
    bool (*recipe)(const struct subject *subject, struct hasher *hasher,
                   struct error *err);
    bool (*compile)(const struct subject *subject, struct build *build,
                    struct error *err);
    /* Optional. Answers a build's `ask_server`. False ends the server. */
    bool (*serve)(struct arena *arena, struct bytes request,
                  struct bytes *reply);
    /* Writes shell commands that repeat the compile, or the run, by hand. */
    bool (*show)(const struct subject *subject, struct text *out,
                 struct error *err);

    /* The first (optional; `env` is NULL; only the planner calls it) hashes
     * what all runs share. The second, for a driver with `run`, hashes the rest
     * of one run and, unless `script` is NULL, writes there what the driver
     * needs to know. */
    bool (*identify_runs)(const struct subject *subject, struct hasher *hasher,
                          struct error *err);
    bool (*describe_run)(const struct subject *subject, struct hasher *hasher,
                         struct text *script, struct error *err);

    /* Optional. Changes `def`, a copy of the stage's, for one problem (`config`
     * is NULL). `earlier` holds the stages before this one. Setting `*skip` to
     * a reason leaves the problem out. */
    bool (*shape_space)(const struct subject *subject,
                        const struct results *earlier, struct space_def *def,
                        const char **skip, struct error *err);

    /* Optional. At the end of a run, writes its own files in `build_folder`,
     * and adds lines to the summary. */
    bool (*finish)(const struct spec *spec, const struct results *results,
                   const char *build_folder, struct text *summary,
                   struct error *err);
};
