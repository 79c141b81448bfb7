#include "backends/iree/stages.h"

#include "backends/iree/script.h"

#include <string.h>

enum {
    /* A sample is a process, so a CPU's default is far below upstream's. */
    CPU_CANDIDATES = 48,
    GPU_CANDIDATES = 2048,
    GPU_CANDIDATES_OF_MANY = 256,
    MODEL_CANDIDATES = 6,
    FINALISTS = 4,
    DISPATCH_COMPILE_TIMEOUT_S = 60,
    DISPATCH_RUN_TIMEOUT_S = 30,
    MODEL_COMPILE_TIMEOUT_S = 1800,
    MODEL_RUN_TIMEOUT_S = 300,
};

static struct stage_options *new_options(const struct model *model,
                                         enum stage_kind kind)
{
    struct stage_options *options = NEW(model->arena, struct stage_options, 1);

    options->kind = kind;
    options->only_specs = model->settings.stop_after == PHASE_GENERATE;
    return options;
}

/* The candidates come from shape_space. */
static void declare_space(struct arena *arena, struct stage *stage,
                          const char *const *names, size_t count)
{
    struct space_def *def = &stage->space;

    *def = (struct space_def){
        .parameters = NEW(arena, struct parameter, count),
        .parameter_names = NEW(arena, const char *, count),
        .nparameters = count,
        .is_list = true,
    };
    for (size_t i = 0; i < count; i++) {
        def->parameter_names[i] = names[i];
        def->parameters[i] = (struct parameter){
            .name = names[i],
            .slot = names_add(stage->names, names[i]),
            .pass = PASS_NONE,
        };
    }
}

static void add_problem(struct arena *arena, struct stage *stage,
                        const char *const *key, const char *name)
{
    struct value *value = NEW(arena, struct value, 1);

    *value = value_string(name);
    names_add(stage->names, *key);
    PUSH(arena, stage->problems, stage->nproblems) =
        (struct bindings){1, key, value};
}

static void add_dispatch_problems(const struct model *model,
                                  struct stage *stage)
{
    static const char *const key = "dispatch";

    stage->problems = NULL;
    stage->nproblems = 0;
    for (size_t i = 0; i < model->ndispatches; i++)
        add_problem(model->arena, stage, &key, model->dispatches[i].name);
}

/* A stage with the user's settings, and no problems or space yet. */
static struct stage *new_stage(const struct model *model,
                               const struct stage *given, const char *name,
                               enum stage_kind kind)
{
    struct stage *stage = NEW(model->arena, struct stage, 1);

    *stage = (struct stage){
        .name = name,
        .names = names_new(model->arena),
        .code = {.backend = given->code.backend,
                 .options = new_options(model, kind)},
        .measure = given->measure,
        .search = {.finalists = FINALISTS},
        .compile_timeout_s = given->compile_timeout_s,
        .run_timeout_s = given->run_timeout_s,
        .devices = given->devices,
    };
    return stage;
}

static void default_timeouts(const cJSON *object, struct stage *stage,
                             double compile_s, double run_s)
{
    const cJSON *timeouts = json_get(object, "timeouts");

    if (!json_get(timeouts, "compile"))
        stage->compile_timeout_s = compile_s;
    if (!json_get(timeouts, "run"))
        stage->run_timeout_s = run_s;
}

static struct stage *survey_stage(const struct model *model,
                                  const struct stage *given)
{
    struct stage *stage = new_stage(model, given, SURVEY_STAGE, STAGE_SURVEY);

    add_dispatch_problems(model, stage);
    declare_space(model->arena, stage, model->tiler->parameters, 1);
    stage->baseline = stage->space.configs = model->tiler->untuned;
    stage->space.nconfigs = 1;
    return stage;
}

/* It has a parameter for each dispatch that can be tuned. */
static struct stage *model_stage(const struct spec *spec,
                                 const struct model *model,
                                 const struct stage *given)
{
    static const char *const key = "model";
    const struct settings *settings = &model->settings;
    struct stage *stage = new_stage(model, given, MODEL_STAGE, STAGE_MODEL);
    struct value *untuned = NEW(model->arena, struct value, model->ndispatches);
    struct strings names = {0};

    for (size_t i = 0; i < model->ndispatches; i++) {
        untuned[i] = value_string(DEFAULT_PIPELINE);
        if (!given->skips[i])
            strings_add(model->arena, &names, model->dispatches[i].name);
    }
    if (names.count == 0)
        return NULL;
    add_problem(model->arena, stage, &key, spec->name);
    declare_space(model->arena, stage, names.items, names.count);
    stage->baseline = untuned;
    stage->reference.kind = REFERENCE_BASELINE;
    stage->top = settings->dispatch_candidates ? settings->dispatch_candidates
                                               : MODEL_CANDIDATES;
    if (settings->model_candidates)
        stage->search.finalists = settings->model_candidates;
    stage->search.time_limit_s = settings->model_limit_s;
    stage->compile_only = settings->stop_after == PHASE_COMPILE_MODELS;
    return stage;
}

static size_t default_budget(const struct model *model)
{
    if (model->target.family == FAMILY_CPU)
        return CPU_CANDIDATES;
    return model->settings.dispatch ? GPU_CANDIDATES : GPU_CANDIDATES_OF_MANY;
}

