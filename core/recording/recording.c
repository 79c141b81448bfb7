#include "core/recording/builder.h"

#include <string.h>

uint32_t column_add(struct arena *arena, struct column *column,
                    struct value value)
{
    struct key key = value_key(value);
    uintptr_t number = (uintptr_t)map_get(&column->indices, key);

    if (number)
        return number - 1;
    if (value.kind == VALUE_STRING)
        value.string = arena_strdup(arena, value.string);
    PUSH(arena, column->values, column->count) = value;
    map_put(&column->indices, key, (void *)(uintptr_t)column->count);
    return column->count - 1;
}

int recording_column(const struct recording *recording, const char *name)
{
    for (size_t i = 0; i < recording->ncolumns; i++)
        if (strcmp(recording->columns[i].name, name) == 0)
            return (int)i;
    return -1;
}

struct value recording_value(const struct recording *recording, size_t row,
                             size_t column)
{
    uint32_t index = recording->rows[row * recording->ncolumns + column];

    return recording->columns[column].values[index];
}

const struct recorded *recording_find(const struct recording *recording,
                                      const struct bindings *config)
{
    uint32_t row[RECORDING_MAX_PARAMETERS];
    size_t width = recording->ncolumns, low = 0, high = recording->nrows;

    for (size_t i = 0; i < width; i++) {
        const struct column *column = &recording->columns[i];
        const struct value *value = bindings_get(config, column->name);
        void *number = value ? map_get(&column->indices, value_key(*value)) : 0;

        if (!number)
            return NULL;
        row[i] = (uintptr_t)number - 1;
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order =
            memcmp(recording->rows + middle * width, row, width * sizeof *row);

        if (order == 0)
            return &recording->outcomes[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static void add_parameters(struct arena *arena,
                           const struct recording *recording,
                           struct names *names, struct space_def *def)
{
    struct strings own = {def->parameter_names, def->nparameters};
    struct parameter *parameters =
        NEW(arena, struct parameter, recording->ncolumns);
    const char **all = NEW(arena, const char *, recording->ncolumns + 1);

    for (size_t i = 0; i < def->nparameters; i++) {
        parameters[i] = def->parameters[i];
        all[i] = parameters[i].name;
    }
    for (size_t i = 0; i < recording->ncolumns; i++) {
        const char *name = recording->columns[i].name;

        if (strings_contain(&own, name))
            continue;
        all[def->nparameters] = name;
        parameters[def->nparameters++] =
            (struct parameter){.name = name, .slot = names_add(names, name)};
    }
    def->parameters = parameters;
    def->parameter_names = all;
}

void recording_define(struct arena *arena, const struct recording *recording,
                      struct names *names, struct space_def *def)
{
    size_t width = recording->ncolumns, columns[RECORDING_MAX_PARAMETERS];
    struct value *configs = NEW(arena, struct value, recording->nrows * width);

    add_parameters(arena, recording, names, def);
    for (size_t i = 0; i < width; i++)
        columns[i] = recording_column(recording, def->parameter_names[i]);
    for (size_t row = 0; row < recording->nrows; row++)
        for (size_t i = 0; i < width; i++)
            configs[row * width + i] =
                recording_value(recording, row, columns[i]);
    def->is_list = true;
    def->configs = configs;
    def->nconfigs = recording->nrows;
}
