#include "report/warning.h"

#include "core/base/text.h"

#include <stdio.h>

void warning(const char *format, ...)
{
    struct arena arena = {0};
    struct text raw = {.arena = &arena}, line = {.arena = &arena};
    va_list args;

    va_start(args, format);
    text_vprintf(&raw, format, args);
    va_end(args);
    text_printable(&line, text_string(&raw), false);
    fprintf(stderr, "ctuner: warning: %s\n", text_string(&line));
    arena_free(&arena);
}
