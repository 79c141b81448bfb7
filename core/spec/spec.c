/* Reads the stages in order, and each stage's parts in the order in which they
 * define names: problems, parameters, derived values, then all that uses them.
 */
#include "core/spec/reader.h"

#include <string.h>

enum {
    MAX_TOP = 4096
};

/* One stage on its way in. */
struct draft {
    struct reader r;
    const struct backend *const *backends;
    struct stage *stage;
    const cJSON *object; /* with all that it inherits */
    const cJSON *named;  /* the chosen space, or NULL */
    const char *problems_path;
};

const char *spec_folder(struct arena *arena, const struct options *options)
{
    const char *folder, *real;

    if (options->spec_text)
        return options->working_folder;
    folder = path_folder(
        arena, path_join(arena, options->working_folder, options->spec_path));
    real = path_real(arena, folder);
    return real ? real : folder;
}

static bool read_document(struct spec *spec, struct error *err)
{
    const struct options *options = spec->options;
    const char *path = options->spec_path;
    struct bytes raw = {0};

    if (options->spec_text) {
        raw = bytes_of(options->spec_text);
    } else if (!inputs_read(spec->inputs, path_name(path), SPEC_MAX_BYTES, &raw,
                            err)) {
        if (file_exists(path_join(spec->arena, options->working_folder, path)))
            return false;
        error_format(err, EXIT_BAD_INPUT, 0, "%s: no such file", path);
        error_note(err, "`ctuner init KERNEL.c` writes a spec for a kernel");
        return false;
    }
    if (!document_parse(spec->arena, path, raw, &spec->doc, err)) {
        if (!strcasestr(path_name(path), ".json") && !options->spec_text)
            error_note(err, "a spec is JSON; `ctuner init KERNEL.c` writes one "
                            "for a kernel");
        return false;
    }
    return cJSON_IsObject(spec->doc.root) ||
           error_at_node(err, &spec->doc, spec->doc.root,
                         "a spec is an object, not %s",
                         document_kind(spec->doc.root));
}

static bool has_space(const struct draft *draft)
{
    return draft->named || json_get(draft->object, "parameters") ||
           json_get(draft->object, "configs");
}

static bool read_expressions(const struct draft *draft)
{
    const struct reader *r = &draft->r;
    struct stage *stage = draft->stage;

    return read_space_rules(r, draft->object, draft->named, &stage->space) &&
           read_expr(r, json_get(draft->object, "flops"), &stage->flops) &&
           read_expr(r, json_get(draft->object, "objective"),
                     &stage->objective);
}

/* A space can be counted before its kernel is written. */
static bool is_only_a_space(const struct draft *draft)
{
    const struct backend *backend = draft->stage->code.backend;

    return draft->r.spec->options->count && backend->takes & TAKES_ARGUMENTS &&
           (!json_get(draft->object, "source") ||
            (!json_get(draft->object, "kernel") &&
             !json_get(draft->object, "launches")));
}

static bool read_kernel(struct draft *draft)
{
    const struct reader *r = &draft->r;
    struct stage *stage = draft->stage;
    const struct backend *backend = stage->code.backend;
    bool has_arguments = backend->takes & TAKES_ARGUMENTS;

    if (has_arguments && !read_arguments(r, draft->object, stage))
        return false;
    if (is_only_a_space(draft))
        return true;
    if (!read_code(r, draft->object, stage, &stage->code) ||
        (has_arguments &&
         !read_reference(r, draft->object, draft->backends, stage)))
        return false;
    if (backend->configure && !backend->configure(r->spec, stage, &stage->code,
                                                  draft->object, r->err))
        return false;
    draft->r.names = stage->names;
    return true;
}

/* If the back end makes the space, what uses its names has to wait for it. */
static bool read_stage(struct draft *draft)
{
    const struct reader *r = &draft->r;
    struct stage *stage = draft->stage;
    const cJSON *object = draft->object;

    draft->r.names = stage->names = names_new(r->arena);
    PUSH(r->arena, r->spec->stages, r->spec->nstages) = stage;
    if (!read_settings(r, object, stage) ||
        !read_problems(r, object, draft->problems_path, stage) ||
        !choose_space(r, object, &draft->named))
        return false;
    if (!has_space(draft) && !stage->code.backend->makes_space)
        return fail_node(r, object, "'parameters' is missing: what to tune");
    if (has_space(draft)
            ? !read_parameters(r, object, draft->named, &stage->space) ||
                  !read_expressions(draft) || !read_kernel(draft)
            : !read_kernel(draft) || !read_derived(r, object) ||
                  !read_expressions(draft))
        return false;
    if (!read_baseline(r, json_get(object, "baseline"), stage) ||
        !apply_sets(r, &stage->space))
        return false;
    if (!stage->top &&
        (!apply_wheres(r, &stage->space) || !finish_search(r, object, stage)))
        return false;
    stage->definition = write_definition(r, object, stage);
    return true;
}

