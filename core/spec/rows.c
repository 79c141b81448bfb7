#include "core/spec/rows.h"

#include "core/spec/reader.h"

#include <string.h>
#include <strings.h>

struct column_kinds {
    bool has_number;
    const char *remark;
    size_t remark_offset;
};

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
    rows->kinds = NEW(arena, struct column_kinds, rows->table.ncolumns);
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

/* Such as "about 5", "(ms)" or "-"; a word such as "auto" or "4M" may well
 * stand among numbers. */
static bool is_remark(const char *text)
{
    for (const char *at = text; *at; at++)
        if (strchr(" ([?~", *at) || (unsigned char)*at > 127)
            return true;
    return !text[strspn(text, "-")];
}

static bool check_kind(const struct value_rows *rows, size_t column,
                       struct value value, struct error *err)
{
    struct column_kinds *kinds = &rows->kinds[column];

    if (value.kind != VALUE_STRING) {
        kinds->has_number = true;
    } else if (!kinds->remark && is_remark(value.string)) {
        kinds->remark = value.string;
        kinds->remark_offset = table_offset(&rows->table, column);
    }
    return !kinds->has_number || !kinds->remark ||
           !strings_contain(rows->needed, rows->names[column]) ||
           error_at(err, &rows->table.source, kinds->remark_offset,
                    "'%s' is no number, though other values of '%s' are",
                    kinds->remark, rows->names[column]);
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
        values[row->count] = value_from_text(rows->arena, text);
        if (!check_kind(rows, i, values[row->count++], err))
            return false;
    }
    return true;
}
