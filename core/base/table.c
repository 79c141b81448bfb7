#include "core/base/table.h"

#include "core/base/encoding.h"
#include "core/base/table_rows.h"

#include <string.h>
#include <strings.h>

static bool read_header(struct arena *arena, struct table *table,
                        struct error *err)
{
    struct rows *rows = &table->state->rows;

    if (!rows_next(rows, err))
        return false;
    table->ncolumns = rows->used;
    table->columns = NEW(arena, const char *, rows->used + 1);
    for (size_t i = 0; i < rows->used; i++) {
        const char *name = header_name(rows, i);

        for (size_t j = 0; *name && j < i; j++)
            if (strcmp(table->columns[j], name) == 0)
                return error_at(err, rows->source, rows->offsets[i],
                                "the column '%s' appears twice", name);
        table->columns[i] = arena_strdup(arena, name);
    }
    table->cells = rows->cells;
    table->state->first_row = rows->at;
    return true;
}

bool table_open(struct arena *arena, const char *name, struct bytes raw,
                const char *const *known, struct table *table,
                struct error *err)
{
    /* In the arena, so that the caller may move `table`. */
    struct source *source = NEW(arena, struct source, 1);

    if (!encoding_decode(arena, name, raw, source, err))
        return false;
    *table = (struct table){.source = *source,
                            .state = NEW(arena, struct table_state, 1)};
    table->state->rows = rows_new(arena, source);
    return header_find(&table->state->rows, known, err) &&
           read_header(arena, table, err);
}

int table_column(const struct table *table, const char *name)
{
    int found = -1;

    for (size_t i = 0; i < table->ncolumns; i++) {
        if (strcmp(table->columns[i], name) == 0)
            return (int)i;
        if (found < 0 && strcasecmp(table->columns[i], name) == 0)
            found = (int)i;
    }
    return found;
}

static bool repeats_header(const struct table *table, const struct rows *rows)
{
    size_t last = rows->used - 1;

    /* From the end, where the figures are. */
    if (rows->used != table->ncolumns ||
        (last && *rows->cells[last] != *table->columns[last]))
        return false;
    for (size_t i = rows->used; i-- > 0;)
        if (strcmp(header_name(rows, i), table->columns[i]) != 0)
            return false;
    return true;
}

/* A full row may start with a value such as #3. */
static bool is_comment(const struct table *table, const struct rows *rows)
{
    const char *start = rows->source->text + rows->offsets[0];

    return *start == '#' &&
           (rows->used != table->ncolumns || rows->cells[0][1] == ' ');
}

/* A spreadsheet's sums, or the end of a Markdown block. */
static bool is_footer(const struct rows *rows)
{
    const char *first = rows->cells[0];

    if (*first == '`')
        return strcmp(first, "```") == 0;
    if (*first != 'T' ||
        (strcasecmp(first, "total") != 0 && strcasecmp(first, "totals") != 0))
        return false;
    for (size_t at = rows->at; at < rows->source->size; at++)
        if (!strchr(" \t\r\n,;", rows->source->text[at]))
            return false;
    return true;
}

static bool fail_wide_row(const struct table *table, const struct rows *rows,
                          struct error *err)
{
    return error_at(
        err, rows->source, rows->offsets[table->ncolumns],
        "this row has %zu cells, but the header has %zu%s", rows->used,
        table->ncolumns,
        rows->delimiter == ','
            ? "; a decimal comma or a text with a comma needs quotes"
            : "");
}

bool table_next(struct table *table, bool *more, struct error *err)
{
    struct rows *rows = &table->state->rows;

    do {
        if (!rows_next(rows, err))
            return false;
        *more = rows->count > 0;
        if (!*more)
            return true;
    } while (is_comment(table, rows) || is_footer(rows) ||
             repeats_header(table, rows));
    if (rows->used > table->ncolumns)
        return fail_wide_row(table, rows, err);
    for (size_t i = rows->count; i < table->ncolumns; i++) {
        rows->cells[i] = "";
        rows->offsets[i] = rows->offsets[rows->count - 1];
    }
    return true;
}

void table_seek(struct table *table, size_t offset)
{
    table->state->rows.at = offset;
}

size_t table_offset(const struct table *table, size_t column)
{
    return table->state->rows.offsets[column];
}
