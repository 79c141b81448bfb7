#include "backends/iree/compile.h"

#include "backends/iree/dump.h"
#include "backends/iree/tools.h"
#include "backends/iree/tuning_spec.h"

#include <string.h>

/* Raise it when a configuration comes to mean another spec. */
enum {
    SPEC_VERSION = 1
};

static const char dispatch_file[] = "dispatch.mlir";
static const char spec_file[] = "spec.mlir";
static const char dump_folder[] = "configured";

/* What one compile is given. */
struct unit {
    const struct model *model;
    const struct dispatch *dispatch; /* NULL: the whole model */
    struct tunings tunings;
    const char *spec; /* or NULL */
};

static bool find_dispatch(const struct subject *subject,
                          const struct dispatch **dispatch, struct error *err)
{
    *dispatch = NULL;
    if (stage_kind(subject->stage) == STAGE_MODEL)
        return true;
    *dispatch = model_dispatch(subject->spec->backend_state, subject->problem);
    return *dispatch ||
           error_input(err, "the problem %s names no dispatch of the model",
                       bindings_describe(subject->arena, subject->problem));
}

static struct bindings config_of(const struct subject *subject)
{
    const struct space_def *space = &subject->stage->space;

    return (struct bindings){space->nparameters, space->parameter_names,
                             subject->config};
}

bool module_compiles(const struct code *code)
{
    const struct stage_options *options = code->options;

    return !options->only_specs;
}

bool module_identify(const struct subject *subject, struct hasher *hasher,
                     struct error *err)
{
    const struct model *model = subject->spec->backend_state;

    (void)err;
    hash_int(hasher, "spec version", SPEC_VERSION);
    hash_text(hasher, "compiler", model->version);
    hash_key(hasher, "flags", model->flags_key);
    if (stage_kind(subject->stage) == STAGE_MODEL) {
        hash_list(hasher, "target", &model->target_flags);
        hash_key(hasher, "model", model->key);
        hash_text(hasher, "starter", model->starter);
    }
    return true;
}

bool module_recipe(const struct subject *subject, struct hasher *hasher,
                   struct error *err)
{
    const struct model *model = subject->spec->backend_state;
    struct bindings config = config_of(subject);
    const struct dispatch *dispatch;

    if (!find_dispatch(subject, &dispatch, err))
        return false;
    /* The survey has fewer parameters, and its compile serves the next stage.
     */
    if (!dispatch || !tiling_is_default(subject->config))
        hash_key(hasher, "tiles", bindings_key(&config));
    if (dispatch)
        hash_key(hasher, "dispatch", dispatch->key);
    /* In a dispatch of its own, a candidate leaves nothing to the starter. */
    if (dispatch && tiling_is_default(subject->config))
        hash_text(hasher, "starter", model->starter);
    return true;
}

static bool make_unit(const struct subject *subject, struct unit *unit,
                      struct error *err)
{
    const struct model *model = subject->spec->backend_state;
    struct bindings config = config_of(subject);
    struct arena *arena = subject->arena;

    *unit = (struct unit){.model = model};
    if (!find_dispatch(subject, &unit->dispatch, err))
        return false;
    if (!unit->dispatch)
        return tunings_of_model(model, &config, arena, &unit->tunings, err) &&
               tuning_spec_merged(model, &unit->tunings, arena, &unit->spec,
                                  err);
    if (!tunings_add(model, unit->dispatch, subject->config, arena,
                     &unit->tunings, err))
        return false;
    unit->spec = unit->tunings.count
                     ? tuning_spec_text(model, &unit->tunings, arena)
                     : model->starter;
    return true;
}

static struct strings command_line(const struct unit *unit, const char *input,
                                   const char *output, struct arena *arena)
{
    const struct model *model = unit->model;
    struct strings argv = {0};

    strings_add(arena, &argv, model->compiler);
    strings_add(arena, &argv, input);
    if (unit->dispatch)
        strings_add(arena, &argv, "--compile-from=executable-sources");
    else
        strings_add_all(arena, &argv, &model->target_flags);
    strings_add_all(arena, &argv, &model->compile_flags);
    if (unit->spec)
        strings_add(arena, &argv, tuning_spec_flag(model, spec_file, arena));
    strings_add(arena, &argv, "-o");
    strings_add(arena, &argv, output);
    return argv;
}

