#include "backends/replay/replay.h"

#include "core/recording/recording.h"

static bool parse_and_pack(struct spec *spec, const char *path,
                           struct bytes *packed, struct key *parsed,
                           struct error *err)
{
    struct arena scratch = {0};
    struct recording recording;
    struct bytes raw;
    bool ok = file_read(&scratch,
                        path_join(&scratch, inputs_folder(spec->inputs), path),
                        RECORDING_MAX_BYTES, &raw, err) &&
              recording_parse(&scratch, path, raw, &recording, err);

    if (ok) {
        *packed = recording_pack(spec->arena, &recording);
        *parsed = key_of(raw.data, raw.size);
    }
    arena_free(&scratch);
    return ok;
}

/* Only the planner parses the file, and only if its content is new. */
static bool load(struct spec *spec, const cJSON *node, const char *path,
                 struct recording *recording, struct error *err)
{
    struct arena *arena = spec->arena;
    const char *pin = arena_printf(arena, "recording %s", path);
    struct hasher hasher = hasher_start(arena, "recording 1");
    struct bytes packed;
    struct key content, parsed;

    if (inputs_recall(spec->inputs, pin, &packed) &&
        recording_unpack(arena, packed, recording))
        return true;
    if (!inputs_hash(spec->inputs, path, &content, err))
        return error_at_node(err, &spec->doc, node, "%s", err->text);
    hash_text(&hasher, "version", CTUNER_VERSION);
    hash_text(&hasher, "name", path); /* the warnings hold it */
    hash_key(&hasher, "content", content);
    if (!memo_get(spec->inputs, hasher_key(&hasher), &packed) ||
        !recording_unpack(arena, packed, recording)) {
        if (!parse_and_pack(spec, path, &packed, &parsed, err))
            return false;
        if (!recording_unpack(arena, packed, recording))
            return error_input(err, "%s: a value cannot be a parameter's",
                               path);
        if (key_equal(parsed, content)) /* else it was edited meanwhile */
            memo_put(spec->inputs, hasher_key(&hasher), packed);
    }
    inputs_pin(spec->inputs, pin, packed);
    return true;
}

/* The spec's own `parameters` narrow the rows, and its `configs` replace them.
 */
static bool define_space(struct spec *spec, struct stage *stage,
                         const struct recording *recording, const cJSON *node,
                         struct error *err)
{
    struct space_def *def = &stage->space;
    struct strings own = {def->parameter_names, def->nparameters};

    for (size_t i = 0; i < own.count; i++)
        if (recording_column(recording, own.items[i]) < 0)
            return error_at_node(err, &spec->doc, node,
                                 "the recording has no parameter '%s'",
                                 own.items[i]);
    for (size_t i = 0; i < recording->ncolumns; i++) {
        const char *name = recording->columns[i].name;

        if (strings_contain(&own, name))
            continue;
        if (def->is_list)
            return error_at_node(
                err, &spec->doc, node,
                "'configs' lacks the recording's parameter '%s'", name);
        if (names_find(stage->names, name) > SLOT_TIME_MS)
            return error_at_node(err, &spec->doc, node,
                                 "the recording's parameter '%s' already names "
                                 "another value",
                                 name);
    }
    if (!def->is_list)
        recording_define(spec->arena, recording, stage->names, def);
    return true;
}

static bool configure(struct spec *spec, struct stage *stage, struct code *code,
                      const cJSON *object, struct error *err)
{
    struct recording *recording = NEW(spec->arena, struct recording, 1);
    const char *path = NULL;

    if (!document_string(&spec->doc, object, "recording", &path, err))
        return false;
    if (!path)
        return error_at_node(err, &spec->doc, object,
                             "'recording' is missing: the file to replay");
    if (!load(spec, json_get(object, "recording"), path, recording, err))
        return false;
    code->options = recording;
    strings_add_all(spec->arena, &spec->warnings, &recording->warnings);
    return define_space(spec, stage, recording, json_get(object, "recording"),
                        err);
}

/* Only to keep other kernels' recordings in logs of their own. */
static bool identify_runs(const struct subject *subject, struct hasher *hasher,
                          struct error *err)
{
    const struct space_def *def = &subject->stage->space;
    struct bindings names = {
        def->nparameters, def->parameter_names,
        NEW(subject->arena, struct value, def->nparameters)};

    (void)err;
    hash_key(hasher, "parameters", bindings_key(&names));
    return true;
}

/* The outcome enters the key, so an edited row is looked up again; and so does
 * the configuration, so rows of equal times are no twins. */
static bool describe_run(const struct subject *subject, struct hasher *hasher,
                         struct text *script, struct error *err)
{
    const struct space_def *def = &subject->stage->space;
    struct bindings config = {def->nparameters, def->parameter_names,
                              subject->config};
    const struct recorded *row =
        recording_find(subject->code->options, &config);
    enum status status = row ? row->status : STATUS_RUN_FAILED;

    (void)err;
    hash_key(hasher, "config", bindings_key(&config));
    hash_text(hasher, "status", row ? status_name(status) : NULL);
    if (status == STATUS_OK)
        hash_double(hasher, "time_ms", row->time_ms);
    if (!script)
        return true;
    text_printf(script, "%s ", status_name(status));
    if (status == STATUS_OK)
        text_double(script, row->time_ms);
    else
        text_add(script, row ? "it failed when it was recorded"
                             : "it is not in the recording");
    return true;
}

static const char *const keys[] = {"recording", NULL};

const struct backend backend_replay = {
    .name = "replay",
    .keys = keys,
    .driver = &replay_driver,
    .makes_space = true,
    .configure = configure,
    .identify_runs = identify_runs,
    .describe_run = describe_run,
};
