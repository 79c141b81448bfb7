#include "core/base/json.h"

#include <math.h>

static void new_line(struct json_writer *json)
{
    text_char(json->out, '\n');
    for (int i = 0; i < json->depth; i++)
        text_add(json->out, "  ");
}

static void add_quoted(struct text *out, const char *text)
{
    text_char(out, '"');
    while (*text) {
        const unsigned char *s = (const unsigned char *)text;
        size_t plain = 0;

        while (s[plain] >= ' ' && s[plain] < 0x7f && s[plain] != '"' &&
               s[plain] != '\\')
            plain++;
        if (!plain && *s > 0x7f)
            plain = utf8_length(text);

        if (plain)
            text_append(out, text, plain);
        else if (*s == '"' || *s == '\\')
            text_printf(out, "\\%c", *s);
        else if (*s == '\n')
            text_add(out, "\\n");
        else
            text_printf(out, "\\u%04x", *s > 0x7f ? 0xfffd : *s);
        text += plain ? plain : 1;
    }
    text_char(out, '"');
}

void json_member(struct json_writer *json, const char *name)
{
    if (json->after_value && json->depth)
        text_char(json->out, ',');
    if (json->depth && json->depth <= json->pretty_depth)
        new_line(json);
    else if (json->after_value && json->pretty_depth)
        text_char(json->out, ' ');
    if (name) {
        add_quoted(json->out, name);
        text_add(json->out, json->pretty_depth ? ": " : ":");
    }
    json->after_value = true;
}

static void open_container(struct json_writer *json, const char *name, char c)
{
    json_member(json, name);
    text_char(json->out, c);
    json->depth++;
    json->after_value = false;
}

static void close_container(struct json_writer *json, char c)
{
    if (json->depth-- <= json->pretty_depth && json->after_value)
        new_line(json);
    text_char(json->out, c);
    json->after_value = true;
}

void json_object(struct json_writer *json, const char *name)
{
    open_container(json, name, '{');
}

void json_end_object(struct json_writer *json)
{
    close_container(json, '}');
}

void json_array(struct json_writer *json, const char *name)
{
    open_container(json, name, '[');
}

void json_end_array(struct json_writer *json)
{
    close_container(json, ']');
}

void json_raw(struct json_writer *json, const char *name, const char *text)
{
    json_member(json, name);
    text_add(json->out, text);
}

void json_string(struct json_writer *json, const char *name, const char *text)
{
    json_member(json, name);
    if (text)
        add_quoted(json->out, text);
    else
        text_add(json->out, "null");
}

void json_strings(struct json_writer *json, const char *name,
                  const struct strings *list)
{
    json_array(json, name);
    for (size_t i = 0; i < list->count; i++)
        json_string(json, NULL, list->items[i]);
    json_end_array(json);
}

void json_int(struct json_writer *json, const char *name, int64_t number)
{
    json_member(json, name);
    text_int(json->out, number);
}

void json_number(struct json_writer *json, const char *name, double number)
{
    json_member(json, name);
    if (!isfinite(number))
        text_add(json->out, "null");
    else if (fabs(number) <= 0x1p53 && number == floor(number))
        text_int(json->out, (int64_t)number);
    else
        text_double(json->out, number);
}

void json_figure(struct json_writer *json, const char *name, double number)
{
    json_member(json, name);
    if (isfinite(number))
        text_printf(json->out, "%.6g", number);
    else
        text_add(json->out, "null");
}

void json_bool(struct json_writer *json, const char *name, bool truth)
{
    json_raw(json, name, truth ? "true" : "false");
}

void json_key(struct json_writer *json, const char *name, struct key key)
{
    struct key_hex hex = key_hex(key);

    json_string(json, name, hex.text);
}

/* cJSON takes 010, 1. and -.5, which other readers do not. */
static bool is_strict_number(const char *s)
{
    s += *s == '-';
    if (*s == '.' || (s[0] == '0' && s[1] >= '0' && s[1] <= '9'))
        return false;
    for (; *s; s++)
        if (*s == '.' && (s[1] < '0' || s[1] > '9'))
            return false;
    return true;
}

void json_node(struct json_writer *json, const char *name, const cJSON *node)
{
    if (cJSON_IsObject(node) || cJSON_IsArray(node)) {
        bool object = cJSON_IsObject(node);

        open_container(json, name, object ? '{' : '[');
        for (const cJSON *child = node->child; child; child = child->next)
            json_node(json, object ? child->string : NULL, child);
        close_container(json, object ? '}' : ']');
    } else if (cJSON_IsNumber(node)) {
        if (node->valuestring && is_strict_number(node->valuestring))
            json_raw(json, name, node->valuestring);
        else
            json_number(json, name, node->valuedouble);
    } else if (cJSON_IsBool(node)) {
        json_bool(json, name, cJSON_IsTrue(node));
    } else {
        json_string(json, name, cJSON_GetStringValue(node));
    }
}

void json_interval(struct json_writer *json, const char *name, double low,
                   double high)
{
    json_array(json, name);
    json_figure(json, NULL, low);
    json_figure(json, NULL, high);
    json_end_array(json);
}
