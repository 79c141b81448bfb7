#include "report/export/c_text.h"

#include <ctype.h>
#include <string.h>

/* With the macros that compilers define. */
static const char reserved[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch"
    " char class compl concept const consteval constexpr constinit continue"
    " decltype default delete do double else enum explicit export extern false"
    " float for friend goto if inline int linux long mutable namespace new"
    " noexcept not not_eq NULL nullptr operator or or_eq private protected"
    " public register requires restrict return short signed sizeof static"
    " struct switch template this throw true try typedef typeid typename typeof"
    " union unix unsigned using virtual void volatile while xor xor_eq ";

void c_string(struct text *out, const char *string)
{
    text_char(out, '"');
    for (const unsigned char *c = (const unsigned char *)string; *c; c++) {
        if (strchr("\"\\?", *c)) /* two question marks start a trigraph */
            text_printf(out, "\\%c", *c);
        else if (*c < ' ' || *c > '~')
            text_printf(out, "\\%03o", *c);
        else
            text_char(out, (char)*c);
    }
    text_char(out, '"');
}

void c_comment(struct text *out, const char *string)
{
    struct text safe = {.arena = out->arena};

    text_printable(&safe, string, false);
    for (const char *c = text_string(&safe); *c; c++) {
        text_char(out, *c);
        if (starts_with(c, "*/") || starts_with(c, "/*") ||
            starts_with(c, "??"))
            text_char(out, ' ');
    }
}

void c_value(struct text *out, struct value value)
{
    struct text text = {.arena = out->arena};

    if (value.kind == VALUE_INT && value.integer == INT64_MIN) {
        text_add(out, "(-9223372036854775807 - 1)");
    } else if (value_is_number(value)) {
        value_print(out, value);
    } else {
        value_print(&text, value);
        c_string(out, text_string(&text));
    }
}

const char *c_identifier(struct arena *arena, const char *name,
                         struct strings *taken)
{
    bool starts_well = *name && !isdigit((unsigned char)*name);
    char *word = arena_printf(arena, "%s%s", starts_well ? "" : "x", name);

    for (char *c = word; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '_';
    while (strstr(reserved, arena_printf(arena, " %s ", word)) ||
           (taken && strings_contain(taken, word)))
        word = arena_printf(arena, "%s_", word);
    if (taken)
        strings_add(arena, taken, word);
    return word;
}

const char *c_upper(struct arena *arena, const char *name)
{
    char *upper = arena_strdup(arena, name);

    for (char *c = upper; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return upper;
}
