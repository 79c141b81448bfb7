#include "backends/gpu/ordinals.h"

#include <stdlib.h>
#include <string.h>

void ordinals_list(struct arena *arena, const char *scheme, int count,
                   struct strings *uris)
{
    for (int i = 0; i < count; i++)
        strings_add(arena, uris, arena_printf(arena, "%s://%d", scheme, i));
}

bool ordinal_parse(const char *scheme, const char *uri, int *ordinal,
                   struct error *err)
{
    if (starts_with(uri, scheme) && starts_with(uri + strlen(scheme), "://")) {
        const char *digits = uri + strlen(scheme) + 3;
        size_t length = strspn(digits, "0123456789");

        if (length > 0 && length < 7 && digits[length] == '\0') {
            *ordinal = (int)strtol(digits, NULL, 10);
            return true;
        }
    }
    return error_input(err,
                       "'%s' is not a device of the %s back end; its devices "
                       "are %s://0, %s://1 and so on",
                       uri, scheme, scheme, scheme);
}

bool ordinal_check(const char *scheme, int ordinal, int count,
                   struct error *err)
{
    if (ordinal < count)
        return true;
    if (count == 0)
        return error_input(err, "there is no %s://%d: no %s device is visible",
                           scheme, ordinal, scheme);
    return error_input(err, "there is no %s://%d: the last one is %s://%d",
                       scheme, ordinal, scheme, count - 1);
}

const char *uuid_text(struct arena *arena, const unsigned char uuid[16])
{
    struct text text = {.arena = arena};

    text_add(&text, "GPU");
    for (int i = 0; i < 16; i++) {
        if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10)
            text_char(&text, '-');
        text_printf(&text, "%02x", uuid[i]);
    }
    return text_string(&text);
}
