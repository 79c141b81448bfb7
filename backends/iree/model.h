/* All that is known of a model before anything is timed. `configure` makes one,
 * and the other functions of the back end find it in `spec->backend_state`. */
#pragma once

#include "backends/iree/settings.h"
#include "backends/iree/signature.h"

struct dispatch {
    /* An identifier, unique in the model, that says nothing of its place. */
    const char *name;
    const char *text; /* its benchmark, without IREE's choice of tiles */
    struct key key;   /* of what it computes */
    int64_t calls;    /* places in the model that launch it */
    struct root root;
};

/* What a stage compiles and times. */
enum stage_kind {
    STAGE_SURVEY,
    STAGE_DISPATCHES,
    STAGE_MODEL,
};

/* A stage's `code.options`. */
struct stage_options {
    enum stage_kind kind;
    bool only_specs; /* nothing is compiled */
};

/* How modules are run; see script.h. */
struct runs {
    const char *benchmark, *runner; /* iree-benchmark-module, iree-run-module */
    const char *dispatch, *model;   /* the scripts, without those two */
};

struct model {
    struct arena *arena;
    struct inputs *inputs;
    struct settings settings;

    const char *compiler, *optimizer, *version;
    /* The user's, less those that only write files. Paths are absolute. */
    struct strings compile_flags;
    struct strings target_flags; /* ours, if the user's name no target */
    struct key flags_key;
    const char *path;    /* absolute */
    struct key key;      /* of its content */
    const char *starter; /* as iree-opt prints it, or NULL */

    struct target target;
    const struct tiler *tiler;
    struct dispatch *dispatches;
    size_t ndispatches;
    struct signatures functions;
    struct runs runs;
};

bool model_load(const struct spec *spec, const cJSON *object,
                struct model *model, struct error *err);
/* The dispatch that a problem names, or NULL. */
const struct dispatch *model_dispatch(const struct model *model,
                                      const struct bindings *problem);
struct tiling_problem model_tiling(const struct model *model,
                                   const struct dispatch *dispatch,
                                   struct arena *arena);
enum stage_kind stage_kind(const struct stage *stage);
