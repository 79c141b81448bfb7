/* Numbers in cells: 1234.5, 1234,5, 1,234.5 and 1.234,5. */
#include "core/base/table_rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Which decimal marks a cell can be read with. */
enum {
    MARK_POINT = 1,
    MARK_COMMA = 2,
    MARK_EITHER = MARK_POINT | MARK_COMMA,
};

enum {
    MAX_BYTES_SURVEYED = 16 << 20,
    NUMBER_SIZE = sizeof((struct table_state *)0)->number
};

static size_t digits_at(const char *text)
{
    size_t count = 0;

    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

static const char *copy_digits(const char *at, char **out)
{
    size_t count = digits_at(at);

    *out = mempcpy(*out, at, count);
    return at + count;
}

/* The three digits after a thousands mark at `at`, or NULL. */
static const char *next_group(const char *at, char mark)
{
    static const char *const spaces[] = {"\xc2\xa0", "\xe2\x80\xaf", "'"};
    size_t size = *at == mark;

    for (size_t i = 0; !size && *at && *at != '.' && i < COUNT(spaces); i++)
        if (starts_with(at, spaces[i]))
            size = strlen(spaces[i]);
    return size && digits_at(at + size) == 3 ? at + size : NULL;
}

/* Writes `cell` as C would, if it is a number with that decimal mark. */
static bool respell(const char *cell, int mark, char out[NUMBER_SIZE])
{
    char decimal = mark == MARK_POINT ? '.' : ',';
    char group = mark == MARK_POINT ? ',' : '.';
    const char *at = cell + (*cell == '-' || *cell == '+');
    size_t whole = digits_at(at);
    bool may_group = whole >= 1 && whole <= 3 && *at != '0';

    if ((!whole && (*at != decimal || !digits_at(at + 1))) ||
        strnlen(cell, NUMBER_SIZE) == NUMBER_SIZE)
        return false;
    if (*cell == '-')
        *out++ = '-';
    at = copy_digits(at, &out);
    for (const char *next; may_group && (next = next_group(at, group));)
        at = copy_digits(next, &out);
    if (*at == decimal && (mark == MARK_POINT || digits_at(at + 1))) {
        *out++ = '.';
        at = copy_digits(at + 1, &out);
    }
    if (*at == 'e' || *at == 'E') {
        *out++ = *at++;
        if (*at == '-' || *at == '+')
            *out++ = *at++;
        if (!digits_at(at))
            return false;
        at = copy_digits(at, &out);
    }
    *out = '\0';
    return !*at;
}

static int marks_of(const char *cell)
{
    char out[NUMBER_SIZE];

    return (respell(cell, MARK_POINT, out) ? MARK_POINT : 0) |
           (respell(cell, MARK_COMMA, out) ? MARK_COMMA : 0);
}

bool cell_is_numeric(const char *cell)
{
    return marks_of(cell) != 0;
}

/* One more pass over the file, which only a doubtful number causes. */
static const unsigned char *survey_marks(const struct table *table)
{
    struct table_state *state = table->state;
    struct rows rows;
    struct error ignored; /* table_next reports it */

    if (state->marks)
        return state->marks;
    rows = rows_new(state->rows.arena, state->rows.source);
    state->marks = NEW(rows.arena, unsigned char, table->ncolumns + 1);
    rows_seek(&rows, state->first_row, state->rows.delimiter);
    while (rows.at < MAX_BYTES_SURVEYED && rows_next(&rows, &ignored) &&
           rows.count)
        for (size_t i = 0; i < rows.used && i < table->ncolumns; i++) {
            int marks =
                strpbrk(rows.cells[i], ".,") ? marks_of(rows.cells[i]) : 0;

            if (marks != MARK_EITHER) {
                state->marks[i] |= marks;
                state->marks[table->ncolumns] |= marks;
            }
        }
    return state->marks;
}

/* The mark that the column shows, else the file; 0 if neither shows just one.
 */
static int shown_mark(const struct table *table, size_t column)
{
    const unsigned char *marks = survey_marks(table);
    int shown = marks[column] ? marks[column] : marks[table->ncolumns];

    return shown == MARK_EITHER ? 0 : shown;
}

/* 0 if the cell is no number, MARK_EITHER if it stays in doubt. */
static int choose_mark(const struct table *table, size_t column)
{
    const char *cell = table->cells[column];
    bool semicolons = table->state->rows.delimiter == ';';
    int marks = marks_of(cell), shown;

    if (marks != MARK_EITHER)
        return marks;
    if (!strchr(cell, ',') && !(semicolons && strchr(cell, '.')))
        return MARK_POINT;
    shown = shown_mark(table, column);
    if (shown)
        return shown;
    if (!strchr(cell, ','))
        return MARK_POINT;
    return semicolons ? MARK_COMMA : MARK_EITHER;
}

/* Appends the digits at `text` to `number`, which may wrap, and counts them. */
static size_t add_digits(const char *text, uint64_t *number)
{
    uint64_t sum = *number;
    size_t count = 0;

    for (; text[count] >= '0' && text[count] <= '9'; count++)
        sum = sum * 10 + (uint64_t)(text[count] - '0');
    *number = sum;
    return count;
}

/* Up to 15 digits and a point: one exact division gives the nearest double. */
static bool read_short_decimal(const char *cell, double *number)
{
    static const double powers[] = {1,    1e1,  1e2,  1e3, 1e4,  1e5,
                                    1e6,  1e7,  1e8,  1e9, 1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15};
    uint64_t mantissa = 0;
    size_t whole = add_digits(cell, &mantissa);
    const char *fraction = cell + whole + (cell[whole] == '.');
    size_t decimals = add_digits(fraction, &mantissa);
    size_t digits = whole + decimals;

    if (fraction[decimals] || !digits || digits >= COUNT(powers))
        return false;
    *number = (double)(int64_t)mantissa / powers[decimals];
    return true;
}

bool table_number(const struct table *table, size_t column, double *number)
{
    const char *cell = table->cells[column];
    char plain[NUMBER_SIZE];
    double read;
    int mark;

    if (table->state->rows.delimiter != ';' && read_short_decimal(cell, number))
        return true;
    mark = choose_mark(table, column);
    if (!mark || mark == MARK_EITHER || !respell(cell, mark, plain))
        return false;
    if (!read_short_decimal(plain, &read))
        read = strtod(plain, NULL);
    if (isfinite(read))
        *number = read;
    return isfinite(read);
}

static bool fail_doubtful(const struct table *table, size_t column,
                          struct error *err)
{
    return error_at(err, &table->source, table_offset(table, column),
                    "'%s' is ambiguous: the comma may be a decimal comma or "
                    "mark thousands; write the number without it",
                    table->cells[column]);
}

bool table_need_number(const struct table *table, size_t column, double *number,
                       struct error *err)
{
    if (table_number(table, column, number))
        return true;
    if (choose_mark(table, column) == MARK_EITHER)
        return fail_doubtful(table, column, err);
    return error_at(err, &table->source, table_offset(table, column),
                    "the column '%s' needs a number, not '%s'",
                    table->columns[column], table->cells[column]);
}

/* Whether a cell such as 4,8 or 64,128,256 is a list and no number. */
static bool is_comma_list(const struct table *table, size_t column, int mark)
{
    const char *cell = table->cells[column];
    bool semicolons = table->state->rows.delimiter == ';';

    if (!strchr(cell, ',') || strchr(cell, '.'))
        return false;
    if (mark == MARK_POINT)
        return survey_marks(table)[column] & MARK_COMMA;
    return !semicolons && survey_marks(table)[table->ncolumns] & MARK_POINT;
}

bool table_text(const struct table *table, size_t column, const char **text,
                struct error *err)
{
    const char *cell = table->cells[column];
    int mark = cell[digits_at(cell)] ? choose_mark(table, column) : 0;

    *text = cell;
    if (mark == MARK_EITHER)
        return fail_doubtful(table, column, err);
    if (mark && !is_comma_list(table, column, mark) &&
        respell(cell, mark, table->state->number))
        *text = table->state->number;
    return true;
}
