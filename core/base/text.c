#include "core/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

struct bytes bytes_of(const char *string)
{
    return (struct bytes){string, strlen(string)};
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), tail = strlen(suffix);

    return length >= tail && strcmp(string + length - tail, suffix) == 0;
}

bool is_identifier(const char *string)
{
    return *string && strchr(LETTERS, *string) &&
           !string[strspn(string, LETTERS DIGITS)];
}

const char *string_replace(struct arena *arena, const char *string,
                           const char *old, const char *with)
{
    struct text out = {.arena = arena};

    if (!strstr(string, old))
        return string;
    for (const char *at; (at = strstr(string, old));) {
        text_append(&out, string, (size_t)(at - string));
        text_add(&out, with);
        string = at + strlen(old);
    }
    text_add(&out, string);
    return text_string(&out);
}

void strings_add(struct arena *arena, struct strings *list, const char *item)
{
    size_t used = list->items ? list->count + 1 : 0; /* with the NULL */

    list->items = arena_grow(arena, list->items, used, sizeof *list->items);
    list->items[list->count++] = item;
    list->items[list->count] = NULL;
}

void strings_add_all(struct arena *arena, struct strings *list,
                     const struct strings *more)
{
    for (size_t i = 0; i < more->count; i++)
        strings_add(arena, list, more->items[i]);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(struct strings *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_strings);
}

bool strings_contain(const struct strings *list, const char *item)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], item) == 0)
            return true;
    return false;
}

static void grow(struct text *text, size_t more)
{
    size_t capacity = text->capacity ? 2 * text->capacity : 128;
    if (capacity <= text->size + more)
        capacity = text->size + more + 1;

    char *data = arena_alloc(text->arena, capacity);
    if (text->data)
        memcpy(data, text->data, text->size);
    text->data = data;
    text->capacity = capacity;
}

static inline void reserve(struct text *text, size_t more)
{
    if (!text->data || text->size + more >= text->capacity)
        grow(text, more);
}

void text_reserve(struct text *text, size_t more)
{
    reserve(text, more);
}

char *text_extend(struct text *text, size_t size)
{
    reserve(text, size);
    text->size += size;
    text->data[text->size] = '\0';
    return text->data + text->size - size;
}

void text_append(struct text *text, const void *data, size_t size)
{
    char *room = text_extend(text, size);

    if (size)
        memcpy(room, data, size);
}

void text_add(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_char(struct text *text, char c)
{
    *text_extend(text, 1) = c;
}

void text_vprintf(struct text *text, const char *format, va_list args)
{
    va_list again;

    va_copy(again, args);
    reserve(text, 0);
    size_t room = text->capacity - text->size;
    int length = vsnprintf(text->data + text->size, room, format, args);
    if (length > 0 && (size_t)length >= room) {
        reserve(text, length);
        vsnprintf(text->data + text->size, length + 1, format, again);
    }
    va_end(again);
    text->size += length > 0 ? length : 0;
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    text_vprintf(text, format, args);
    va_end(args);
}

void text_int(struct text *text, int64_t number)
{
    char digits[24], *start = digits + sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--start = '-';
    text_append(text, start, digits + sizeof digits - start);
}

void text_double(struct text *text, double number)
{
    char digits[32];

    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (strtod(digits, NULL) == number)
            break;
    }
    text_add(text, digits);
}

void text_duration(struct text *text, double ms)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double amount = ms * 1e6;
    size_t unit = 0;

    for (; fabs(amount) >= 999.5 && unit + 1 < COUNT(units); unit++)
        amount /= 1000;

    int decimals = amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
    text_printf(text, "%.*f %s", decimals, amount, units[unit]);
}

void text_shell_word(struct text *text, const char *string)
{
    if (*string && !string[strspn(string, LETTERS DIGITS "+,-./:=@%")]) {
        text_add(text, string);
        return;
    }
    text_char(text, '\'');
    for (; *string; string++) {
        if (*string == '\'')
            text_add(text, "'\\''");
        else
            text_char(text, *string);
    }
    text_char(text, '\'');
}

void text_shell_words(struct text *text, const struct strings *words)
{
    for (size_t i = 0; i < words->count; i++) {
        text_add(text, i > 0 ? " " : "");
        text_shell_word(text, words->items[i]);
    }
}

size_t utf8_length(const char *string)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *s = (const unsigned char *)string;

    if (*s < 0x80)
        return 1;
    if (*s < 0xc0 || *s > 0xf4)
        return 0;

    size_t length = *s >= 0xf0 ? 4 : *s >= 0xe0 ? 3 : 2;
    uint32_t code = *s & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((s[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (s[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(const unsigned char *s)
{
    return *s < ' ' || *s == 0x7f || (*s == 0xc2 && s[1] < 0xa0);
}

void text_printable(struct text *text, const char *string, bool multiline)
{
    while (*string) {
        const unsigned char *s = (const unsigned char *)string;
        size_t length = utf8_length(string);
        bool kept = multiline && (*s == '\n' || *s == '\t');

        if (!length || (is_control(s) && !kept)) {
            text_printf(text, "\\x%02x", *s);
            length = 1;
        } else {
            text_append(text, string, length);
        }
        string += length;
    }
}

void text_clear(struct text *text)
{
    text->size = 0;
    if (text->data)
        text->data[0] = '\0';
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

struct bytes text_bytes(const struct text *text)
{
    return (struct bytes){text_string(text), text->size};
}

void text_time_or_rate(struct text *text, double ms, bool is_rate)
{
    if (is_rate)
        text_printf(text, "rate %.4g", 1e3 / ms);
    else
        text_duration(text, ms);
}
