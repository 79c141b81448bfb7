#include "report/cover/kind.h"

#include <strings.h>

/* The first name is the one that is printed. */
static const char *const names[KIND_COUNT][7] = {
    [KIND_DEVICE] = {"device", "chip", "arch"},
    [KIND_OPERATION] = {"operation", "op"},
    [KIND_DATA_TYPE] = {"data_type", "datatype", "data type", "dtype", "type"},
    [KIND_GROUP] = {"group"},
};

int kind_of_name(const char *name)
{
    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (const char *const *known = names[kind]; *known; known++)
            if (!strcasecmp(name, *known))
                return kind;
    return -1;
}

struct bindings kind_bindings(struct arena *arena,
                              const char *const texts[KIND_COUNT])
{
    const char **used = NEW(arena, const char *, KIND_COUNT);
    struct value *values = NEW(arena, struct value, KIND_COUNT);
    size_t count = 0;

    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (!texts[kind] || !*texts[kind])
            continue;
        used[count] = names[kind][0];
        values[count++] = value_string(arena_strdup(arena, texts[kind]));
    }
    return (struct bindings){count, used, values};
}
