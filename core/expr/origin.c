/* From a place in a string to its place in the file that holds the string. */
#include "core/expr/ast.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The widths of one character of a JSON string: as written, and decoded. */
struct widths {
    size_t written, decoded;
};

static struct widths character_widths(const char *text, size_t left)
{
    char digits[5] = {0};

    if (text[0] != '\\')
        return (struct widths){1, 1};
    if (left < 6 || text[1] != 'u')
        return (struct widths){2, 1};
    memcpy(digits, text + 2, 4);

    unsigned long code = strtoul(digits, NULL, 16);

    if (code >= 0xd800 && code < 0xdc00)
        return (struct widths){12, 4};
    return (struct widths){6, code < 0x80 ? 1 : code < 0x800 ? 2 : 3};
}

static size_t source_offset(struct origin origin, size_t offset)
{
    const struct source *source = origin.source;
    size_t at = origin.offset;

    if (!origin.quoted) {
        at += offset;
    } else if (at < source->size && source->text[at] == '"') {
        at++;
        for (size_t seen = 0; seen < offset && at < source->size;) {
            struct widths widths =
                character_widths(source->text + at, source->size - at);

            at += widths.written;
            seen += widths.decoded;
        }
    }
    return at < source->size ? at : source->size;
}

void expr_locate(struct error *err, const struct expr *expr, size_t offset,
                 const char *format, ...)
{
    struct source own = {"expression", expr->text, strlen(expr->text)};
    struct origin origin = expr->origin;
    char message[1024];
    va_list args;

    if (!err)
        return;
    if (!origin.source)
        origin = (struct origin){.source = &own};
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    error_locate(err, origin.source, source_offset(origin, offset), "%s",
                 message);
}
