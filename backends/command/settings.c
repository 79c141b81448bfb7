#include "backends/command/settings.h"

#include "backends/command/marks.h"

#include <stdlib.h>
#include <string.h>

const char *const command_keys[] = {
    "compile", "run",        "verify",      "metric",
    "env",     "persistent", "device_kind", NULL,
};

/* Whether the spec's text has the placeholder, where `{{` is a brace. */
static bool text_names(const char *text, enum mark mark)
{
    const char *name = marks[mark].name;

    for (; (text = strchr(text, '{')); text += text[1] == '{' ? 2 : 1)
        if (starts_with(text + 1, name) && text[1 + strlen(name)] == '}')
            return true;
    return false;
}

/* The member of `node`, or `node` itself, that has the placeholder; or NULL. */
static const cJSON *node_naming(const cJSON *node, enum mark mark)
{
    const cJSON *member;

    if (node && cJSON_IsString(node))
        return text_names(node->valuestring, mark) ? node : NULL;
    cJSON_ArrayForEach (member, node)
        if (node_naming(member, mark))
            return member;
    return NULL;
}

static bool refuse_mark(const struct spec *spec, const struct stage *stage,
                        const cJSON *object, const char *key, enum mark mark,
                        const char *why, struct error *err)
{
    const cJSON *node = node_naming(json_get(object, key), mark);

    if (!node || names_find(stage->names, marks[mark].name) >= 0)
        return true;
    return error_at_node(err, &spec->doc, node, "'%s' cannot use {%s}: %s", key,
                         marks[mark].name, why);
}

static bool check_marks(const struct spec *spec, const struct stage *stage,
                        const struct code *code, const cJSON *object,
                        struct error *err)
{
    static const char *const keys[] = {"compile", "run", "verify", "env"};
    const struct settings *settings = code->options;

    for (size_t i = 0; i < COUNT(keys); i++) {
        if (settings->compile.count == 0 &&
            !refuse_mark(spec, stage, object, keys[i], MARK_ARTIFACT,
                         "there is no 'compile' to write it", err))
            return false;
        if (code->sources.count == 0 &&
            !refuse_mark(spec, stage, object, keys[i], MARK_SOURCE,
                         "there is no 'source'", err))
            return false;
        if (strcmp(keys[i], "verify") != 0 &&
            !refuse_mark(spec, stage, object, keys[i], MARK_EXPECTED,
                         "it is for 'verify'", err))
            return false;
    }
    return refuse_mark(spec, stage, object, "compile", MARK_DEVICE,
                       "an artifact serves every device of a kind", err) &&
           refuse_mark(spec, stage, object, "compile", MARK_OUTPUT,
                       "it writes {artifact}", err);
}

/* A spec's own name hides a placeholder of ours. */
static const struct extra *free_marks(struct arena *arena,
                                      const struct stage *stage)
{
    struct extra *extras = NEW(arena, struct extra, MARK_COUNT + 1);
    size_t count = 0;

    for (int mark = 0; mark < MARK_COUNT; mark++)
        if (names_find(stage->names, marks[mark].name) < 0)
            extras[count++] = marks[mark];
    return extras;
}

static bool read_command(const struct spec *spec, const struct stage *stage,
                         const cJSON *object, const char *key,
                         struct templates *command, struct error *err)
{
    const cJSON *node = json_get(object, key);

    if (!spec_templates(spec, stage, node, free_marks(spec->arena, stage),
                        command, err))
        return false;
    if (node && command->count == 0)
        return error_at_node(err, &spec->doc, node, "'%s' is empty", key);
    if (node && cJSON_IsString(node) && strchr(node->valuestring, ' '))
        return error_at_node(err, &spec->doc, node,
                             "no shell reads '%s': write a list of arguments, "
                             "such as [\"./bench\", \"{N}\"]",
                             key);
    return true;
}

static bool read_variable(const struct spec *spec, const struct stage *stage,
                          const cJSON *node, struct variable *variable,
                          struct error *err)
{
    struct origin origin = {&spec->doc.source,
                            document_offset(&spec->doc, node), true};
    struct text text = {.arena = spec->arena};
    struct value value;

    *variable = (struct variable){.name = node->string};
    if (!*node->string || strchr(node->string, '='))
        return error_at_node(err, &spec->doc, node,
                             "'%s' is no name for a variable", node->string);
    if (cJSON_IsNull(node))
        return true;
    if (cJSON_IsArray(node) || !value_from_json(spec->arena, node, &value))
        return error_at_node(err, &spec->doc, node,
                             "a variable is a string, a number or null");
    value_print(&text, value);
    variable->value =
        template_parse(spec->arena, stage->names, text_string(&text), origin,
                       free_marks(spec->arena, stage), err);
    return variable->value != NULL;
}

static int compare_variables(const void *a, const void *b)
{
    const struct variable *left = a, *right = b;

    return strcmp(left->name, right->name);
}

static bool read_env(const struct spec *spec, const struct stage *stage,
                     const cJSON *node, struct settings *settings,
                     struct error *err)
{
    const cJSON *member;

    if (node && !cJSON_IsObject(node))
        return error_at_node(err, &spec->doc, node,
                             "'env' is an object: {\"NAME\": \"value\"}");
    cJSON_ArrayForEach (member, node) {
        struct variable variable;

        if (!read_variable(spec, stage, member, &variable, err))
            return false;
        PUSH(spec->arena, settings->env, settings->nenv) = variable;
    }
    if (settings->nenv > 1)
        qsort(settings->env, settings->nenv, sizeof *settings->env,
              compare_variables);
    return true;
}

