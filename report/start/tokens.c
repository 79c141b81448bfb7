#include "report/start/tokens.h"

#include "core/base/encoding.h"
#include "core/base/file.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_SOURCE_BYTES = 4 << 20,
    MAX_HEADERS = 32,
};

bool word_is(const char *word, const char *text)
{
    return strcmp(word, text) == 0;
}

bool word_in(const char *word, const char *list)
{
    size_t size = strlen(word);

    for (const char *at = list; size && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[size] == ' ')
            return true;
    return false;
}

const char **closing_bracket(const char **open)
{
    const char **at = open;
    bool angle = word_is(*open, "<");
    int depth = 0;

    for (; **at; at++) {
        depth += word_in(*at, angle ? " < " : " ( [ { ");
        depth -= word_in(*at, angle ? " > " : " ) ] } ");
        if (depth <= 0)
            break;
    }
    return at;
}

bool tokens_contain(const struct tokens *tokens, const char *word)
{
    for (size_t i = 0; i < tokens->count; i++)
        if (word_is(tokens->words[i], word))
            return true;
    return false;
}

/* Spaces, comments and joined lines, but no line end. */
static const char *skip_gap(const char *at)
{
    for (;;) {
        if (starts_with(at, "/*")) {
            const char *end = strstr(at + 2, "*/");

            at = end ? end + 2 : strchr(at, '\0');
        } else if (starts_with(at, "//")) {
            at += strcspn(at, "\n");
        } else if (*at == '\\' && (at[1] == '\n' || at[1] == '\r')) {
            at += starts_with(at + 1, "\r\n") ? 3 : 2;
        } else if (*at != '\n' && isspace((unsigned char)*at)) {
            at++;
        } else {
            return at;
        }
    }
}

static const char *word_end(const char *at)
{
    const char *end = at + 1;
    bool number = isdigit((unsigned char)*at);

    if (is_identifier_char(*at)) {
        while (is_identifier_char(*end) ||
               (number && (*end == '.' || *end == '\'')))
            end++;
    } else if (*at == '"' || *at == '\'') {
        while (*end && *end != *at && *end != '\n')
            end += *end == '\\' && end[1] ? 2 : 1;
        end += *end == *at;
    } else if ((*end == '=' && strchr("=!<>+-*/|&^%", *at)) ||
               (*end == *at && strchr(":&|+-", *at))) {
        end++;
    }
    return end;
}

static void split(struct arena *arena, const char *text, struct strings *code,
                  struct strings *directives)
{
    bool in_directive = false, line_start = true;

    for (const char *at = skip_gap(text), *end; *at; at = skip_gap(end)) {
        end = word_end(at);
        in_directive |= line_start && *at == '#';
        line_start = *at == '\n';
        if (in_directive || !line_start)
            strings_add(arena, in_directive ? directives : code,
                        arena_copy(arena, at, (size_t)(end - at)));
        in_directive &= !line_start;
    }
    if (in_directive)
        strings_add(arena, directives, "\n");
}

static struct tokens with_margins(struct arena *arena,
                                  const struct strings *list)
{
    size_t total = list->count + 2 * (size_t)TOKEN_MARGIN;
    const char **words = NEW(arena, const char *, total);

    for (size_t i = 0; i < total; i++)
        words[i] = i >= TOKEN_MARGIN && i - TOKEN_MARGIN < list->count
                       ? list->items[i - TOKEN_MARGIN]
                       : "";
    return (struct tokens){words + TOKEN_MARGIN, list->count};
}

static bool split_file(struct arena *arena, const char *path,
                       struct strings *code, struct strings *directives,
                       struct error *err)
{
    struct source source;
    struct bytes raw;

    if (!file_read(arena, path, MAX_SOURCE_BYTES, &raw, err) ||
        !encoding_decode(arena, path, raw, &source, err))
        return false;

    char *text = arena_strdup(arena, source.text);

    /* Compilers take a lone carriage return as a line's end too. */
    for (char *at = text; (at = strchr(at, '\r')); at++)
        if (at[1] != '\n')
            *at = '\n';
    split(arena, text, code, directives);
    return true;
}

/* `words` may be `headers` itself, which then grows as it is read. */
static void add_headers(struct arena *arena, const char *folder,
                        const struct strings *words, struct strings *seen,
                        struct strings *headers)
{
    for (size_t i = 1; i < words->count && seen->count < MAX_HEADERS; i++) {
        const char *name = words->items[i];
        struct error ignored; /* it may lie in a folder that a flag names */

        if (!word_is(words->items[i - 1], "include") || name[0] != '"' ||
            strlen(name) < 3 || strings_contain(seen, name))
            continue;
        strings_add(arena, seen, name);
        name = arena_copy(arena, name + 1, strlen(name) - 2);
        split_file(arena, path_join(arena, folder, name), headers, headers,
                   &ignored);
    }
}

bool tokens_read(struct arena *arena, const char *path,
                 struct source_tokens *tokens, struct error *err)
{
    struct strings code = {0}, directives = {0}, headers = {0}, seen = {0};
    const char *folder = path_folder(arena, path);

    if (!split_file(arena, path, &code, &directives, err))
        return false;
    add_headers(arena, folder, &directives, &seen, &headers);
    add_headers(arena, folder, &headers, &seen, &headers);
    *tokens = (struct source_tokens){with_margins(arena, &code),
                                     with_margins(arena, &directives),
                                     with_margins(arena, &headers)};
    return true;
}
