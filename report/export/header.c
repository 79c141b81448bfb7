/* One winner's macros, as tuning defined them. */
#include "report/export/c_text.h"
#include "report/export/export.h"

#include <string.h>

/* Whether `text` can follow #define and stay inside that line. */
static bool is_whole_tokens(const char *text)
{
    char quote = '\0';

    for (const char *c = text; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == 0x7f || starts_with(c, "??"))
            return false;
        if (quote && *c == '\\' && (unsigned char)c[1] >= ' ')
            c++;
        else if (quote)
            quote = *c == quote ? '\0' : quote;
        else if (*c == '"' || *c == '\'')
            quote = *c;
        else if (strchr("\\#", *c) || starts_with(c, "/*") ||
                 starts_with(c, "//"))
            return false;
    }
    return !quote;
}

static const char *tokens_of(struct arena *arena, struct value value)
{
    struct text text = {.arena = arena}, literal = {.arena = arena};

    value_print(&text, value);
    if (is_whole_tokens(text_string(&text)))
        return text_string(&text);
    c_string(&literal, text_string(&text));
    return text_string(&literal);
}

static void write_macro(struct text *out, const char *name, struct value value)
{
    text_printf(out, "#define %s %s\n", name, tokens_of(out->arena, value));
    if (value.kind == VALUE_STRING && is_identifier(value.string))
        text_printf(out, "#define %s_%s 1\n", name, value.string);
}

static enum pass pass_of(const struct rules *rules, const char *name)
{
    for (size_t i = 0; i < rules->space.nparameters; i++)
        if (!strcmp(rules->space.parameters[i].name, name))
            return rules->space.parameters[i].pass;
    return PASS_DEFINE;
}

static void write_constant(struct text *out, const char *name,
                           struct value value)
{
    const char *tokens = tokens_of(out->arena, value);

    text_printf(out, "#ifdef __cplusplus\nconstexpr auto %s = %s;\n#else\n",
                name,
                value.kind != VALUE_BOOL ? tokens
                : value.integer          ? "true"
                                         : "false");
    text_printf(out, "#define %s %s\n#endif\n", name, tokens);
}

/* One that the source never saw gets a prefix, so that it hides no name there.
 */
static void write_parameters(struct text *out, const struct tuned *tuned,
                             const char *upper)
{
    const struct bindings *config = &tuned->result->best.config;

    for (size_t i = 0; i < config->count; i++) {
        enum pass pass = pass_of(tuned->rules, config->names[i]);
        const char *name = config->names[i];

        if (!is_identifier(name))
            name = c_identifier(out->arena, name, NULL);
        if (pass == PASS_NONE)
            name = arena_printf(out->arena, "%s_%s", upper, name);
        if (pass == PASS_CONSTEXPR)
            write_constant(out, name, config->values[i]);
        else
            write_macro(out, name, config->values[i]);
    }
}

static bool write_defines(struct text *out, const struct tuned *tuned,
                          struct error *err)
{
    const struct rules *rules = tuned->rules;
    struct env env = rules_env(out->arena, rules, tuned->result);
    const cJSON *node;

    env_bind(&env, &tuned->result->problem);
    env_bind(&env, &tuned->result->best.config);
    cJSON_ArrayForEach (node, json_get(rules->doc.root, "defines")) {
        if (!cJSON_IsString(node) || !node->string ||
            !is_identifier(node->string))
            return error_at_node(err, &rules->doc, node, "this is no macro");

        struct origin origin = {&rules->doc.source,
                                document_offset(&rules->doc, node), true};
        const struct expr *expr = expr_parse(out->arena, rules->names,
                                             node->valuestring, origin, err);
        struct value value;

        if (!expr || !expr_eval(expr, &env, &value, err))
            return false;
        write_macro(out, node->string, value);
    }
    return true;
}

/* No time goes in, so that the same winner gives the same file. */
bool export_header(const struct request *request, struct text *out,
                   struct error *err)
{
    const struct tuned *tuned = &request->tuned[0];
    const struct problem_result *result = tuned->result;
    const char *upper = c_upper(request->arena, request_name(request));

    if (request->nchosen > 1)
        return export_lookup(request, out, err);
    text_add(out, "/* By ctuner export: the winner");
    text_add(out, result->problem.count ? " for " : "");
    if (result->problem.count)
        c_comment(out, bindings_describe(request->arena, &result->problem));
    text_add(out, *result->device ? " on " : "");
    c_comment(out, result->device);
    text_printf(out, ". */\n#ifndef %s_TUNED_H\n#define %s_TUNED_H\n\n", upper,
                upper);
    write_parameters(out, tuned, upper);
    if (!write_defines(out, tuned, err))
        return false;
    text_add(out, "\n#endif\n");
    return true;
}
