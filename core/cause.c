#include "core/cause.h"

#include <string.h>

enum {
    MAX_CAUSE_BYTES = 300
};

static size_t first_line_length(const char *detail)
{
    size_t length = strcspn(detail, "\r\n");

    if (length <= MAX_CAUSE_BYTES)
        return length;
    for (length = MAX_CAUSE_BYTES; length && (detail[length] & 0xc0) == 0x80;)
        length--;
    return length;
}

/* The first line that speaks of an error, or else the first with any text. */
static const char *telling_line(const char *log)
{
    const char *line = strcasestr(log, "error");

    if (!line)
        line = log;
    while (line > log && line[-1] != '\n')
        line--;
    return line + strspn(line, " \t\r\n");
}

const char *cause_of_failure(struct arena *arena, struct verdict verdict)
{
    const char *detail = verdict.detail ? verdict.detail : "";
    const char *first = arena_copy(arena, detail, first_line_length(detail));
    const char *status = strstr(first, "exited with status ");

    if (!status || strchr(status, ':'))
        return first;

    const char *line = telling_line(detail + strcspn(detail, "\n"));

    return *line ? arena_printf(arena, "%s: %.*s", first,
                                (int)first_line_length(line), line)
                 : first;
}

/* Sizes, indices and addresses differ from one candidate to the next. A number
 * after one of these words is the cause itself. */
static bool names_the_cause(const char *line, size_t at)
{
    static const char *const words[] = {"signal ", "status ", "code "};

    for (size_t i = 0; i < COUNT(words); i++)
        if (at >= strlen(words[i]) &&
            starts_with(line + at - strlen(words[i]), words[i]))
            return true;
    return false;
}

struct key cause_key(enum status status, const char *cause)
{
    size_t length = first_line_length(cause);
    char shape[MAX_CAUSE_BYTES + 1] = {(char)status};
    size_t size = 1;

    for (size_t i = 0; i < length;) {
        size_t sign = cause[i] == '-';

        if (!is_digit(cause[i + sign])) {
            shape[size++] = cause[i++];
            continue;
        }
        shape[size++] = names_the_cause(cause, i) ? cause[i] : '#';
        if (names_the_cause(cause, i))
            for (i++; i < length && is_digit(cause[i]); i++)
                shape[size++] = cause[i];
        else
            i += strspn(cause + i, "0123456789abcdefx.+-");
    }
    return key_of(shape, size);
}
