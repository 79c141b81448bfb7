#include "backends/common/prelude.h"

#include <string.h>

static size_t splice_size(const char *at)
{
    return starts_with(at, "\\\n") ? 2 : starts_with(at, "\\\r\n") ? 3 : 0;
}

/* `at` itself if none starts there. */
static const char *past_comment(const char *at)
{
    const char *end;

    if (at[0] == '/' && at[1] == '*')
        return (end = strstr(at + 2, "*/")) ? end + 2 : at + strlen(at);
    if (at[0] == '/' && at[1] == '/')
        while (*at && *at != '\n')
            at += splice_size(at) ? splice_size(at) : 1;
    return at;
}

/* A quote that its line does not close is a character like any other. */
static const char *past_literal(const char *at)
{
    const char *end = at + 1;

    while (*end && *end != '\n' && *end != *at)
        end += *end == '\\' && end[1] ? 2 : 1;
    return *end == *at ? end + 1 : at + 1;
}

/* A number counts as a name, with its digit separators. */
static const char *past_token(const char *at)
{
    const char *end = at;

    if (*at == '/' && past_comment(at) != at)
        return past_comment(at);
    if (*at == '"' || *at == '\'')
        return past_literal(at);
    if (*at == '\\' && splice_size(at))
        return at + splice_size(at);
    while (is_identifier_char(*end) || (is_digit(*at) && *end == '\''))
        end++;
    return end > at ? end : at + 1;
}

static bool is_macro(const char *at, const char *end,
                     const struct strings *macros)
{
    for (size_t i = 0; i < macros->count; i++) {
        const char *name = macros->items[i];

        if (*name == *at && starts_with(at, name) &&
            (at + strlen(name) == end || at[strlen(name)] == '_'))
            return true;
    }
    return false;
}

bool text_mentions(struct bytes text, const struct strings *macros)
{
    for (const char *at = text.data, *end; at < text.data + text.size;
         at = end) {
        end = past_token(at);
        if (is_identifier_char(*at) && is_macro(at, end, macros))
            return true;
    }
    return false;
}

bool text_is_intricate(struct bytes text)
{
    for (const char *at = text.data, *end; at < text.data + text.size;
         at = end) {
        end = past_token(at);
        if (starts_with(at, "##") || starts_with(at, "_Pragma") ||
            (starts_with(at, "pragma") &&
             !starts_with(end + strspn(end, " \t"), "once")))
            return true;
    }
    return false;
}

static const char *past_blanks(const char *at)
{
    for (const char *before = NULL; at != before;) {
        before = at;
        at = past_comment(at + strspn(at, " \t\r\n"));
    }
    return at;
}

static const char *line_end(const char *at)
{
    while (*at && *at != '\n')
        at = past_token(at);
    return at;
}

static bool includes_by_angles(const char *word)
{
    const char *name = word + strlen("include");

    return starts_with(word, "include") && name[strspn(name, " \t")] == '<';
}

/* A pragma may not outlive the header that it is in, and a quoted name is
 * sought beside the source. */
static bool may_move(const char *word)
{
    static const char *const words[] = {"if",     "el",    "endif",
                                        "define", "undef", "error"};

    for (size_t i = 0; i < COUNT(words); i++)
        if (starts_with(word, words[i]))
            return true;
    return includes_by_angles(word);
}

size_t prelude_size(const char *text, const struct strings *macros)
{
    bool has_include = false;
    size_t size = 0;
    int depth = 0;

    for (const char *at = past_blanks(text); *at == '#';) {
        const char *word = at + 1 + strspn(at + 1, " \t"), *end = line_end(at);

        if (!may_move(word) ||
            text_mentions((struct bytes){at, end - at}, macros))
            break;
        depth += starts_with(word, "if") - starts_with(word, "endif");
        has_include |= includes_by_angles(word);
        if (has_include && depth == 0) {
            size = end - text;
            has_include = false;
        }
        at = past_blanks(end);
    }
    return size;
}