/* Upstream's flags, unless `search` says the same in our words. */
static void choose_search(const struct model *model, const cJSON *object,
                          struct stage *stage)
{
    const struct settings *settings = &model->settings;
    const cJSON *given = json_get(object, "search");
    struct search_settings *search = &stage->search;
    bool learns = model->target.family == FAMILY_CPU &&
                  settings->order == ORDER_UNSET && !stage->compile_only;

    if (!json_get(given, "budget"))
        search->budget =
            settings->candidates ? settings->candidates : default_budget(model);
    if (!json_get(given, "strategy"))
        search->strategy = learns ? STRATEGY_MODEL : STRATEGY_RANDOM;
    if (!json_get(given, "seed"))
        search->seed = settings->seed;
    if (!json_get(given, "finalists"))
        search->finalists = FINALISTS;
    if (!json_get(given, "time_limit") && !stage->compile_only)
        search->time_limit_s = settings->dispatch_limit_s;
    /* What other dispatches did must not change this one's candidates. */
    search->cold = true;
}

static bool refuse_common_keys(const struct spec *spec, const cJSON *object,
                               struct error *err)
{
    static const char *const keys[] = {
        "parameters", "configs",   "spaces", "problems",
        "baseline",   "objective", "stages",
    };

    for (size_t i = 0; i < COUNT(keys); i++)
        if (json_get(object, keys[i]))
            return settings_refuse(spec, json_get(object, keys[i]),
                                   "cannot be set: the iree back end takes it "
                                   "from the model",
                                   err);
    if (spec->nstages > 1)
        return error_at_node(err, &spec->doc, object,
                             "the iree back end cannot be a later stage");
    if (spec->options->problems)
        return error_input(err, "--problems cannot be used: a model's problems "
                                "are its dispatches");
    if (spec->options->sets.count)
        return error_input(err, "--set cannot be used on a model: narrow its "
                                "tiles with --where");
    return true;
}

static bool choose_devices(const struct spec *spec, const struct model *model,
                           struct stage *stage, struct error *err)
{
    const char *usual = family_device(model->target.family);
    const struct strings *given = &spec->options->devices;

    if (!stage->devices.count)
        strings_add(model->arena, &stage->devices, script_device(model, usual));
    if (!given->count)
        given = &stage->devices;
    for (size_t i = 0; i < given->count; i++)
        if (!family_runs_on(model->target.family, given->items[i]))
            return error_input(err,
                               "the device %s cannot run a module compiled for "
                               "%s: name one such as %s, or another target in "
                               "--compile-flags-file",
                               given->items[i], model->target.backend, usual);
    return true;
}

/* The stage that we are given becomes that of the dispatches, so that the
 * common options, such as --budget and --where, go to it. */
bool stages_configure(struct spec *spec, struct stage *stage, struct code *code,
                      const cJSON *object, struct error *err)
{
    struct model *model = NEW(spec->arena, struct model, 1);
    const struct settings *settings = &model->settings;

    if (!refuse_common_keys(spec, object, err) ||
        !model_load(spec, object, model, err) ||
        !choose_devices(spec, model, stage, err))
        return false;
    spec->backend_state = model;
    spec->compile_jobs = settings->compile_jobs;
    code->options = new_options(model, STAGE_DISPATCHES);
    stage->name = DISPATCH_STAGE;
    stage->compile_only = settings->stop_after < PHASE_BENCHMARK_DISPATCHES;
    stage->baseline = model->tiler->untuned;
    add_dispatch_problems(model, stage);
    stage->skips = NEW(spec->arena, const char *, model->ndispatches);
    for (size_t i = 0; i < model->ndispatches; i++)
        stage->skips[i] = dispatch_never_tuned(model, i);
    declare_space(spec->arena, stage, model->tiler->parameters,
                  model->tiler->nparameters);
    default_timeouts(object, stage, DISPATCH_COMPILE_TIMEOUT_S,
                     DISPATCH_RUN_TIMEOUT_S);
    choose_search(model, object, stage);
    if (spec->options->count || stage->compile_only)
        return true;

    if (!settings->dispatch) {
        spec->stages[0] = survey_stage(model, stage);
        PUSH(spec->arena, spec->stages, spec->nstages) = stage;
    }
    struct stage *whole = model_stage(spec, model, stage);
    if (whole && settings->stop_after >= PHASE_COMPILE_MODELS) {
        default_timeouts(object, whole, MODEL_COMPILE_TIMEOUT_S,
                         MODEL_RUN_TIMEOUT_S);
        PUSH(spec->arena, spec->stages, spec->nstages) = whole;
    }
    return script_prepare(model, err);
}

const struct stage_result *results_stage(const struct results *results,
                                         const char *name)
{
    for (size_t i = 0; results && i < results->nstages; i++)
        if (strcmp(results->stages[i].name, name) == 0)
            return &results->stages[i];
    return NULL;
}

const struct value *tiling_of(const struct model *model,
                              const struct bindings *config,
                              struct arena *arena)
{
    const struct tiler *tiler = model->tiler;
    struct value *values = NEW(arena, struct value, tiler->nparameters);

    for (size_t i = 0; i < tiler->nparameters; i++) {
        const struct value *value = bindings_get(config, tiler->parameters[i]);

        values[i] = value ? *value : tiler->untuned[i];
    }
    return values;
}
