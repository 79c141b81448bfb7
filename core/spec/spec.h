/* A spec, read and checked, with the options applied: a list of stages. */
#pragma once

#include "core/base/document.h"
#include "core/inputs.h"
#include "core/space/space.h"
#include "core/spec/options.h"

struct define {
    const char *name;
    const struct expr *value;
};

struct launch_spec {
    const struct template *kernel;
    const struct expr *block[3], *grid[3]; /* NULL: 1 */
    const struct expr *shared;             /* NULL: 0 */
    const struct expr *when;               /* NULL: always */
    size_t *arguments; /* indices into the stage's; those that are passed */
    size_t narguments;
};

/* What is compiled and launched: the candidates' code, or the reference's. */
struct code {
    const struct backend *backend;
    bool is_reference; /* then only the parameters in `per` are macros */
    struct templates sources;
    struct templates compiler; /* empty: the back end's default */
    struct templates flags;
    struct templates inputs; /* more files whose content enters the keys */
    struct define *defines;  /* sorted by name */
    size_t ndefines;
    struct launch_spec *launches; /* `kernel` alone makes one */
    size_t nlaunches;
    void *options; /* the back end's own */
};

enum role {
    ROLE_IN,
    ROLE_OUT,
    ROLE_INOUT,
    ROLE_SCRATCH,
};

/* With no `fill`, in and inout are random, out is poisoned, scratch is 0. */
enum fill {
    FILL_POISON,
    FILL_NUMBER,
    FILL_RANDOM,
    FILL_FILE,
};

enum check {
    CHECK_EACH,
    CHECK_SUM,
    CHECK_NONE,
};

/* NAN: the default for the type. */
struct tolerance {
    double relative, absolute;
};

struct argument_spec {
    const char *name;
    struct origin origin;
    const struct template *type;
    const struct expr *size;  /* a buffer, or */
    const struct expr *value; /* a scalar */
    enum role role;
    enum fill fill;
    const struct expr *low, *high; /* a number is `low`; NULL: the default */
    bool sorted;
    const struct template *file;
    bool reset;
    enum check check;
    const struct expr *check_size; /* NULL: all of it */
    struct tolerance tolerance;    /* its own */
    struct tolerance for_floats; /* the stage's, for what its own leaves out */
    const char *symbol;
    bool unpassed; /* it reaches the kernel only by `symbol` */
    const struct template *expected_file; /* from the reference's `files` */
};

enum reference_kind {
    REFERENCE_NONE, /* the back end checks by its own means */
    REFERENCE_BASELINE,
    REFERENCE_CODE,
    REFERENCE_FILES,
};

struct reference {
    enum reference_kind kind;
    struct code code;
    size_t *per; /* indices of parameters that change the answer */
    size_t nper;
};

enum strategy {
    STRATEGY_GRID,
    STRATEGY_RANDOM,
    STRATEGY_GENETIC,
    STRATEGY_MODEL,
};

/* 0 is "not set" in each limit and setting but `seed`. */
struct search_settings {
    enum strategy strategy;
    size_t budget;
    double budget_share; /* of the valid space, from "5%" */
    uint64_t seed;
    size_t patience;
    double time_limit_s;
    size_t finalists; /* always set */
    size_t batch, population, elite;
    bool on_gpu; /* the back end's timings are short beside its compiles */
    double mutation;
    bool cold;                 /* "warm_start": false */
    const struct value *first; /* configurations to try first */
    size_t nfirst;
};

struct measure_settings {
    int warmup, samples; /* -1: adaptive */
    bool cold_cache;
};

struct stage {
    const char *name;
    struct names *names;
    struct bindings *problems; /* at least one, which may be empty */
    size_t nproblems;
    const char **skips; /* optional: why each problem is left out, or NULL */
    struct space_def space;
    /* For results.json: a JSON object with the space's `parameters`, `derived`,
     * `constraints`, `configs`, `pass` and `defines`, options applied. */
    const char *definition;
    const struct value *baseline; /* NULL: the first valid one that works */
    struct origin baseline_origin;
    struct code code;
    struct argument_spec *arguments;
    size_t narguments;
    struct reference reference;
    const struct expr *flops, *objective; /* or NULL */
    struct measure_settings measure;
    struct search_settings search;
    double compile_timeout_s, run_timeout_s;
    struct strings devices; /* empty: all of the back end's */
    bool devices_are_final; /* the back end has applied --devices itself */
    /* After the first stage: at most so many candidates a problem. By default
     * they are the best of the stage before. */
    size_t top;
    bool compile_only; /* nothing is run */
    bool is_rate;      /* times are 1000 / a rate */
};

struct spec {
    struct arena *arena;
    const char *name;
    struct document doc;
    const struct options *options;
    struct inputs *inputs;
    const struct backend *backend; /* the one that the top level names */
    void *backend_state;
    struct stage **stages; /* grown with PUSH */
    size_t nstages;
    size_t compile_jobs; /* at a time; 0: as many as there are cores */
    struct strings warnings;
};

/* The real path of the folder that the spec's paths start from. */
const char *spec_folder(struct arena *arena, const struct options *options);

/* Reads every file through `inputs`. Each edge calls this, so it is quick. */
bool spec_load(struct arena *arena, const struct options *options,
               const struct backend *const *backends, struct inputs *inputs,
               struct spec *spec, struct error *err);

const char *strategy_name(enum strategy strategy);

/* For back ends with keys of their own. `node` is a string or a list of them;
 * NULL leaves `list` empty. */
bool spec_templates(const struct spec *spec, const struct stage *stage,
                    const cJSON *node, const struct extra *extras,
                    struct templates *list, struct error *err);

/* Reads a stage's `definition` back, and adds its names to `names`, which has
 * the problem's already. */
bool space_def_read(struct arena *arena, const struct document *doc,
                    const cJSON *object, struct names *names,
                    struct space_def *def, struct error *err);

/* Sets `strategy`, `budget`, `seed`, `patience`, `time_limit` or another number
 * of `search` from its text. Gives NULL, or what the text should have been. */
const char *search_setting_parse(struct search_settings *settings,
                                 const char *key, const char *text);
