#include "core/base/error.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    CONTEXT = 70,      /* bytes shown on each side of a caret */
    LONGEST_WORD = 64, /* for which we look for a slip */
};

static void set_text(struct error *err, const struct text *text)
{
    snprintf(err->text, sizeof err->text, "%s", text_string(text));
}

void error_format(struct error *err, int status, int number, const char *format,
                  ...)
{
    int saved = errno;
    struct arena arena = {0};
    struct text text = {.arena = &arena}; /* the arguments may be err->text */
    va_list args;

    va_start(args, format);
    text_vprintf(&text, format, args);
    va_end(args);
    if (number)
        text_printf(&text, ": %s",
                    saved ? strerror(saved) : "unexpected end of input");
    err->status = status;
    err->located = false;
    set_text(err, &text);
    arena_free(&arena);
    errno = saved;
}

static bool starts_character(char c)
{
    return (c & 0xc0) != 0x80;
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r' || c == '\0';
}

static void add_excerpt(struct text *text, const struct source *source,
                        size_t offset)
{
    const char *s = source->text;
    size_t start = offset, end = offset;

    while (start > 0 && !ends_line(s[start - 1]) &&
           (offset - start < CONTEXT || !starts_character(s[start])) &&
           offset - start < 2 * (size_t)CONTEXT)
        start--;
    while (end < source->size && !ends_line(s[end]) &&
           (end - offset < CONTEXT || !starts_character(s[end])) &&
           end - offset < 2 * (size_t)CONTEXT)
        end++;
    text_char(text, '\n');
    text_append(text, s + start, end - start);
    text_char(text, '\n');
    for (size_t i = start; i < offset; i++)
        if (starts_character(s[i]))
            text_char(text, s[i] == '\t' ? '\t' : ' ');
    text_char(text, '^');
}

static void add_place(struct text *text, const struct source *source,
                      size_t offset)
{
    const char *s = source->text;
    size_t line = 1, column = 1;

    for (size_t i = 0; i < offset; i++) {
        bool crlf = s[i] == '\r' && i + 1 < source->size && s[i + 1] == '\n';

        if (s[i] == '\n' || (s[i] == '\r' && !crlf)) {
            line++;
            column = 1;
        } else if (starts_character(s[i])) {
            column++;
        }
    }
    text_printf(text, "%s:%zu:%zu: error: ", source->name, line, column);
}

void error_locate(struct error *err, const struct source *source, size_t offset,
                  const char *format, ...)
{
    struct arena arena = {0};
    struct text text = {.arena = &arena};
    bool located = source && source->text;
    va_list args;

    if (located) {
        offset = offset < source->size ? offset : source->size;
        add_place(&text, source, offset);
    }
    va_start(args, format);
    text_vprintf(&text, format, args);
    va_end(args);
    if (located)
        add_excerpt(&text, source, offset);
    err->status = EXIT_BAD_INPUT;
    err->located = located;
    set_text(err, &text);
    arena_free(&arena);
}

void error_note(struct error *err, const char *format, ...)
{
    struct arena arena = {0};
    struct text text = {.arena = &arena};
    va_list args;

    text_printf(&text, "%s\n", err->text);
    va_start(args, format);
    text_vprintf(&text, format, args);
    va_end(args);
    set_text(err, &text);
    arena_free(&arena);
}

int error_report(const char *program, const struct error *err)
{
    struct arena arena = {0};
    struct text text = {.arena = &arena};

    fflush(stdout);
    if (*err->text) {
        if (!err->located)
            text_printf(&text, "%s: error: ", program);
        text_printable(&text, err->text, true);
        fprintf(stderr, "%s\n", text_string(&text));
    }
    arena_free(&arena);
    return err->status ? err->status : EXIT_JOB_FAILED;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits from `a` to `b`; a swap of neighbours is one, and case is none. */
static size_t distance(const char *a, size_t na, const char *b, size_t nb)
{
    unsigned char d[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};

    for (size_t i = 0; i <= na; i++) {
        for (size_t j = 0; j <= nb; j++) {
            size_t best = i + j;

            if (i && j) {
                best = d[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
                best = smaller(best, smaller(d[i - 1][j], d[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = smaller(best, d[i - 2][j - 2] + 1);
            d[i][j] = (unsigned char)best;
        }
    }
    return d[na][nb];
}

const char *nearest_word(const char *word, const char *const *known,
                         size_t count)
{
    size_t length = strlen(word), least = 2 + length / 3;
    const char *nearest = NULL;

    for (size_t i = 0; i < count && length <= LONGEST_WORD; i++) {
        size_t other = strlen(known[i]);
        if (other > LONGEST_WORD)
            continue;

        size_t edits = distance(word, length, known[i], other);
        if (smaller(length, other) >= 3 &&
            (starts_with(known[i], word) || starts_with(word, known[i])))
            edits = smaller(edits, 2);
        if (edits < least && edits < length + (length == 1)) {
            least = edits;
            nearest = known[i];
        }
    }
    return nearest;
}
