/* A job is one problem of one stage on one kind of device. This is what the
 * store knows of it and of its candidates; nothing here does new work. */
#pragma once

#include "core/results.h"
#include "core/run/run.h"
#include "core/run/task.h"

/* A reference may be much slower than any candidate. */
enum {
    REFERENCE_PATIENCE = 10
};

/* A configuration's compile. */
struct binary {
    struct key recipe; /* zero if the code needs no compile */
    bool known;
    struct compile_record record;
};

/* What outputs must equal, for one value of the reference's `per`. */
struct expectation {
    const struct toolchain *tools; /* NULL if files give them */
    const struct value *config;
    struct binary binary;
    struct key key; /* of its record; zero until it has compiled */
    bool known;
    struct expected_record record;
    struct key identity; /* what a measurement key takes from it */
};

struct candidate {
    const struct value *config;
    struct binary binary;
    struct key key; /* of its measurement; zero until that can be known */
    bool timed;
    struct timing_record timing;
    /* not_measured, with no detail, while work on it remains. */
    struct verdict verdict;
    double time_ms; /* corrected by its device's baseline */
    double cost;    /* the objective, or time_ms; NAN unless it is ok */
    /* Its cost if its device changed speed before it was timed, and not after.
     * Set only when the race's field is picked. */
    double shifted_cost;
};

struct job {
    struct run *run;
    struct arena *arena;
    struct arena scratch; /* emptied after each candidate */
    size_t index;
    const struct track *track;
    const struct stage *stage;
    const struct kind *kind;
    const struct bindings *problem;
    struct env env;
    struct key key; /* names the log of its timings, and starts their keys */
    struct log *log;

    /* From job_list. */
    const char *skipped;
    struct space_def def;
    struct space space;
    size_t budget;
    const char *misfit; /* why the spec's baseline does not fit this problem */
    const struct value *named_baseline; /* or NULL */

    /* The configuration whose outputs, or whose launch, the reference takes. */
    const struct value *anchor;
    struct map expectations, yardsticks;
    struct map failed_baselines; /* candidates, by their configuration */
};

/* `job` must stay where it is until `arena` is freed. */
void job_open(struct run *run, size_t index, struct arena *arena,
              struct job *job);
/* Makes `baseline` the named one if it fits the problem, else sets `misfit`. */
bool job_fit_baseline(struct job *job, const struct value *baseline,
                      struct error *err);
/* Sets `def` and the baseline. `earlier` holds the stages before its own. */
bool job_shape(struct job *job, const struct results *earlier,
               struct error *err);
/* The same, then builds the space. */
bool job_list(struct job *job, const struct results *earlier,
              struct error *err);

/* As the results name its kind of device: "A100", or "A100 (driver 570)" if the
 * stage has another kind of that name. */
const char *job_device_name(const struct job *job);
/* "M=64 N=64", with the device if there are several kinds; may be "". */
const char *job_describe(const struct job *job);
struct bindings job_bindings(const struct job *job, const struct value *config);
/* The configuration with these values, or NULL if one is missing. */
const struct value *job_config(const struct job *job,
                               const struct bindings *bindings);
const struct value *job_config_at(const struct job *job, const uint32_t *point);
struct subject job_subject(const struct job *job, const struct toolchain *tools,
                           const struct value *config, struct arena *arena);
/* The objective at that time. The second gives NAN in place of an error. */
bool job_objective(struct job *job, const struct value *config, double time_ms,
                   double *cost, struct error *err);
double job_cost(struct job *job, const struct value *config, double time_ms);

/* The later stage's default space: the best of the stage before. */
bool job_promote(struct job *job, const struct results *earlier,
                 struct error *err);

/* Each `look` computes keys and reads the store. It fails only on an error in
 * the spec. `trace`, if set, gets the fields of the recipe. */
bool binary_look(struct job *job, const struct toolchain *tools,
                 const struct value *config, struct text *trace,
                 struct binary *binary, struct error *err);
/* `*found` is NULL if the stage has no reference. */
bool expectation_look(struct job *job, const struct value *config,
                      const struct expectation **found, struct error *err);
bool candidate_look(struct job *job, const struct value *config,
                    struct candidate *candidate, struct error *err);
bool candidate_is_pending(const struct candidate *candidate);

/* Also forgets what is known of references, which new records may outdate. */
void job_set_anchor(struct job *job, const struct value *anchor);

/* Finds the baseline: the named one, else the first that works. It stops at one
 * that is pending, so that the caller may do that work and ask again. */
struct baseline_search {
    struct points order;
    size_t next;
    struct candidate candidate;
    /* Why there is none; then `candidate` is the last that was tried. */
    const char *failure;
    bool exhausted; /* every configuration that was tried has failed */
};

/* `search` starts as {0}. Leaves the job's anchor set. */
bool baseline_look(struct job *job, struct baseline_search *search,
                   struct error *err);
