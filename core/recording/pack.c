/* A line of JSON with the format, the columns and the warnings; then the rows
 * and the outcomes as they lie in memory. */
#include "core/recording/builder.h"

#include <string.h>

enum {
    PACK_FORMAT = 1
};

struct bytes recording_pack(struct arena *arena,
                            const struct recording *recording)
{
    struct text out = {.arena = arena};
    struct json_writer json = {.out = &out};

    json_object(&json, NULL);
    json_int(&json, "format", PACK_FORMAT);
    json_strings(&json, "warnings", &recording->warnings);
    json_object(&json, "columns");
    for (size_t i = 0; i < recording->ncolumns; i++) {
        const struct column *column = &recording->columns[i];

        json_array(&json, column->name);
        for (size_t k = 0; k < column->count; k++)
            value_to_json(&json, NULL, column->values[k]);
        json_end_array(&json);
    }
    json_end_object(&json);
    json_end_object(&json);
    text_char(&out, '\n');
    text_append(&out, recording->rows,
                recording->nrows * recording->ncolumns * sizeof(uint32_t));
    text_append(&out, recording->outcomes,
                recording->nrows * sizeof *recording->outcomes);
    return text_bytes(&out);
}

static bool unpack_columns(struct arena *arena, const cJSON *columns,
                           struct recording *recording)
{
    const cJSON *list, *node;

    if (!cJSON_IsObject(columns))
        return false;
    cJSON_ArrayForEach (list, columns) {
        struct column column = {.name = list->string, .indices.arena = arena};
        struct value value;

        cJSON_ArrayForEach (node, list) {
            if (cJSON_IsArray(node) || !value_from_json(arena, node, &value))
                return false;
            column_add(arena, &column, value);
        }
        PUSH(arena, recording->columns, recording->ncolumns) = column;
    }
    return recording->ncolumns &&
           recording->ncolumns <= RECORDING_MAX_PARAMETERS;
}

static bool is_sound(const struct recording *recording)
{
    const uint32_t *cell = recording->rows;

    for (size_t row = 0; row < recording->nrows; row++) {
        if ((unsigned)recording->outcomes[row].status >= STATUS_NOT_MEASURED)
            return false;
        for (size_t i = 0; i < recording->ncolumns; i++)
            if (*cell++ >= recording->columns[i].count)
                return false;
    }
    return recording->nrows > 0;
}

bool recording_unpack(struct arena *arena, struct bytes packed,
                      struct recording *recording)
{
    const char *end = memchr(packed.data, '\n', packed.size);

    if (!end)
        return false;

    size_t head = end - packed.data, rest = packed.size - head - 1;
    const cJSON *root = json_parse(arena, (struct bytes){packed.data, head});

    *recording = (struct recording){
        .warnings = json_get_strings(arena, root, "warnings")};
    if (json_get_number(root, "format", 0) != PACK_FORMAT ||
        !unpack_columns(arena, json_get(root, "columns"), recording))
        return false;

    size_t row_size = recording->ncolumns * sizeof(uint32_t);
    size_t nrows = rest / (row_size + sizeof *recording->outcomes);

    recording->nrows = nrows;
    recording->rows = arena_copy(arena, end + 1, nrows * row_size);
    recording->outcomes =
        arena_copy(arena, end + 1 + nrows * row_size, rest - nrows * row_size);
    return rest % (row_size + sizeof *recording->outcomes) == 0 &&
           is_sound(recording);
}
