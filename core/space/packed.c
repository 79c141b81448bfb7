#include "core/space/packed.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIGIT_BITS = 9,
    NDIGITS = 1 << DIGIT_BITS
};

struct packed packed_new(const struct model *model, struct variables variables)
{
    struct packed rows = {.fields =
                              NEW(model->arena, struct field, variables.count),
                          .nfields = variables.count,
                          .nwords = 1};
    unsigned used = 0;

    /* From the last name, which gets the lowest bits of word 0. */
    for (size_t i = variables.count; i-- > 0;) {
        size_t variable = variables.items[i];
        unsigned bits = 1;

        while ((size_t)1 << bits < model->axes[variable].count)
            bits++;
        if (used + bits > 64) {
            rows.nwords++;
            used = 0;
        }
        rows.fields[i] = (struct field){variable, rows.nwords - 1, used,
                                        ((uint64_t)1 << bits) - 1};
        used += bits;
    }
    return rows;
}

void packed_add(struct packed *rows, const uint32_t *point)
{
    if (rows->count == rows->capacity) {
        rows->capacity = rows->capacity * 4 + 64;
        rows->words = xrealloc(rows->words, rows->capacity * rows->nwords *
                                                sizeof *rows->words);
    }

    uint64_t *row = rows->words + rows->count++ * rows->nwords;
    size_t left = rows->nfields;

    for (size_t word = 0; word < rows->nwords; word++) {
        uint64_t bits = 0;

        for (; left && rows->fields[left - 1].word == word; left--)
            bits |= (uint64_t)point[rows->fields[left - 1].variable]
                    << rows->fields[left - 1].shift;
        row[word] = bits;
    }
}

static void copy_row(uint64_t *to, const uint64_t *from, size_t nwords)
{
    *to = *from;
    if (nwords > 1)
        memmove(to, from, nwords * sizeof *to);
}

/* A stable sort by one digit, from the rows' words into `to`. */
static void sort_digit(const struct packed *rows, uint64_t *to, size_t word,
                       unsigned shift)
{
    uint32_t starts[NDIGITS + 1] = {0};
    size_t nwords = rows->nwords;
    const uint64_t *end = rows->words + rows->count * nwords;

    for (const uint64_t *row = rows->words; row < end; row += nwords)
        starts[(row[word] >> shift) % NDIGITS + 1]++;
    for (size_t i = 1; i < NDIGITS; i++)
        starts[i] += starts[i - 1];
    for (const uint64_t *row = rows->words; row < end; row += nwords)
        copy_row(to + starts[(row[word] >> shift) % NDIGITS]++ * nwords, row,
                 nwords);
}

static void sort_rows(struct packed *rows, uint64_t *spare)
{
    for (size_t word = 0; word < rows->nwords; word++) {
        uint64_t used = 0;

        for (size_t i = 0; i < rows->count; i++)
            used |= rows->words[i * rows->nwords + word];
        for (unsigned shift = 0; shift < 64 && used >> shift;
             shift += DIGIT_BITS) {
            uint64_t *sorted = spare;

            sort_digit(rows, sorted, word, shift);
            spare = rows->words;
            rows->words = sorted;
        }
    }
}

static bool same_row(const uint64_t *a, const uint64_t *b, size_t nwords)
{
    return *a == *b && memcmp(a, b, nwords * sizeof *a) == 0;
}

void packed_finish(struct packed *rows, struct arena *arena)
{
    size_t nwords = rows->nwords, count = 0;
    uint64_t *own = rows->words;
    uint64_t *kept = NEW(arena, uint64_t, rows->count * nwords);

    sort_rows(rows, kept);
    for (size_t i = 0; i < rows->count; i++) {
        const uint64_t *row = rows->words + i * nwords;

        if (!count || !same_row(kept + (count - 1) * nwords, row, nwords))
            copy_row(kept + count++ * nwords, row, nwords);
    }
    free(own);
    rows->words = kept;
    rows->count = count;
}

void packed_discard(struct packed *rows)
{
    free(rows->words);
    rows->words = NULL;
    rows->count = rows->capacity = 0;
}

static uint32_t read_field(const struct packed *rows, const struct field *field,
                           size_t index)
{
    return (rows->words[index * rows->nwords + field->word] >> field->shift) &
           field->mask;
}

void packed_get(const struct packed *rows, size_t index, uint32_t *point)
{
    for (size_t i = 0; i < rows->nfields; i++)
        point[rows->fields[i].variable] =
            read_field(rows, &rows->fields[i], index);
}

/* The rows of a part that agree with the variables set so far. */
struct range {
    const struct packed *rows;
    size_t first, end;
};

struct column {
    struct range *range;
    const struct field *field;
};

struct merger {
    struct column *columns; /* by name */
    size_t ncolumns, naxes, limit;
    uint32_t *point;
    struct points out;
};

static void merge(struct merger *m, size_t depth)
{
    if (depth == m->ncolumns) {
        memcpy(m->out.indices + m->out.count++ * m->naxes, m->point,
               m->naxes * sizeof *m->point);
        return;
    }

    const struct field *field = m->columns[depth].field;
    struct range *range = m->columns[depth].range, whole = *range;

    for (size_t at = whole.first; at < whole.end && m->out.count < m->limit;) {
        uint32_t index = read_field(whole.rows, field, at);

        range->first = at++;
        while (at < whole.end && read_field(whole.rows, field, at) == index)
            at++;
        range->end = at;
        m->point[field->variable] = index;
        merge(m, depth + 1);
    }
    *range = whole;
}

/* One part alone is in order already. */
static void unpack(struct merger *m, const struct packed *rows)
{
    for (; m->out.count < m->limit; m->out.count++)
        packed_get(rows, m->out.count,
                   m->out.indices + m->out.count * m->naxes);
}

struct points packed_combine(struct arena *arena, const struct model *model,
                             const struct packed *parts, size_t nparts,
                             size_t limit)
{
    struct range *ranges = NEW(arena, struct range, nparts);
    struct merger m = {.columns = NEW(arena, struct column, model->count),
                       .naxes = model->count,
                       .point = NEW(arena, uint32_t, model->count + 1)};
    double product = 1;

    for (size_t i = 0; i < nparts; i++) {
        ranges[i] = (struct range){&parts[i], 0, parts[i].count};
        product = parts[i].count ? product * (double)parts[i].count : 0;
        for (size_t k = 0; k < parts[i].nfields; k++)
            m.columns[model->variables[parts[i].fields[k].variable].rank] =
                (struct column){&ranges[i], &parts[i].fields[k]};
    }
    for (size_t i = 0; i < model->count; i++)
        if (m.columns[i].field)
            m.columns[m.ncolumns++] = m.columns[i];
    m.limit = product < (double)limit ? (size_t)product : limit;
    m.out.indices = NEW(arena, uint32_t, m.limit * m.naxes + 1);
    if (nparts == 1)
        unpack(&m, parts);
    else if (m.limit)
        merge(&m, 0);
    return m.out;
}
