/* Takes ctuner-gen's command line, and prints the loaded spec as JSON. */
#include "backends/backends.h"

#include <stdio.h>

static void dump_expr(struct json_writer *json, const char *name,
                      const struct expr *expr)
{
    json_string(json, name, expr ? expr_text(expr) : NULL);
}

static void dump_templates(struct json_writer *json, const char *name,
                           const struct templates *list)
{
    json_array(json, name);
    for (size_t i = 0; i < list->count; i++)
        json_string(json, NULL, template_text(list->items[i]));
    json_end_array(json);
}

static void dump_launch(struct json_writer *json, const struct stage *stage,
                        const struct launch_spec *launch)
{
    json_object(json, NULL);
    json_string(json, "kernel", template_text(launch->kernel));
    dump_expr(json, "block", launch->block[0]);
    dump_expr(json, "grid", launch->grid[0]);
    json_array(json, "arguments");
    for (size_t i = 0; i < launch->narguments; i++)
        json_string(json, NULL, stage->arguments[launch->arguments[i]].name);
    json_end_array(json);
    json_end_object(json);
}

static void dump_code(struct json_writer *json, const char *name,
                      const struct stage *stage, const struct code *code)
{
    json_object(json, name);
    json_string(json, "backend", code->backend->name);
    dump_templates(json, "source", &code->sources);
    dump_templates(json, "flags", &code->flags);
    json_object(json, "defines");
    for (size_t i = 0; i < code->ndefines; i++)
        dump_expr(json, code->defines[i].name, code->defines[i].value);
    json_end_object(json);
    json_array(json, "launches");
    for (size_t i = 0; i < code->nlaunches; i++)
        dump_launch(json, stage, &code->launches[i]);
    json_end_array(json);
    json_end_object(json);
}

static void dump_search(struct json_writer *json,
                        const struct search_settings *search)
{
    json_object(json, "search");
    json_string(json, "strategy", strategy_name(search->strategy));
    json_int(json, "budget", (int64_t)search->budget);
    json_number(json, "share", search->budget_share);
    json_number(json, "time_limit", search->time_limit_s);
    json_int(json, "finalists", (int64_t)search->finalists);
    json_int(json, "first", (int64_t)search->nfirst);
    json_end_object(json);
}

static void dump_stage(struct json_writer *json, const struct stage *stage)
{
    const struct space_def *def = &stage->space;

    json_object(json, NULL);
    json_string(json, "name", stage->name);
    json_int(json, "top", (int64_t)stage->top);
    json_array(json, "problems");
    for (size_t i = 0; i < stage->nproblems; i++)
        bindings_to_json(json, NULL, &stage->problems[i]);
    json_end_array(json);
    json_raw(json, "space", stage->definition);
    if (stage->baseline)
        bindings_to_json(json, "baseline",
                         &(struct bindings){def->nparameters,
                                            def->parameter_names,
                                            stage->baseline});
    dump_code(json, "code", stage, &stage->code);
    if (stage->reference.kind == REFERENCE_CODE)
        dump_code(json, "reference", stage, &stage->reference.code);
    dump_search(json, &stage->search);
    json_number(json, "compile_timeout", stage->compile_timeout_s);
    json_number(json, "run_timeout", stage->run_timeout_s);
    json_strings(json, "devices", &stage->devices);
    json_end_object(json);
}

static bool dump(struct arena *arena, const char *const *argv,
                 struct error *err)
{
    struct text out = {.arena = arena};
    struct json_writer json = {.out = &out, .pretty_depth = 3};
    struct options options;
    struct spec spec;

    if (!options_parse(arena, argv, path_real(arena, "."), backends, &options,
                       err) ||
        !spec_load(arena, &options, backends,
                   inputs_new(arena, spec_folder(arena, &options), NULL), &spec,
                   err))
        return false;
    json_object(&json, NULL);
    json_strings(&json, "shared_caches", &options.shared_caches);
    json_array(&json, "stages");
    for (size_t i = 0; i < spec.nstages; i++)
        dump_stage(&json, spec.stages[i]);
    json_end_array(&json);
    json_end_object(&json);
    return puts(text_string(&out)) >= 0;
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct error err = {0};
    bool done = argc > 0 && dump(&arena, (const char *const *)argv + 1, &err);

    arena_free(&arena);
    return done ? 0 : error_report("spec_dump", &err);
}