static bool read_unit(const struct document *doc, const cJSON *node,
                      struct metric *metric, struct error *err)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = {
        {"ns", 1e-6}, {"us", 1e-3}, {"µs", 1e-3}, {"ms", 1}, {"s", 1e3}};
    const char *unit = "ms";

    if (!document_string(doc, node, "unit", &unit, err))
        return false;
    /* A rate's unit is the user's own affair. */
    if (metric->maximize)
        return true;
    for (size_t i = 0; i < COUNT(units); i++) {
        if (strcmp(unit, units[i].name) == 0) {
            metric->unit_ms = units[i].ms;
            return true;
        }
    }
    return error_at_node(err, doc, json_get(node, "unit"),
                         "unknown unit '%s': write ns, us, ms or s, or for a "
                         "rate \"maximize\": true",
                         unit);
}

static bool read_metric(const struct spec *spec, const cJSON *node,
                        struct metric *metric, struct error *err)
{
    static const char *const keys[] = {"regex", "json", "unit", "maximize",
                                       NULL};
    const struct document *doc = &spec->doc;
    const char *why;

    *metric = (struct metric){.unit_ms = 1};
    if (!node)
        return true;
    if (!document_check_keys(doc, node, keys, err) ||
        !document_string(doc, node, "regex", &metric->regex, err) ||
        !document_string(doc, node, "json", &metric->pointer, err) ||
        !document_bool(doc, node, "maximize", &metric->maximize, err))
        return false;
    if (metric->regex && metric->pointer)
        return error_at_node(err, doc, node,
                             "a metric has 'regex' or 'json', not both");
    if (metric->maximize && !metric->regex && !metric->pointer)
        return error_at_node(err, doc, node,
                             "a rate needs 'regex' or 'json' to find it");
    if (metric->pointer && *metric->pointer && *metric->pointer != '/')
        return error_at_node(err, doc, json_get(node, "json"),
                             "a JSON pointer starts with '/', as in /a/0/b");
    if (metric->regex && (why = metric_check_regex(spec->arena, metric->regex)))
        return error_at_node(err, doc, json_get(node, "regex"),
                             "bad regular expression: %s", why);
    return read_unit(doc, node, metric, err);
}

/* A device's name carries its kind to the probe and the worker: NAME#KIND. */
static bool name_kinds(const struct spec *spec, struct stage *stage,
                       const cJSON *node, struct error *err)
{
    static const char *only_cpu[] = {"cpu", NULL};
    struct strings names = stage->devices, named = {0};
    const cJSON *member;

    if (!cJSON_IsString(node) && !cJSON_IsObject(node))
        return error_at_node(err, &spec->doc, node,
                             "'device_kind' is a name, or an object with one "
                             "for each device");
    cJSON_ArrayForEach (member, node)
        if (!cJSON_IsString(member))
            return error_at_node(err, &spec->doc, member, "a kind is a string");
    if (stage->code.backend == spec->backend) {
        if (spec->options->devices.count > 0)
            names = spec->options->devices;
        else if (names.count == 0)
            names = spec->stages[0]->devices;
    }
    if (names.count == 0)
        names = (struct strings){only_cpu, 1};
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const char *kind = cJSON_IsString(node)
                               ? node->valuestring
                               : json_get_string(node, name, "");

        if (*kind && !strchr(name, '#'))
            name = arena_printf(spec->arena, "%s#%s", name, kind);
        strings_add(spec->arena, &named, name);
    }
    stage->devices = named;
    stage->devices_are_final = true;
    return true;
}

static bool check_whole(struct spec *spec, const struct stage *stage,
                        const struct code *code, const cJSON *object,
                        struct error *err)
{
    const cJSON *compile = json_get(object, "compile");
    const cJSON *compiler = json_get(object, "compiler");

    if (code->is_reference)
        return error_at_node(err, &spec->doc, object,
                             "a command cannot be a kernel's reference: save "
                             "its output, and name that in 'files'");
    if (compiler)
        return error_at_node(err, &spec->doc, compiler,
                             "this back end takes the whole command in "
                             "'compile', and no 'compiler'");
    if (!json_get(object, "run") && !stage->compile_only)
        return error_at_node(err, &spec->doc, object,
                             "'run' is missing: the command to time, such as "
                             "[\"./bench\", \"{N}\"]");
    if (compile && !node_naming(compile, MARK_ARTIFACT) &&
        !node_naming(json_get(object, "env"), MARK_ARTIFACT))
        strings_add(spec->arena, &spec->warnings,
                    "'compile' does not name {artifact}: compiles run in "
                    "parallel, and nothing else that they write is kept");
    return check_marks(spec, stage, code, object, err);
}

bool command_configure(struct spec *spec, struct stage *stage,
                       struct code *code, const cJSON *object,
                       struct error *err)
{
    struct settings *settings = NEW(spec->arena, struct settings, 1);
    const cJSON *kind = json_get(object, "device_kind");

    code->options = settings;
    settings->looked_up.arena = spec->arena;
    if (!read_command(spec, stage, object, "compile", &settings->compile,
                      err) ||
        !read_command(spec, stage, object, "run", &settings->run, err) ||
        !read_command(spec, stage, object, "verify", &settings->verify, err) ||
        !read_env(spec, stage, json_get(object, "env"), settings, err) ||
        !read_metric(spec, json_get(object, "metric"), &settings->metric,
                     err) ||
        !document_bool(&spec->doc, object, "persistent", &settings->persistent,
                       err) ||
        !check_whole(spec, stage, code, object, err))
        return false;
    stage->is_rate = settings->metric.maximize;
    stage->reference.kind =
        node_naming(json_get(object, "verify"), MARK_EXPECTED)
            ? REFERENCE_BASELINE
            : REFERENCE_NONE;
    return !kind || name_kinds(spec, stage, kind, err);
}
