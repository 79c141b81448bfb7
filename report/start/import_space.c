/* Problem, parameters, conditions and defaults. */
#include "report/start/import.h"

#include <string.h>

/* In a size, Kernel Tuner lets a parameter stand for the list of its values. */
static bool stands_for_list(const struct text *before, const char *after)
{
    const char *text = text_string(before);

    return *after == '[' || (*after == ')' && (ends_with(text, "max(") ||
                                               ends_with(text, "min(") ||
                                               ends_with(text, "len(")));
}

const char *t1_expression(const struct import *t1, const cJSON *node)
{
    struct text out = {.arena = t1->arena};
    const char *at =
        cJSON_IsString(node) || cJSON_IsNumber(node) ? node->valuestring : "";

    while (*at) {
        const char *end = at + 1, *word;

        while (is_identifier_char(*at) && is_identifier_char(*end))
            end++;
        word = arena_copy(t1->arena, at, (size_t)(end - at));
        if (word_is(word, "ProblemSize") && end[0] == '[' && end[1] >= '0' &&
            end[1] <= '2' && end[2] == ']') {
            text_printf(&out, "problem_size_%c", "xyz"[end[1] - '0']);
            end += 3;
        } else if (strings_contain(&t1->parameters, word) &&
                   stands_for_list(&out, end)) {
            text_printf(&out, "values(%s)", word);
        } else {
            text_add(&out, word);
        }
        at = end;
    }
    return text_string(&out);
}

static const struct expr *parse(const struct import *t1, const char *text,
                                struct error *err)
{
    struct source *source = NEW(t1->arena, struct source, 1);

    *source = (struct source){"T1", text, strlen(text)};
    return expr_parse(t1->arena, t1->names, text,
                      (struct origin){.source = source}, err);
}

/* An error's first line, without its place. */
static const char *cause_of(struct arena *arena, const struct error *err)
{
    const char *cause = strstr(err->text, "error: ");

    cause = cause ? cause + strlen("error: ") : err->text;
    return arena_copy(arena, cause, strcspn(cause, "\n"));
}

/* NULL if `text` is an expression that the spec can use, else why not. */
static const char *t1_objection(const struct import *t1, const char *text)
{
    struct error err;

    return parse(t1, text, &err) ? NULL : cause_of(t1->arena, &err);
}

const char *t1_checked(const struct import *t1, const cJSON *node,
                       const char *what)
{
    const char *text = t1_expression(t1, node),
               *objection = t1_objection(t1, text);

    if (!objection)
        return text;
    draft_todo(t1->draft, "%s, \"%s\", is replaced by 1 (%s).", what, text,
               objection);
    return "1";
}

/* Sizes that are numbers make the problem; those that are expressions, and the
 * constants that the file's expressions use, are derived values. */
static void write_sizes(struct import *t1, bool derived, struct text *out)
{
    const cJSON *sizes = json_get(t1->kernel, "ProblemSize");
    const cJSON *size = cJSON_IsArray(sizes) ? sizes->child : sizes;

    for (size_t axis = 0; size && axis < 3;
         axis++, size = size == sizes ? NULL : size->next) {
        const char *name =
            arena_printf(t1->arena, "problem_size_%c", "xyz"[axis]);

        if (cJSON_IsNumber(size) == derived)
            continue;
        text_printf(
            out, "%s\"%s\": %s", out->size ? ", " : "", name,
            derived
                ? draft_quote(t1->draft, t1_checked(t1, size, "a problem size"))
                : size->valuestring);
        names_add(t1->names, name);
    }
}

void import_problem(struct import *t1)
{
    struct text problem = {.arena = t1->arena};

    write_sizes(t1, false, &problem);
    if (problem.size)
        draft_member(t1->draft, "\"problems\": [{%s}]", text_string(&problem));
}

static size_t count_words(const char *text, const char *word)
{
    size_t count = 0, size = strlen(word);

    for (const char *at = text; (at = strstr(at + 1, word));)
        count += !is_identifier_char(at[-1]) && !is_identifier_char(at[size]);
    return count;
}

static void write_derived(struct import *t1)
{
    const cJSON *constants = json_get(t1->doc.root, "BenchmarkConfig"),
                *constant;
    struct text derived = {.arena = t1->arena};

    write_sizes(t1, true, &derived);
    cJSON_ArrayForEach (constant, constants) {
        const char *name = constant->string;

        if (!name || !is_identifier(name) || !cJSON_IsNumber(constant) ||
            names_find(t1->names, name) >= 0)
            continue;
        if (count_words(t1->doc.source.text, name) < 2)
            continue;
        names_add(t1->names, name);
        text_printf(&derived, "%s\"%s\": %s", derived.size ? ", " : "", name,
                    constant->valuestring);
    }
    if (derived.size)
        draft_member(t1->draft, "\"derived\": {%s}", text_string(&derived));
}

static const char *as_json(struct arena *arena, struct value value)
{
    struct text out = {.arena = arena};
    /* Inside a pretty document, a list keeps to one line but gets spaces. */
    struct json_writer json = {.out = &out, .pretty_depth = 1, .depth = 2};

    value_to_json(&json, NULL, value);
    return text_string(&out);
}

/* Gives the list too, if it is the same for every problem. */
static bool write_parameter(const struct import *t1, const cJSON *parameter,
                            struct value *list)
{
    const char *name = json_get_string(parameter, "Name", ""), *text;
    const cJSON *values = json_get(parameter, "Values");
    struct env env = env_new(t1->arena, t1->names);
    const struct expr *expr;
    struct error err;

