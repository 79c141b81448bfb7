/* From the command line of `ctuner try` to a run, a job and a configuration. */
#include "backends/backends.h"
#include "runtime/try/try.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void remove_folder(void *folder)
{
    tree_remove(folder);
}

static const char *make_folder(struct arena *arena, struct error *err)
{
    char *folder = folder_make_temporary(arena, "ctuner", err);

    if (!folder)
        return NULL;
    arena_defer(arena, remove_folder, folder);
    return folder_make(path_join(arena, folder, RUN_STATE), err) ? folder
                                                                 : NULL;
}

/* Puts the flag first, so that it stays clear of a `--`. */
static void replace_flag(struct arena *arena, struct strings *argv,
                         const char *flag, const char *value)
{
    const char *joined = arena_printf(arena, "%s=", flag);
    struct strings kept = {0};

    if (!value)
        return;
    strings_add(arena, &kept, arena_printf(arena, "%s%s", joined, value));
    for (size_t i = 0; i < argv->count; i++) {
        if (strcmp(argv->items[i], flag) == 0)
            i++;
        else if (!starts_with(argv->items[i], joined))
            strings_add(arena, &kept, argv->items[i]);
    }
    *argv = kept;
}

static bool make_request(struct arena *arena, const struct try_request *asked,
                         struct request *request, struct error *err)
{
    const char *here = path_real(arena, ".");

    if (!here)
        return error_system(err, "cannot find the working folder");
    *request = (struct request){.working_folder = here};
    if (asked->spec)
        strings_add(arena, &request->argv, asked->spec);
    else if ((asked->build_folder || file_exists(RUN_FOLDER)) &&
             !request_load(arena,
                           asked->build_folder ? asked->build_folder : ".",
                           request, err))
        return false;
    replace_flag(arena, &request->argv, "--devices", asked->devices);
    if (asked->cache)
        replace_flag(arena, &request->argv, "--cache",
                     path_join(arena, here, asked->cache));
    return true;
}

bool try_open_run(struct arena *arena, const struct try_request *asked,
                  struct run *run, struct error *err)
{
    struct request request;
    const char *folder;

    if (!make_request(arena, asked, &request, err) ||
        !(folder = make_folder(arena, err)) ||
        !run_read(arena, folder, &request, backends, run, err))
        return false;
    run->owner = process_identify(getpid());
    return run_find_devices(run, err) && run_identify(run, err) &&
           request_save(&request, folder, err) && run_save(run, err);
}

/* The text after "NAME=" in the last word that has it, or NULL. */
static const char *typed_for(const struct try_request *request,
                             const char *name)
{
    const struct strings *words = &request->operands.words;
    size_t size = strlen(name);

    for (size_t i = words->count; i-- > 0;)
        if (starts_with(words->items[i], name) && words->items[i][size] == '=')
            return words->items[i] + size + 1;
    return NULL;
}

static bool is_typed_as(struct arena *arena, struct value value,
                        const char *typed)
{
    return (value.kind == VALUE_STRING && strcmp(value.string, typed) == 0) ||
           value_compare(value, value_from_text(arena, typed)) == 0;
}

static bool problem_fits(struct arena *arena, const struct bindings *problem,
                         const struct try_request *request)
{
    for (size_t i = 0; i < problem->count; i++) {
        const char *typed = typed_for(request, problem->names[i]);

        if (typed && !is_typed_as(arena, problem->values[i], typed))
            return false;
    }
    return true;
}

static bool check_word(struct arena *arena, const struct stage *stage,
                       const char *word, struct error *err)
{
    const char *name = arena_copy(arena, word, strcspn(word, "="));
    struct strings known = {0};

    if (!strchr(word, '='))
        return error_input(err, "expected NAME=VALUE, not '%s'", word);
    for (size_t i = 0; i < stage->space.nparameters; i++)
        strings_add(arena, &known, stage->space.parameter_names[i]);
    for (size_t p = 0; p < stage->nproblems; p++)
        for (size_t i = 0; i < stage->problems[p].count; i++)
            if (!strings_contain(&known, stage->problems[p].names[i]))
                strings_add(arena, &known, stage->problems[p].names[i]);
    if (strings_contain(&known, name))
        return true;

    const char *near = nearest_word(name, known.items, known.count);
    (void)error_input(err, "'%s' is no parameter, and no value of a problem",
                      name);
    if (near)
        error_note(err, "did you mean '%s'?", near);
    return false;
}

static const struct stage *find_stage(const struct spec *spec, const char *name)
{
    for (size_t i = 0; i < spec->nstages; i++)
        if (!name ||
            (spec->stages[i]->name && strcmp(spec->stages[i]->name, name) == 0))
            return spec->stages[i];
    return NULL;
}

bool try_pick_job(struct run *run, const struct try_request *request,
                  struct job *job, struct error *err)
{
    const struct stage *stage = find_stage(&run->spec, request->stage);
    const struct strings *words = &request->operands.words;
    const char *why = "no problem has these values";

    if (!stage)
        return error_input(err, "the spec has no stage '%s'",
                           request->stage ? request->stage : "to run");
    for (size_t i = 0; i < words->count; i++)
        if (!check_word(run->arena, stage, words->items[i], err))
            return false;
    for (size_t i = 0; i < run->njobs; i++) {
        struct job_place place = run->jobs[i];

        if (run->spec.stages[run->tracks[place.track].stage] != stage ||
            !problem_fits(run->arena, &stage->problems[place.problem], request))
            continue;
        if (!job_load(run, i, run->arena, job, err))
            return false;
        if (job->skipped) {
            why = job->skipped;
            continue;
        }
        if (!job->budget && !job->named_baseline) {
            space_explain_empty(&job->space, err);
            return false;
        }
        return true;
    }
    return error_input(err, "nothing to try: %s", why);
}

/* The space's own value if one is typed so: "8" may be a string there. */
static struct value read_value(const struct job *job, size_t parameter,
                               const char *typed)
{
    const struct axis *axis = &job->space.axes[parameter];

    for (size_t i = 0; i < axis->count; i++)
        if (is_typed_as(job->arena, axis->values[i], typed))
            return axis->values[i];
    return value_from_text(job->arena, typed);
}

const struct value *try_pick_config(struct job *job,
                                    const struct try_request *request,
                                    const struct value *usual)
{
    const struct space_def *def = &job->stage->space;
    struct value *config = NEW(job->arena, struct value, def->nparameters);

    for (size_t i = 0; i < def->nparameters; i++) {
        const char *typed = typed_for(request, def->parameter_names[i]);

        config[i] = typed ? read_value(job, i, typed) : usual[i];
    }
    return config;
}
