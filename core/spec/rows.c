#include "core/spec/rows.h"

#include "core/spec/reader.h"

#include <strings.h>

bool value_rows_open(struct arena *arena, const struct source *source,
                     const struct strings *needed, struct value_rows *rows,
                     struct error *err)
{
    struct bytes text = {source->text, source->size};

    *rows = (struct value_rows){.arena = arena, .needed = needed};
    if (!table_open(arena, source->name, text, needed->items, &rows->table,
                    err))
        return false;
    if (rows->table.ncolumns > SPEC_MAX_NAMES)
        return error_input(err, "%s: %zu columns, over the limit of %d",
                           source->name, rows->table.ncolumns, SPEC_MAX_NAMES);
    rows->names =
        match_columns(arena, rows->table.columns, rows->table.ncolumns, needed);
    return true;
}

/* What spreadsheets and data frames write for no value. */
static bool is_missing(const char *text)
{
    static const char *const words[] = {
        "", "nan", "n/a", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?"};

    for (size_t i = 0; i < COUNT(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return false;
}

bool value_rows_get(const struct value_rows *rows, struct bindings *row,
                    struct error *err)
{
    const struct table *table = &rows->table;
    const char **names = NEW(rows->arena, const char *, table->ncolumns);
    struct value *values = NEW(rows->arena, struct value, table->ncolumns);

    *row = (struct bindings){0, names, values};
    for (size_t i = 0; i < table->ncolumns; i++) {
        const char *name = rows->names[i], *text;

        if (!*name)
            continue;
        if (!table_text(table, i, &text, err))
            return false;
        if (is_missing(text) && strings_contain(rows->needed, name))
            return error_at(err, &table->source, table_offset(table, i),
                            "this row has no value for '%s'", name);
        if (is_missing(text))
            continue;
        names[row->count] = name;
        values[row->count++] = value_from_text(rows->arena, text);
    }
    return true;
}
