#include "backends/iree/scan.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *scan_after(const char *text, const char *word)
{
    const char *found = text ? strstr(text, word) : NULL;

    return found ? found + strlen(word) : NULL;
}

int64_t scan_integer(const char *text, const char *word, int64_t fallback)
{
    const char *start = scan_after(text, word);

    if (!start || !isdigit((unsigned char)*start))
        return fallback;
    return strtoll(start, NULL, 10);
}

char *scan_between(struct arena *arena, const char *text, const char *word,
                   const char *ends)
{
    const char *start = scan_after(text, word);

    return start ? arena_copy(arena, start, strcspn(start, ends)) : NULL;
}

char *scan_line(struct arena *arena, const char **cursor)
{
    const char *start = *cursor;
    size_t size = strcspn(start, "\n");

    if (!*start)
        return NULL;
    *cursor = start + size + (start[size] != '\0');
    return arena_copy(arena, start, size);
}

struct strings scan_split(struct arena *arena, const char *text, char separator)
{
    struct strings pieces = {0};

    while (text && *text) {
        const char *end = strchrnul(text, separator);
        const char *next = *end ? end + 1 : end;

        while (text < end && isspace((unsigned char)*text))
            text++;
        while (text < end && isspace((unsigned char)end[-1]))
            end--;
        if (text < end)
            strings_add(arena, &pieces, arena_copy(arena, text, end - text));
        text = next;
    }
    return pieces;
}

/* The printer writes a quote within a string as \22. */
const char *scan_without_strings(struct arena *arena, const char *text)
{
    struct text out = {.arena = arena};

    for (bool inside = false; *text; inside = !inside) {
        size_t size = strcspn(text, "\"");

        if (!inside)
            text_append(&out, text, size);
        text += size;
        if (*text)
            text_char(&out, *text++);
    }
    return text_string(&out);
}

const char *scan_symbol(struct arena *arena, const char *text, const char *word)
{
    const char *start = scan_after(text, word);

    if (start && *start == '"')
        return scan_between(arena, start, "\"", "\"");
    return scan_between(arena, start, "", " (:");
}

const char *scan_unescape(struct arena *arena, const char *text)
{
    struct text out = {.arena = arena};

    for (; *text; text++) {
        if (text[0] == '\\' && isxdigit((unsigned char)text[1]) &&
            isxdigit((unsigned char)text[2])) {
            char digits[] = {text[1], text[2], '\0'};

            text_char(&out, (char)strtol(digits, NULL, 16));
            text += 2;
        } else {
            text += text[0] == '\\' && text[1];
            text_char(&out, *text);
        }
    }
    return text_string(&out);
}

bool scan_shape(struct arena *arena, const char *text, struct tensor *tensor)
{
    const char *at = text;

    *tensor = (struct tensor){0};
    while (*at == '?' || isdigit((unsigned char)*at)) {
        size_t digits = *at == '?' ? 1 : strspn(at, "0123456789");

        if (at[digits] != 'x' || digits > 12 || tensor->rank == MAX_RANK)
            return false;
        tensor->shape[tensor->rank++] = *at == '?' ? -1 : strtoll(at, NULL, 10);
        at += digits + 1;
    }
    const char *element = at;
    while (isalnum((unsigned char)*at))
        at++;
    tensor->element = arena_copy(arena, element, at - element);
    tensor->text = arena_copy(arena, text, at - text);
    return at > element && *at != '<';
}

bool scan_tensor(struct arena *arena, const char *text, struct tensor *tensor)
{
    static const char prefix[] = "tensor<";

    if (starts_with(text, prefix))
        text += sizeof prefix - 1;
    return scan_shape(arena, text, tensor);
}

int element_bits(const char *element)
{
    return (int)strtol(element + strcspn(element, "0123456789"), NULL, 10);
}