static bool name_stage(const struct reader *r, const cJSON *node,
                       struct stage *stage)
{
    const struct spec *spec = r->spec;

    stage->name = arena_printf(r->arena, "stage%zu", spec->nstages + 1);
    if (!document_string(r->doc, node, "name", &stage->name, r->err))
        return false;
    for (size_t i = 0; i < spec->nstages; i++)
        if (strcmp(spec->stages[i]->name, stage->name) == 0)
            return fail_node(r, node, "two stages are named '%s'", stage->name);
    return true;
}

static bool read_later_stage(const struct draft *first, const cJSON *node)
{
    struct draft draft = {first->r, first->backends,
                          .stage = NEW(first->r.arena, struct stage, 1)};
    const struct reader *r = &draft.r;
    const struct backend *backend;
    int top = 0;

    if (!expect_object(r, node, SPEC_MAX_NAMES) ||
        !read_backend(r, node, draft.backends, r->spec->backend, &backend) ||
        !check_keys(r, node, LEVEL_STAGE, backend) ||
        !name_stage(r, node, draft.stage) ||
        !read_count(r, json_get(node, "top"), 1, MAX_TOP, &top))
        return false;
    if (!top)
        return fail_node(r, node,
                         "'top' is missing: how many candidates go on "
                         "to this stage");
    draft.stage->top = (size_t)top;
    draft.stage->code.backend = backend;
    draft.stage->search.finalists = first->stage->search.finalists;
    draft.object = inherit_keys(r->arena, node, LEVEL_STAGE, backend,
                                first->object, backend == r->spec->backend);
    if (!json_get(node, "problems"))
        draft.problems_path = first->problems_path;
    return read_stage(&draft);
}

/* Also completes the stages that a back end added. */
static void finish_stages(struct reader r)
{
    const struct spec *spec = r.spec;

    for (size_t i = 0; i < spec->nstages; i++) {
        struct stage *stage = spec->stages[i];

        default_settings(stage);
        if (!stage->code.backend)
            stage->code.backend = spec->backend;
        stage->search.on_gpu = stage->code.backend->takes & TAKES_GRID;
        if (stage->code.backend == spec->backend && !stage->devices_are_final) {
            if (spec->options->devices.count)
                stage->devices = spec->options->devices;
            else if (!stage->devices.count)
                stage->devices = spec->stages[0]->devices;
        }
        if (!stage->names)
            stage->names = names_new(r.arena);
        r.names = stage->names;
        if (!stage->definition)
            stage->definition = write_definition(&r, NULL, stage);
    }
}

/* Not the folder's name, which differs between checkouts. */
static const char *default_name(const struct spec *spec)
{
    const char *kernel = json_get_string(spec->doc.root, "kernel", "");

    return is_identifier(kernel) ? kernel : "tuning";
}

bool spec_load(struct arena *arena, const struct options *options,
               const struct backend *const *backends, struct inputs *inputs,
               struct spec *spec, struct error *err)
{
    struct draft first = {{arena, &spec->doc, NULL, spec, err},
                          backends,
                          .stage = NEW(arena, struct stage, 1),
                          .problems_path = options->problems};
    const struct reader *r = &first.r;
    const cJSON *stages, *node;

    *spec = (struct spec){.arena = arena, .options = options, .inputs = inputs};
    if (!read_document(spec, err))
        return false;
    first.object = spec->doc.root;
    stages = json_get(first.object, "stages");
    spec->name = default_name(spec);
    if (!read_backend(r, first.object, backends, NULL, &spec->backend) ||
        !check_keys(r, first.object, LEVEL_SPEC, spec->backend) ||
        !document_string(r->doc, first.object, "name", &spec->name, err) ||
        !expect_list(r, stages, SPEC_MAX_STAGES - 1))
        return false;
    first.stage->name = spec->name;
    first.stage->code.backend = spec->backend;
    if (!read_stage(&first))
        return false;
    cJSON_ArrayForEach (node, stages)
        if (!read_later_stage(&first, node))
            return false;
    finish_stages(*r);
    return true;
}
