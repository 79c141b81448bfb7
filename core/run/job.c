#include "core/run/job.h"

#include "core/run/limits.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void free_scratch(void *job)
{
    arena_free(&((struct job *)job)->scratch);
}

void job_open(struct run *run, size_t index, struct arena *arena,
              struct job *job)
{
    const struct track *track = &run->tracks[run->jobs[index].track];
    const struct stage *stage = run->spec.stages[track->stage];
    const struct kind *kind = &run->kinds[track->kind];
    struct hasher hasher = hasher_start(arena, "job 1");

    *job = (struct job){
        .run = run,
        .arena = arena,
        .index = index,
        .track = track,
        .stage = stage,
        .kind = kind,
        .problem = &stage->problems[run->jobs[index].problem],
        .env = env_new(arena, stage->names),
        .def = stage->space,
        .expectations = {.arena = arena},
        .yardsticks = {.arena = arena},
    };
    arena_defer(arena, free_scratch, job);
    if (stage->skips)
        job->skipped = stage->skips[run->jobs[index].problem];
    job->env.slots[SLOT_CORES] = value_int(kind->devices->cores);
    job->env.slots[SLOT_MAX_THREADS] = value_int(kind->devices->max_threads);
    job->env.slots[SLOT_MAX_SHARED] = value_int(kind->devices->max_shared);
    env_bind(&job->env, job->problem);
    hash_key(&hasher, "method", track->method);
    hash_key(&hasher, "problem", bindings_key(job->problem));
    job->key = hasher_key(&hasher);
    job->log = store_log(run->store, job->key);
}

/* A list narrows the space as an option does, so it excludes no baseline. */
bool job_fit_baseline(struct job *job, const struct value *baseline,
                      struct error *err)
{
    struct space_def def = job->def;

    def.is_list = false;
    if (!space_def_check(&def, &job->env, baseline, false, &job->misfit, err))
        return false;
    job->named_baseline = job->misfit ? NULL : baseline;
    return true;
}

bool job_shape(struct job *job, const struct results *earlier,
               struct error *err)
{
    const struct backend *backend = job->stage->code.backend;

    if (job->skipped)
        return true;
    job->named_baseline = job->stage->baseline;
    if (backend->shape_space) {
        struct subject subject =
            job_subject(job, &job->track->candidates, NULL, job->arena);

        return backend->shape_space(&subject, earlier, &job->def, &job->skipped,
                                    err);
    }
    if (job->named_baseline && !job_fit_baseline(job, job->named_baseline, err))
        return false;
    return job->track->stage == 0 || job_promote(job, earlier, err);
}

bool job_list(struct job *job, const struct results *earlier, struct error *err)
{
    if (!job_shape(job, earlier, err))
        return false;
    if (job->skipped)
        return true;
    if (!space_build(job->arena, &job->def, &job->env, &job->space, err))
        return false;
    job->budget = search_budget(&job->stage->search, &job->space);
    if (job->stage->top && job->budget > job->stage->top)
        job->budget = job->stage->top;
    return true;
}

const char *job_device_name(const struct job *job)
{
    const struct run *run = job->run;
    const struct device_info *own = job->kind->devices;
    bool shares_name = false, shares_cores = false, shares_driver = false;

    /* Of every stage, so that a kind has one name in them all. */
    for (size_t i = 0; i < run->nkinds; i++) {
        const struct device_info *other = run->kinds[i].devices;

        if (run->kinds[i].backend != job->kind->backend ||
            strcmp(other->name, own->name) != 0 ||
            key_equal(device_kind_key(other), device_kind_key(own)))
            continue;
        shares_name = true;
        shares_cores |= other->cores == own->cores;
        shares_driver |= strcmp(other->driver, own->driver) == 0;
    }
    if (!shares_name)
        return own->name;
    if (!shares_cores)
        return arena_printf(job->arena, "%s (%" PRId64 " core%s)", own->name,
                            own->cores, own->cores == 1 ? "" : "s");
    if (!shares_driver)
        return arena_printf(job->arena, "%s (driver %s)", own->name,
                            own->driver);
    return arena_printf(job->arena, "%s (kind %.8s)", own->name,
                        key_hex(device_kind_key(own)).text);
}

const char *job_describe(const struct job *job)
{
    const struct run *run = job->run;
    struct text text = {.arena = job->arena};
    size_t kinds = 0;

    for (size_t i = 0; i < run->ntracks; i++)
        kinds += run->tracks[i].stage == job->track->stage;
    if (run->spec.nstages > 1 && job->stage->name)
        text_printable(&text, job->stage->name, false);
    if (job->stage->nproblems > 1) {
        text_add(&text, text.size ? " " : "");
        text_add(&text, bindings_describe(job->arena, job->problem));
    }
    if (kinds > 1) {
        text_add(&text, text.size ? " on " : "");
        text_printable(&text, job_device_name(job), false);
    }
    return text_string(&text);
}

struct bindings job_bindings(const struct job *job, const struct value *config)
{
    const struct space_def *def = &job->stage->space;

    return (struct bindings){def->nparameters, def->parameter_names, config};
}

const struct value *job_config(const struct job *job,
                               const struct bindings *bindings)
{
    const struct space_def *def = &job->stage->space;
    struct value *config = NEW(job->arena, struct value, def->nparameters);

    for (size_t i = 0; i < def->nparameters; i++) {
        const struct value *value =
            bindings_get(bindings, def->parameter_names[i]);

        if (!value)
            return NULL;
        config[i] = *value;
    }
    return config;
}

const struct value *job_config_at(const struct job *job, const uint32_t *point)
{
    struct value *config = NEW(job->arena, struct value, job->space.naxes);

    space_config(&job->space, point, config);
    return config;
}

static struct env *candidate_env(const struct job *job,
                                 const struct value *config,
                                 struct arena *arena)
{
    const struct space_def *def = &job->stage->space;
    struct env *env = NEW(arena, struct env, 1);

    *env = (struct env){
        .names = job->env.names,
        .slots = arena_copy(arena, job->env.slots,
                            names_count(job->env.names) * sizeof *env->slots),
        .arena = arena,
    };
    for (size_t i = 0; config && i < def->nparameters; i++)
        env->slots[def->parameters[i].slot] = config[i];
    return env;
}

struct subject job_subject(const struct job *job, const struct toolchain *tools,
                           const struct value *config, struct arena *arena)
{
    return (struct subject){
        .spec = &job->run->spec,
        .stage = job->stage,
        .code = tools->code,
        .device = tools->device,
        .env = candidate_env(job, config, arena),
        .problem = job->problem,
        .config = config,
        .arena = arena,
    };
}

bool job_objective(struct job *job, const struct value *config, double time_ms,
                   double *cost, struct error *err)
{
    *cost = time_ms;
    if (!job->stage->objective)
        return true;

    struct env *env = candidate_env(job, config, &job->scratch);
    env->slots[SLOT_TIME_MS] = value_float(time_ms);

    bool ok = expr_number(job->stage->objective, env, cost, err);
    arena_reset(&job->scratch);
    return ok;
}

double job_cost(struct job *job, const struct value *config, double time_ms)
{
    struct error ignored;
    double cost;

    return job_objective(job, config, time_ms, &cost, &ignored) ? cost : NAN;
}

void job_set_anchor(struct job *job, const struct value *anchor)
{
    job->anchor = anchor;
    job->expectations = (struct map){.arena = job->arena};
}
