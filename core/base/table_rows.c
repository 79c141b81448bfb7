#include "core/base/table_rows.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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

#ifdef __SSE2__
static __m128i bytes_equal(__m128i bytes, char c)
{
    return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c));
}

static unsigned bits_of(__m128i marks)
{
    return (unsigned)_mm_movemask_epi8(marks);
}

/* Whether no cell of the row has a quote or a space to lose. */
static bool has_plain_edges(const struct rows *rows, size_t count, size_t end)
{
    const char *text = rows->source->text;

    for (size_t i = count; i-- > 0; end = rows->offsets[i] - 1) {
        size_t start = rows->offsets[i];

        if (start < end && (text[start] == '"' || !is_plain(text[start]) ||
                            !is_plain(text[end - 1])))
            return false;
    }
    return true;
}

/* Splits an ordinary row 16 bytes at a time, for tables of millions of rows.
 * False leaves the row to split_row. */
static bool split_plain_row(struct rows *rows)
{
    enum {
        STEP = sizeof(__m128i)
    };
    const char *text = rows->source->text + rows->at, **cells = rows->cells;
    size_t room = smaller(rows->source->size - rows->at,
                          smaller(rows->buffer_size, rows->max_cells));
    size_t *offsets = rows->offsets, first = rows->at, start = 0, count = 0;
    char *buffer = rows->buffer, delimiter = rows->delimiter;
    unsigned odd = 0, line_ends = 0;

    for (size_t at = 0; !line_ends; at += STEP) {
        if (at + STEP > room)
            return false;

        __m128i bytes = _mm_loadu_si128((const void *)(text + at));
        __m128i breaks = bytes_equal(bytes, '\n') | bytes_equal(bytes, '\r');
        __m128i stops = breaks | bytes_equal(bytes, delimiter);
        __m128i unplain = _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ' + 1)) |
                          bytes_equal(bytes, '"');

        _mm_storeu_si128((void *)(buffer + at), bytes & ~stops);
        line_ends = bits_of(breaks);

        unsigned in_row = line_ends ^ (line_ends - 1);
        unsigned ends = bits_of(stops) & in_row;

        odd |= bits_of(unplain & ~stops) & in_row;
        for (; ends; ends &= ends - 1) {
            cells[count] = buffer + start;
            offsets[count++] = first + start;
            start = at + (size_t)__builtin_ctz(ends) + 1;
        }
    }
    if (odd && !has_plain_edges(rows, count, first + start - 1))
        return false;
    rows->at += start;
    rows->count = count;
    while (count && !*cells[count - 1])
        count--;
    rows->used = count;
    return true;
}
#else
static bool split_plain_row(struct rows *rows)
{
    (void)rows;
    return false;
}
#endif

bool rows_next(struct rows *rows, struct error *err)
{
    while (rows->at < rows->source->size) {
        if (!split_plain_row(rows) && !split_row(rows, err))
            return false;
        if (rows->used)
            return true;
    }
    rows->count = rows->used = 0;
    return true;
}
