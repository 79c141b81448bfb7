/* Strings: a view, a list and a growing buffer. Numbers are printed here. */
#pragma once

#include "core/base/arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

/* Someone else's bytes. */
struct bytes {
    const char *data;
    size_t size;
};

/* Starts as {0}. A NULL follows the last item, so it serves as an argv. */
struct strings {
    const char **items;
    size_t count;
};

/* Starts as {.arena = ...}. May hold NULs; one always follows the end. */
struct text {
    struct arena *arena;
    char *data; /* NULL until something is added: see text_string */
    size_t size, capacity;
};

struct bytes bytes_of(const char *string);
bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
bool is_identifier(const char *string);
/* With each `old`, which is not empty, replaced. It may be `string` itself. */
const char *string_replace(struct arena *arena, const char *string,
                           const char *old, const char *with);

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_identifier_char(char c)
{
    return is_digit(c) || c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

/* Keeps the pointer, not a copy. */
void strings_add(struct arena *arena, struct strings *list, const char *item);
void strings_add_all(struct arena *arena, struct strings *list,
                     const struct strings *more);
void strings_sort(struct strings *list);
bool strings_contain(const struct strings *list, const char *item);

/* Makes room, which costs no memory until it is used. */
void text_reserve(struct text *text, size_t more);
/* Adds `size` bytes for the caller to fill. */
char *text_extend(struct text *text, size_t size);
void text_append(struct text *text, const void *data, size_t size);
void text_add(struct text *text, const char *string);
void text_char(struct text *text, char c);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(struct text *text, const char *format, va_list args)
    PRINTF_LIKE(2, 0);
void text_int(struct text *text, int64_t number);
/* The fewest digits that read back as the same double. */
void text_double(struct text *text, double number);
/* A time in the unit that suits it: "20.1 ns", "3.25 ms". */
void text_duration(struct text *text, double ms);
/* The same, or the rate that is kept as the time 1000 / rate. */
void text_time_or_rate(struct text *text, double ms, bool is_rate);
/* One word that a POSIX shell reads back as `string`. */
void text_shell_word(struct text *text, const char *string);
/* Such words, with spaces between them. */
void text_shell_words(struct text *text, const struct strings *words);
/* Safe on a terminal: control characters and invalid UTF-8 become escapes.
 * Newlines and tabs stay if `multiline`. */
void text_printable(struct text *text, const char *string, bool multiline);
void text_clear(struct text *text);
const char *text_string(const struct text *text);
struct bytes text_bytes(const struct text *text);

/* Bytes in the valid UTF-8 character at `string`; 0 if there is none. */
size_t utf8_length(const char *string);
