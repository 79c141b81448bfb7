#include "core/base/table_rows.h"

#include <string.h>

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

struct rows rows_new(struct arena *arena, const struct source *source)
{
    struct rows rows = {.arena = arena, .source = source};

    rows.max_cells = smaller(source->size + 1, TABLE_MAX_COLUMNS);
    rows.cells = NEW(arena, const char *, rows.max_cells);
    rows.offsets = NEW(arena, size_t, rows.max_cells);
    rows.buffer_size = smaller(source->size + 1, TABLE_MAX_ROW_BYTES);
    rows.buffer = arena_alloc(arena, rows.buffer_size);
    return rows;
}

void rows_seek(struct rows *rows, size_t offset, char delimiter)
{
    rows->at = offset;
    rows->delimiter = delimiter;
    memset(rows->ends_cell, 0, sizeof rows->ends_cell);
    rows->ends_cell['\n'] = rows->ends_cell['\r'] = true;
    rows->ends_cell[(unsigned char)delimiter] = true;
}

/* Joined files have byte-order marks in the middle, and DOS's end in Ctrl-Z. */
static const struct bytes spaces[] = {
    {" ", 1}, {"\t", 1}, {"\xc2\xa0", 2}, {"\xef\xbb\xbf", 3}, {"\x1a", 1},
};

static bool is_plain(char c)
{
    return (signed char)c > ' ';
}

/* The size of the space that starts `text`, or that ends it; 0 if none does. */
static size_t space_size(struct bytes text, bool at_end)
{
    for (size_t i = 0; i < COUNT(spaces); i++) {
        size_t size = spaces[i].size;

        if (size <= text.size &&
            memcmp(text.data + (at_end ? text.size - size : 0), spaces[i].data,
                   size) == 0)
            return size;
    }
    return 0;
}

static const char *skip_spaces(const struct rows *rows, const char *at,
                               const char *end)
{
    while (at < end && !is_plain(*at) && !rows->ends_cell[(unsigned char)*at]) {
        size_t size = space_size((struct bytes){at, (size_t)(end - at)}, false);

        if (!size)
            break;
        at += size;
    }
    return at;
}

static struct bytes trim_end(struct bytes cell)
{
    while (cell.size && !is_plain(cell.data[cell.size - 1])) {
        size_t size = space_size(cell, true);

        if (!size)
            break;
        cell.size -= size;
    }
    return cell;
}

/* The quote that closes the one at `open`, or NULL. */
static const char *closing_quote(const char *open, const char *end)
{
    for (const char *at = open + 1;; at += 2) {
        at = memchr(at, '"', (size_t)(end - at));
        if (!at || at + 1 == end || at[1] != '"')
            return at;
    }
}

static char *copy_quoted(char *out, struct bytes cell)
{
    for (size_t i = 0; i < cell.size; i++) {
        char c = cell.data[i];

        if (c == '"' || (c == '\r' && cell.data[i + 1] == '\n'))
            c = cell.data[++i];
        *out++ = c;
    }
    return out;
}

struct cell {
    struct bytes text;
    const char *next; /* the delimiter or line end after it; NULL: unclosed */
    bool quoted;
};

/* A cell that goes on after its closing quote is taken as it stands. */
static struct cell find_cell(const struct rows *rows, const char *start,
                             const char *end)
{
    const char *at = start;

    if (at < end && *at == '"') {
        const char *close = closing_quote(at, end), *next;

        if (!close)
            return (struct cell){0};
        next = skip_spaces(rows, close + 1, end);
        if (next == end || rows->ends_cell[(unsigned char)*next])
            return (struct cell){
                {at + 1, (size_t)(close - at - 1)}, next, true};
    }
    while (at < end && !rows->ends_cell[(unsigned char)*at])
        at++;
    return (struct cell){trim_end((struct bytes){start, (size_t)(at - start)}),
                         at, false};
}

static bool split_row(struct rows *rows, struct error *err)
{
    const char *text = rows->source->text, *end = text + rows->source->size;
    const char *at = text + rows->at;
    char *out = rows->buffer, *limit = out + rows->buffer_size;
    size_t count = 0, used = 0;

    for (bool more = true; more;) {
        const char *start = skip_spaces(rows, at, end);
        struct cell cell = find_cell(rows, start, end);

        if (!cell.next)
            return error_at(err, rows->source, (size_t)(start - text),
                            "this quote is never closed");
        if (count == rows->max_cells || cell.text.size >= (size_t)(limit - out))
            return error_at(
                err, rows->source, rows->at,
                "this row is over the limit of %d cells or %d bytes",
                TABLE_MAX_COLUMNS, TABLE_MAX_ROW_BYTES);
        rows->offsets[count] = (size_t)(start - text);
        rows->cells[count++] = out;
        used = cell.text.size ? count : used;
        out = cell.quoted ? copy_quoted(out, cell.text)
                          : mempcpy(out, cell.text.data, cell.text.size);
        *out++ = '\0';
        more = cell.next < end && *cell.next == rows->delimiter;
        at = cell.next + (cell.next < end);
    }
    rows->at = (size_t)(at - text);
    rows->count = count;
    rows->used = used;
    return true;
}

bool rows_next(struct rows *rows, struct error *err)
{
    while (rows->at < rows->source->size) {
        if (!split_row(rows, err))
            return false;
        if (rows->used)
            return true;
    }
    rows->count = rows->used = 0;
    return true;
}
