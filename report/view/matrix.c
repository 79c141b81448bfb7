/* Problems by configurations: the winners, and the best compromise. */
#include "report/view/analysis.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_COLUMNS = 12
};

/* One configuration, over all the problems. */
struct record {
    const struct bindings *config;
    size_t working, wins, order;
    double log_share;
    struct matrix_column *column;
};

struct builder {
    struct arena *arena;
    struct matrix matrix;
    struct map by_config;
    struct record ***records; /* of each row's candidates */
    struct record *compromise;
};

static double share_at(const struct analysis *row, size_t candidate)
{
    enum status status = row->problem->candidates[candidate].verdict.status;

    if (status != STATUS_OK)
        return status == STATUS_NOT_MEASURED ? NAN : 0;
    if (!row->nworking || row->costs[0] <= 0)
        return NAN;
    return row->costs[0] / cost_at(row, candidate);
}

static struct record *record_of(struct builder *b,
                                const struct bindings *config)
{
    struct key key = bindings_key(config);
    struct record *record = map_get(&b->by_config, key);

    if (!record) {
        record = NEW(b->arena, struct record, 1);
        *record = (struct record){config, .order = b->by_config.count};
        map_put(&b->by_config, key, record);
    }
    return record;
}

static void read_row(struct builder *b, size_t index)
{
    const struct analysis *row = &b->matrix.rows[index];
    const struct problem_result *problem = row->problem;

    b->records[index] = NEW(b->arena, struct record *, problem->ncandidates);
    for (size_t i = 0; i < problem->ncandidates; i++) {
        struct record *record = record_of(b, &problem->candidates[i].config);
        const struct record *best = b->compromise;

        b->records[index][i] = record;
        if (!(share_at(row, i) > 0))
            continue;
        record->log_share += log(share_at(row, i));
        if (++record->working == b->matrix.nrows &&
            (!best || record->log_share > best->log_share))
            b->compromise = record;
    }
}

static void add_column(struct builder *b, struct record *record,
                       const char *role)
{
    struct matrix *matrix = &b->matrix;

    if (record->column) {
        record->column->role =
            arena_printf(b->arena, "%s, %s", record->column->role, role);
    } else if (matrix->ncolumns < MAX_COLUMNS) {
        record->column = &matrix->columns[matrix->ncolumns++];
        *record->column = (struct matrix_column){
            record->config, role, NEW(b->arena, double, matrix->nrows)};
        for (size_t i = 0; i < matrix->nrows; i++)
            record->column->shares[i] = NAN;
    }
}

static int by_wins(const void *left, const void *right)
{
    const struct record *a = *(struct record *const *)left;
    const struct record *b = *(struct record *const *)right;

    if (a->wins != b->wins)
        return a->wins > b->wins ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void add_winners(struct builder *b)
{
    struct record **winners = NEW(b->arena, struct record *, b->matrix.nrows);
    size_t count = 0;

    for (size_t i = 0; i < b->matrix.nrows; i++) {
        const struct problem_result *problem = b->matrix.rows[i].problem;
        struct record *record =
            problem->has_best ? record_of(b, &problem->best.config) : NULL;

        if (record && !record->wins++)
            winners[count++] = record;
    }
    qsort(winners, count, sizeof *winners, by_wins);
    for (size_t i = 0; i < count; i++)
        add_column(b, winners[i],
                   arena_printf(b->arena, "wins %zu", winners[i]->wins));
}

struct matrix matrix_of(struct arena *arena, const struct analysis *rows,
                        size_t nrows)
{
    struct builder b = {
        .arena = arena,
        .matrix = {rows, nrows, NEW(arena, struct matrix_column, MAX_COLUMNS),
                   0},
        .by_config.arena = arena,
        .records = NEW(arena, struct record **, nrows)};

    for (size_t i = 0; i < nrows; i++)
        read_row(&b, i);
    if (rows->problem->has_baseline)
        add_column(&b, record_of(&b, &rows->problem->baseline), "baseline");
    if (b.compromise)
        add_column(&b, b.compromise, "best overall");
    add_winners(&b);
    for (size_t i = 0; i < nrows; i++)
        for (size_t k = 0; k < rows[i].problem->ncandidates; k++)
            if (b.records[i][k]->column)
                b.records[i][k]->column->shares[i] = share_at(&rows[i], k);
    return b.matrix;
}
