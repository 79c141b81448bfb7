/* A stage's space as JSON, in the spec's own keys, for the commands that have
 * only results.json. */
#include "core/spec/reader.h"

enum {
    MAX_VALUES_WRITTEN = 4096,
    /* A recording is not copied into the results. */
    MAX_MADE_CONFIGS_WRITTEN = 4096,
};

const char *const pass_names[] = {"define", "constexpr", "none", NULL};

static void write_parameters(const struct reader *r, struct json_writer *json,
                             const struct space_def *def)
{
    json_object(json, "parameters");
    for (size_t i = 0; i < def->nparameters; i++) {
        const struct parameter *parameter = &def->parameters[i];
        const char *text =
            parameter->values ? expr_text(parameter->values) : NULL;
        struct value list;

        if (fixed_values(r, parameter->values, &list) && list.count &&
            list.count <= MAX_VALUES_WRITTEN)
            value_to_json(json, parameter->name, list);
        else
            json_string(json, parameter->name, text);
    }
    json_end_object(json);
}

static void write_configs(struct json_writer *json, const struct space_def *def)
{
    json_array(json, "configs");
    for (size_t i = 0; i < def->nconfigs; i++)
        bindings_to_json(
            json, NULL,
            &(struct bindings){def->nparameters, def->parameter_names,
                               def->configs + i * def->nparameters});
    json_end_array(json);
}

static void write_macros(struct json_writer *json, const struct stage *stage)
{
    const struct space_def *def = &stage->space;

    json_object(json, "pass");
    for (size_t i = 0; i < def->nparameters; i++)
        if (def->parameters[i].pass != PASS_DEFINE)
            json_string(json, def->parameters[i].name,
                        pass_names[def->parameters[i].pass]);
    json_end_object(json);
    json_object(json, "defines");
    for (size_t i = 0; i < stage->code.ndefines; i++)
        json_string(json, stage->code.defines[i].name,
                    expr_text(stage->code.defines[i].value));
    json_end_object(json);
}

const char *write_definition(const struct reader *r, const cJSON *object,
                             const struct stage *stage)
{
    const struct space_def *def = &stage->space;
    const cJSON *derived = json_get(object, "derived");
    struct text out = {.arena = r->arena};
    struct json_writer json = {.out = &out};

    json_object(&json, NULL);
    write_parameters(r, &json, def);
    if (derived)
        json_node(&json, "derived", derived);
    json_array(&json, "constraints");
    for (size_t i = 0; i < def->nconstraints; i++)
        json_string(&json, NULL, expr_text(def->constraints[i].expr));
    json_end_array(&json);
    if (def->is_list && def->nconfigs &&
        (!stage->code.backend->makes_space ||
         def->nconfigs <= MAX_MADE_CONFIGS_WRITTEN))
        write_configs(&json, def);
    write_macros(&json, stage);
    json_end_object(&json);
    return text_string(&out);
}

bool space_def_read(struct arena *arena, const struct document *doc,
                    const cJSON *object, struct names *names,
                    struct space_def *def, struct error *err)
{
    struct reader r = {arena, doc, names, NULL, err};

    *def = (struct space_def){0};
    return expect_object(&r, object, SPEC_MAX_NAMES) &&
           read_parameters(&r, object, NULL, def) &&
           read_space_rules(&r, object, NULL, def);
}
