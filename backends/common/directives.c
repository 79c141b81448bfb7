#include "backends/common/directives.h"

#include <ctype.h>
#include <string.h>

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t' || *at == '\\' ||
           ((*at == '\n' || *at == '\r') && at[-1] == '\\') ||
           (*at == '\n' && at[-1] == '\r' && at[-2] == '\\'))
        at++;
    return at;
}

static const char *skip_word(const char *at)
{
    while (isalnum((unsigned char)*at) || *at == '_')
        at++;
    return at;
}

/* Reads "name" or <name>. */
static bool read_name(struct arena *arena, const char *at,
                      struct directive *directive)
{
    size_t length;

    if (*at != '"' && *at != '<')
        return false;
    directive->quoted = *at++ == '"';
    length = strcspn(at, directive->quoted ? "\"\n" : ">\n");
    if (!length || !at[length] || at[length] == '\n')
        return false;
    directive->name = arena_copy(arena, at, length);
    return true;
}

static void add(struct arena *arena, const char *at, struct directive directive,
                struct directives *found)
{
    if (read_name(arena, at, &directive) || skip_word(at) != at)
        PUSH(arena, found->items, found->count) = directive;
}

/* The word after the next '#' that starts a line, or NULL. */
static const char *next_directive(struct bytes text, const char *at)
{
    const char *end = text.data + text.size;

    while ((at = memchr(at, '#', end - at))) {
        const char *start = at++;

        while (start > text.data && (start[-1] == ' ' || start[-1] == '\t'))
            start--;
        /* A comment or a byte-order mark may come before it. */
        if (start == text.data || strchr("\n\r/\xbf", start[-1]))
            return skip_blanks(at);
    }
    return NULL;
}

void directives_find(struct arena *arena, struct bytes text,
                     struct directives *found)
{
    static const char test[] = "__has_include";
    const char *end = text.data + text.size;

    for (const char *at = text.data; (at = next_directive(text, at));)
        if (starts_with(at, "include") || starts_with(at, "embed"))
            add(arena, skip_blanks(skip_word(at)),
                (struct directive){.is_next = starts_with(at, "include_next")},
                found);
    for (const char *at = text.data;
         (at = memmem(at, end - at, test, sizeof test - 1));) {
        bool is_next = starts_with(at + sizeof test - 1, "_next");

        at = skip_blanks(skip_word(at));
        if (*at == '(')
            add(arena, skip_blanks(at + 1),
                (struct directive){.is_test = true, .is_next = is_next}, found);
    }
}

void directives_find_defined(struct arena *arena, struct bytes text,
                             struct directives *found)
{
    for (const char *at = text.data; (at = next_directive(text, at));) {
        struct directive directive = {.is_test = true};

        if (starts_with(at, "define") &&
            read_name(arena, skip_blanks(skip_word(skip_blanks(skip_word(at)))),
                      &directive))
            PUSH(arena, found->items, found->count) = directive;
    }
}

struct strings directives_of_rule(struct arena *arena, struct bytes rule)
{
    const char *colon = memchr(rule.data, ':', rule.size);
    struct text word = {.arena = arena};
    struct strings files = {0};

    for (const char *at = colon ? colon + 1 : "";; at++) {
        bool continues = at[0] == '\\' && at[1] == '\n';

        if ((at[0] == '\\' && at[1] && strchr(" \t#:", at[1])) ||
            (at[0] == '$' && at[1] == '$')) {
            text_char(&word, *++at);
        } else if (!continues && !strchr(" \t\n", *at)) {
            text_char(&word, *at);
        } else {
            if (word.size)
                strings_add(arena, &files, arena_strdup(arena, word.data));
            text_clear(&word);
            if (!*at || *at == '\n')
                return files;
            at += continues;
        }
    }
}