static bool write_inputs(const struct unit *unit, const char *folder,
                         const char **input, struct arena *arena,
                         struct error *err)
{
    if (unit->spec && !file_write(path_join(arena, folder, spec_file),
                                  bytes_of(unit->spec), err))
        return false;
    if (!unit->dispatch)
        return model_link(unit->model, folder, input, err);
    *input = dispatch_file;
    return file_write(path_join(arena, folder, dispatch_file),
                      bytes_of(unit->dispatch->text), err);
}

static bool read_dumps(const char *folder, struct text *all, struct error *err)
{
    struct strings names = folder_list(all->arena, folder);
    struct bytes text;

    for (size_t i = 0; i < names.count; i++) {
        if (!file_read(all->arena,
                       path_join(all->arena, folder, names.items[i]),
                       SIZE_MAX - 1, &text, err))
            return false;
        text_append(all, text.data, text.size);
    }
    return true;
}

/* To IREE, a spec that matches nothing is no error. */
static bool prove_applied(const struct unit *unit, struct build *build,
                          struct arena *arena, struct error *err)
{
    static const char *const names[] = {"applied"};
    struct text dumps = {.arena = arena};
    struct value *total = NEW(arena, struct value, 1);

    if (!read_dumps(path_join(arena, build->folder, dump_folder), &dumps, err))
        return false;
    *total = value_int(0);
    for (size_t i = 0; i < unit->tunings.count; i++) {
        const struct tuning *tuning = &unit->tunings.items[i];
        size_t count = tuning_count_applied(tuning, text_string(&dumps), arena);

        total->integer += (int64_t)count;
        if (count == 0)
            build->verdict = (struct verdict){
                STATUS_COMPILE_FAILED,
                arena_printf(arena,
                             "the spec did not apply: no op like %s has its "
                             "tiles",
                             tuning->dispatch->name),
            };
    }
    build->resources = (struct bindings){1, names, total};
    return true;
}

static struct verdict failure_of(const struct process_result *result,
                                 const struct build *build, struct arena *arena)
{
    const char *cause = tool_complaint(arena, build->log);

    if (result->end == PROCESS_TIMED_OUT)
        return (struct verdict){
            STATUS_TIMEOUT,
            arena_printf(arena, "iree-compile ran over %g s", build->timeout_s),
        };
    if (!cause)
        cause = arena_printf(arena, "iree-compile %s, and wrote no module",
                             process_describe(arena, result));
    return (struct verdict){
        STATUS_COMPILE_FAILED,
        arena_printf(arena, "%s\n%.1500s", cause, build->log),
    };
}

bool module_compile(const struct subject *subject, struct build *build,
                    struct error *err)
{
    struct arena *arena = subject->arena;
    struct process_result result;
    struct unit unit;
    const char *input;

    if (!make_unit(subject, &unit, err) ||
        !write_inputs(&unit, build->folder, &input, arena, err))
        return false;
    struct strings argv =
        command_line(&unit, input, path_name(build->output), arena);
    /* ninja keeps the cores busy, and IREE's threads can deadlock as they load
     * a spec. */
    if (unit.dispatch || unit.spec)
        strings_add(arena, &argv, "--mlir-disable-threading");
    strings_add(arena, &argv,
                arena_printf(arena,
                             "--iree-hal-dump-executable-configurations-to=%s",
                             dump_folder));
    struct command command = {
        .argv = argv.items,
        .folder = build->folder,
        .timeout_s = build->timeout_s,
        .merge_output = true,
    };
    if (!process_run(arena, &command, &result, err))
        return false;
    if (process_hit_by_machine(&result))
        return error_job(err, "iree-compile %s",
                         process_describe(arena, &result));
    build->log = arena_copy(arena, result.out.data, result.out.size);
    if (process_succeeded(&result) && file_exists(build->output))
        return prove_applied(&unit, build, arena, err);
    build->verdict = failure_of(&result, build, arena);
    return true;
}

static void show_file(struct text *out, const char *name, const char *content)
{
    text_add(out, "printf %s ");
    text_shell_word(out, content);
    text_printf(out, " >%s\n", name);
}

bool module_show(const struct subject *subject, struct text *out,
                 struct error *err)
{
    struct unit unit;

    if (!make_unit(subject, &unit, err))
        return false;
    /* The user may have files of these names. */
    text_add(out, "cd \"$(mktemp -d)\" || exit\npwd\n");
    if (unit.dispatch)
        show_file(out, dispatch_file, unit.dispatch->text);
    if (unit.spec)
        show_file(out, spec_file, unit.spec);
    struct strings argv =
        command_line(&unit, unit.dispatch ? dispatch_file : unit.model->path,
                     "candidate.vmfb", subject->arena);
    text_shell_words(out, &argv);
    text_char(out, '\n');
    return true;
}
