/* Tries each delimiter on each of the first rows, and takes the pair that looks
 * most like a header. */
#include "core/base/table_rows.h"

#include <string.h>
#include <strings.h>

enum {
    MAX_TITLE_ROWS = 64,
    SAMPLE_ROWS = MAX_TITLE_ROWS + 16,
};

/* A tie goes to the first. */
static const char delimiters[] = ",\t;";

struct row_traits {
    size_t offset, count, used;
    size_t named, known, numeric, words;
    bool comment;
};

/* The signs of a header, the weightiest first. */
enum {
    SIGN_KNOWN,
    SIGN_FITS,
    SIGN_NAMED,
    SIGN_NO_COMMENT,
    SIGN_WORDS,
    SIGN_ABOVE_NUMBERS,
    SIGN_COUNT,
};

struct guess {
    size_t signs[SIGN_COUNT];
    size_t offset;
    char delimiter; /* 0: no guess yet */
};

const char *header_name(const struct rows *rows, size_t column)
{
    const char *name = rows->cells[column];

    return column == 0 && name[0] == '#' ? name + strspn(name, "# ") : name;
}

static bool is_known(const char *name, const char *const *known)
{
    for (; known && *known; known++)
        if (strcasecmp(name, *known) == 0)
            return true;
    return false;
}

static struct row_traits traits_of(const struct rows *rows, size_t offset,
                                   const char *const *known)
{
    struct row_traits traits = {.offset = offset,
                                .count = rows->count,
                                .used = rows->used,
                                .comment = rows->cells[0][0] == '#'};

    for (size_t i = 0; i < rows->used; i++) {
        const char *name = header_name(rows, i);

        if (!*name)
            continue;
        traits.named++;
        traits.known += is_known(name, known);
        traits.numeric += cell_is_numeric(name);
        traits.words += is_identifier(name);
    }
    return traits;
}

/* Whether most of the rows below are as wide as the first of `sample`. */
static bool fits_rows_below(const struct row_traits *sample, size_t count)
{
    size_t fitting = 0, rows = 0;

    for (size_t i = 1; i < count; i++) {
        if (sample[i].comment)
            continue;
        rows++;
        fitting +=
            sample[i].used <= sample->used && sample[i].count >= sample->used;
    }
    return rows && fitting * 2 >= rows;
}

static void consider(const struct row_traits *sample, size_t count,
                     char delimiter, struct guess *best)
{
    struct guess guess = {.offset = sample->offset, .delimiter = delimiter};
    size_t sign = 0;

    guess.signs[SIGN_KNOWN] = sample->known;
    guess.signs[SIGN_FITS] = fits_rows_below(sample, count);
    guess.signs[SIGN_NAMED] = sample->named;
    guess.signs[SIGN_NO_COMMENT] = !sample->comment;
    guess.signs[SIGN_WORDS] = sample->known || sample->words == sample->named;
    guess.signs[SIGN_ABOVE_NUMBERS] =
        !sample->known && count > 1 && sample[1].numeric;
    while (sign < SIGN_COUNT && guess.signs[sign] == best->signs[sign])
        sign++;
    if (sign < SIGN_COUNT && guess.signs[sign] > best->signs[sign])
        *best = guess;
}

static void try_delimiter(struct rows *rows, size_t start, char delimiter,
                          const char *const *known, struct guess *best)
{
    struct row_traits sample[SAMPLE_ROWS];
    struct error ignored; /* the real pass meets it again, if it is real */
    size_t count = 0, data_rows = 0;

    rows_seek(rows, start, delimiter);
    for (size_t at = start; count < SAMPLE_ROWS; at = rows->at) {
        if (!rows_next(rows, &ignored) || !rows->count)
            break;
        sample[count++] = traits_of(rows, at, known);
    }
    for (size_t i = 0; i < count && i < MAX_TITLE_ROWS; i++) {
        /* Below the numbers, only a known name shows a header. */
        if (sample[i].numeric && sample[i].known <= sample[i].numeric)
            data_rows += !sample[i].comment && sample[i].named > 2;
        else if (sample[i].named && (sample[i].known || data_rows < 2))
            consider(&sample[i], count - i, delimiter, best);
    }
}

/* Excel's first line, "sep=;". */
static char stated_delimiter(const struct source *source)
{
    const char *text = source->text;

    if (source->size > 5 && strncasecmp(text, "sep=", 4) == 0 &&
        (text[5] == '\n' || text[5] == '\r') && text[4] != '"')
        return text[4];
    return '\0';
}

/* Any row reads as one cell, so that guess must not hide a broken header. */
static bool check_one_column(struct rows *rows, size_t offset,
                             struct error *err)
{
    for (size_t i = 0; delimiters[i]; i++) {
        rows_seek(rows, offset, delimiters[i]);
        if (!rows_next(rows, err))
            return false;
    }
    return true;
}

bool header_find(struct rows *rows, const char *const *known, struct error *err)
{
    char stated = stated_delimiter(rows->source);
    struct guess best = {0};

    if (stated)
        try_delimiter(rows, 5, stated, known, &best);
    for (size_t i = 0; !stated && delimiters[i]; i++)
        try_delimiter(rows, 0, delimiters[i], known, &best);
    if (best.signs[SIGN_NAMED] == 1 && !stated &&
        !check_one_column(rows, best.offset, err))
        return false;
    if (best.delimiter) {
        rows_seek(rows, best.offset, best.delimiter);
        return true;
    }
    rows_seek(rows, 0, ',');
    if (!rows_next(rows, err))
        return false;
    if (!rows->count)
        return error_input(err, "%s: the file is empty", rows->source->name);
    return error_at(err, rows->source, rows->offsets[0],
                    "the table has no header: a row of column names must come "
                    "before the numbers");
}
