#include "backends/command/metric.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

static pcre2_code *compile(const char *regex, int *code, size_t *offset)
{
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);

    if (context)
        pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
    pcre2_code *pattern = pcre2_compile((PCRE2_SPTR)regex, strlen(regex),
                                        PCRE2_MULTILINE, code, offset, context);
    pcre2_compile_context_free(context);
    return pattern;
}

const char *metric_check_regex(struct arena *arena, const char *regex)
{
    PCRE2_UCHAR message[256];
    size_t offset;
    int code;
    pcre2_code *pattern = compile(regex, &code, &offset);

    if (pattern) {
        pcre2_code_free(pattern);
        return NULL;
    }
    pcre2_get_error_message(code, message, sizeof message);
    return arena_printf(arena, "%s, at character %zu", message, offset + 1);
}

/* The first group that took part, or the whole match; NULL without a match. */
static const char *match(struct arena *arena, const char *regex,
                         struct bytes text)
{
    size_t offset;
    int code;
    pcre2_code *pattern = compile(regex, &code, &offset);
    pcre2_match_data *data =
        pattern ? pcre2_match_data_create_from_pattern(pattern, NULL) : NULL;
    const char *found = NULL;
    int groups = 0;

    if (data && text.size > 0)
        groups = pcre2_match(pattern, (PCRE2_SPTR)text.data, text.size, 0, 0,
                             data, NULL);
    if (groups > 0) {
        const size_t *ends = pcre2_get_ovector_pointer(data);

        ends += groups > 1 ? 2 : 0;
        while (ends[0] == PCRE2_UNSET)
            ends += 2;
        found = arena_copy(arena, text.data + ends[0],
                           ends[1] > ends[0] ? ends[1] - ends[0] : 0);
    }
    pcre2_match_data_free(data);
    pcre2_code_free(pattern);
    return found;
}

static const cJSON *step_into(const cJSON *node, const char *name)
{
    char *end;

    if (!cJSON_IsArray(node))
        return json_get(node, name);
    long index = strtol(name, &end, 10);
    if (!isdigit((unsigned char)*name) || *end || index > INT32_MAX)
        return NULL;
    return cJSON_GetArrayItem(node, (int)index);
}

/* RFC 6901. */
static const cJSON *follow(struct arena *arena, const cJSON *node,
                           const char *pointer)
{
    while (node && *pointer == '/') {
        struct text name = {.arena = arena};

        for (pointer++; *pointer && *pointer != '/'; pointer++) {
            if (*pointer == '~' && (pointer[1] == '0' || pointer[1] == '1'))
                text_char(&name, *++pointer == '0' ? '~' : '/');
            else
                text_char(&name, *pointer);
        }
        node = step_into(node, text_string(&name));
    }
    return node;
}

/* Tries all of `text`, then each line from the last, then all that follows the
 * first line that opens an object or an array. */
static const cJSON *point_into(struct arena *arena, const char *pointer,
                               struct bytes text)
{
    const cJSON *node = follow(arena, json_parse(arena, text), pointer);
    size_t end = text.size, opening = 0;

    while (!node && end > 0) {
        const char *newline = memrchr(text.data, '\n', end);
        size_t start = newline ? (size_t)(newline - text.data) + 1 : 0;
        struct bytes line = {text.data + start, end - start};

        if (line.size > 0 && (*line.data == '{' || *line.data == '[')) {
            node = follow(arena, json_parse(arena, line), pointer);
            if (line.size <= 2 || *line.data == '{')
                opening = start;
        }
        end = newline ? start - 1 : 0;
    }
    if (node || opening == 0)
        return node;
    text = (struct bytes){text.data + opening, text.size - opening};
    return follow(arena, json_parse(arena, text), pointer);
}

/* A full stop may end the sentence that it stands in. */
static bool read_number(const char *text, double *number)
{
    char *end;

    *number = strtod(text, &end);
    return end != text && end[strspn(end, ". \t\r\n")] == '\0';
}

static const char *find_figure(struct arena *arena, const struct metric *metric,
                               struct bytes out, struct bytes err,
                               double *figure)
{
    const char *text;

    if (metric->regex) {
        text = match(arena, metric->regex, out);
        if (!text)
            text = match(arena, metric->regex, err);
        if (!text)
            return arena_printf(arena, "no output matches the metric '%s'",
                                metric->regex);
    } else {
        const cJSON *node = point_into(arena, metric->pointer, out);

        if (node && cJSON_IsNumber(node)) {
            *figure = node->valuedouble;
            return NULL;
        }
        text = cJSON_GetStringValue(node);
        if (!text)
            return arena_printf(arena,
                                "the output is no JSON with a number at the "
                                "metric '%s'",
                                metric->pointer);
    }
    if (read_number(text, figure))
        return NULL;
    return arena_printf(arena, "the metric is '%.40s', which is no number",
                        text);
}

const char *metric_read(struct arena *arena, const struct metric *metric,
                        struct bytes out, struct bytes err, double *ms)
{
    double figure = 0;
    const char *why = find_figure(arena, metric, out, err, &figure);

    if (why)
        return why;
    if (figure > 0) {
        *ms = metric->maximize ? 1000 / figure : figure * metric->unit_ms;
        if (isnormal(*ms))
            return NULL;
    }
    return arena_printf(
        arena, "the metric is %g, and must be finite and above zero", figure);
}

void metric_to_json(struct json_writer *json, const char *name,
                    const struct metric *metric)
{
    json_object(json, name);
    json_string(json, "regex", metric->regex);
    json_string(json, "pointer", metric->pointer);
    json_number(json, "unit_ms", metric->unit_ms);
    json_bool(json, "maximize", metric->maximize);
    json_end_object(json);
}

struct metric metric_from_json(const cJSON *node)
{
    return (struct metric){
        .regex = json_get_string(node, "regex", NULL),
        .pointer = json_get_string(node, "pointer", NULL),
        .unit_ms = json_get_number(node, "unit_ms", 1),
        .maximize = json_get_bool(node, "maximize"),
    };
}
