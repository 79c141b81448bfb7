#include "backends/iree/tiling.h"

#include <stdlib.h>
#include <string.h>

const struct tiler *tiler_for(const struct target *target)
{
    return target->family == FAMILY_CPU ? &cpu_tiler : &gpu_tiler;
}

void tilings_add(struct arena *arena, struct tilings *tilings,
                 const struct value *config, size_t nparameters)
{
    if (tilings->count == MAX_TILINGS) {
        tilings->overflowed = true;
        return;
    }
    for (size_t i = 0; i < nparameters; i++)
        PUSH(arena, tilings->values, tilings->nvalues) = config[i];
    tilings->count++;
}

bool tiling_is_default(const struct value *config)
{
    return config[0].kind == VALUE_STRING &&
           strcmp(config[0].string, DEFAULT_PIPELINE) == 0;
}

const char *tiling_encode(struct arena *arena, const struct tiler *tiler,
                          const struct value *config)
{
    struct text out = {.arena = arena};

    if (tiling_is_default(config))
        return DEFAULT_PIPELINE;
    for (size_t i = 0; i < tiler->nparameters; i++) {
        text_printf(&out, "%s%s=", i ? ":" : "", tiler->parameters[i]);
        value_print(&out, config[i]);
    }
    return text_string(&out);
}

const struct value *tiling_decode(struct arena *arena,
                                  const struct tiler *tiler, const char *text)
{
    struct strings words = scan_split(arena, text, ':');
    struct value *config = NEW(arena, struct value, tiler->nparameters);

    if (strcmp(text, DEFAULT_PIPELINE) == 0)
        return tiler->untuned;
    if (words.count != tiler->nparameters)
        return NULL;
    for (size_t i = 0; i < words.count; i++) {
        const char *value = scan_after(words.items[i], "=");

        if (!value || !starts_with(words.items[i], tiler->parameters[i]))
            return NULL;
        config[i] = tiler->untuned[i].kind == VALUE_STRING
                        ? value_string(value)
                        : value_int(strtoll(value, NULL, 10));
    }
    return config;
}

const char *tile_list(struct arena *arena, const char *name,
                      const int64_t *sizes, size_t count)
{
    struct text out = {.arena = arena};

    text_printf(&out, "%s = [", name);
    for (size_t i = 0; i < count; i++) {
        text_add(&out, i ? ", " : "");
        text_int(&out, sizes[i]);
    }
    text_char(&out, ']');
    return text_string(&out);
}