    if (!values)
        return fail_t1(t1, parameter, "the parameter '%s' lacks 'Values'",
                       name);
    if (!cJSON_IsString(values)) {
        if (!value_from_json(t1->arena, values, list))
            return fail_t1(t1, values, "'Values' must be a list");
        draft_member(t1->draft, "\"%s\": %s", name, as_json(t1->arena, *list));
        return true;
    }
    text = t1_expression(t1, values);
    expr = parse(t1, text, &err);
    if (!expr)
        return fail_t1(t1, values, "the values of '%s': %s", name,
                       cause_of(t1->arena, &err));
    if (!expr_eval(expr, &env, list, &err))
        *list = (struct value){0};
    draft_member(t1->draft, "\"%s\": %s", name,
                 list->kind == VALUE_NONE || strstr(text, "range(") ||
                         strstr(text, " for ")
                     ? draft_quote(t1->draft, text)
                     : as_json(t1->arena, *list));
    return true;
}

static bool is_among(struct value value, struct value list)
{
    if (list.kind != VALUE_LIST && list.kind != VALUE_TUPLE)
        return list.kind == VALUE_NONE || value_compare(value, list) == 0;
    for (uint32_t i = 0; i < list.count; i++)
        if (value_compare(value, list.items[i]) == 0)
            return true;
    return false;
}

/* The baseline that the defaults make, and all that is wrong with it. */
struct defaults {
    struct env env;
    struct text members;
    size_t count;
    struct strings faults;
};

static void add_default(const struct import *t1, const cJSON *parameter,
                        struct value list, struct defaults *defaults)
{
    const char *name = json_get_string(parameter, "Name", "");
    const cJSON *node = json_get(parameter, "Default");
    struct value value;

    if (cJSON_IsArray(node) && cJSON_GetArraySize(node) == 1)
        node = node->child;
    if (node && !cJSON_IsArray(node) &&
        value_from_json(t1->arena, node, &value)) {
        if (value.kind == VALUE_STRING && !is_among(value, list))
            value = value_from_text(t1->arena, value.string);
    } else if (list.kind == VALUE_LIST && list.count == 1) {
        value = list.items[0];
    } else {
        return;
    }
    if (!is_among(value, list))
        strings_add(
            t1->arena, &defaults->faults,
            arena_printf(t1->arena,
                         "the default of %s, %s, is not among its values", name,
                         as_json(t1->arena, value)));
    defaults->env.slots[names_find(t1->names, name)] = value;
    text_printf(&defaults->members, "%s\"%s\": %s",
                defaults->count++ ? ", " : "", name, as_json(t1->arena, value));
}

static bool write_conditions(const struct import *t1, struct defaults *defaults)
{
    const cJSON *condition, *node;

    draft_open(t1->draft, "constraints", '[');
    cJSON_ArrayForEach (condition, json_get(t1->space, "Conditions")) {
        const struct expr *expr;
        struct error err;
        const char *text;
        bool holds;

        if (!t1_member(t1, condition, "Expression", cJSON_IsString, &node))
            return false;
        text = t1_expression(t1, node);
        expr = parse(t1, text, &err);
        if (!expr) {
            draft_todo(t1->draft,
                       "rewrite the condition \"%s\", which is left out (%s).",
                       text, cause_of(t1->arena, &err));
            continue;
        }
        draft_member(t1->draft, "%s", draft_quote(t1->draft, text));
        if (expr_truth(expr, &defaults->env, &holds, &err) && !holds)
            strings_add(t1->arena, &defaults->faults,
                        arena_printf(t1->arena,
                                     "the defaults break the condition \"%s\"",
                                     text));
    }
    draft_close(t1->draft, ']');
    return true;
}

static void write_baseline(const struct import *t1,
                           const struct defaults *defaults)
{
    const char *members = text_string(&defaults->members);

    for (size_t i = 0; i < defaults->faults.count; i++)
        draft_todo(t1->draft, "%s: fix the baseline, which is commented out.",
                   defaults->faults.items[i]);
    if (defaults->count < t1->parameters.count)
        draft_comment(
            t1->draft,
            "Without a \"baseline\", it is the first valid candidate.");
    else if (defaults->faults.count)
        text_printf(&t1->draft->text, "  // \"baseline\": {%s},\n", members);
    else
        draft_member(t1->draft, "\"baseline\": {%s}", members);
}

static bool declare_parameters(struct import *t1, const cJSON *parameters)
{
    const cJSON *parameter, *node;

    cJSON_ArrayForEach (parameter, parameters) {
        if (!t1_member(t1, parameter, "Name", cJSON_IsString, &node))
            return false;
        if (!is_identifier(node->valuestring) ||
            names_find(t1->names, node->valuestring) > SLOT_TIME_MS)
            return fail_t1(t1, node, "'%s' is taken, or cannot name a macro",
                           node->valuestring);
        names_add(t1->names, node->valuestring);
        strings_add(t1->arena, &t1->parameters, node->valuestring);
    }
    return true;
}

bool import_space(struct import *t1)
{
    struct defaults defaults = {.members = {.arena = t1->arena}};
    const cJSON *parameters, *parameter;

    if (!t1_member(t1, t1->space, "TuningParameters", cJSON_IsArray,
                   &parameters) ||
        !declare_parameters(t1, parameters))
        return false;
    write_derived(t1);
    defaults.env = env_new(t1->arena, t1->names);
    draft_open(t1->draft, "parameters", '{');
    cJSON_ArrayForEach (parameter, parameters) {
        struct value list;

        if (!write_parameter(t1, parameter, &list))
            return false;
        add_default(t1, parameter, list, &defaults);
    }
    draft_close(t1->draft, '}');
    if (!write_conditions(t1, &defaults))
        return false;
    write_baseline(t1, &defaults);
    return true;
}
