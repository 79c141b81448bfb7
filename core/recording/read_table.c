/* A table: the columns before `time_ms` are the parameters. */
#include "core/base/table.h"
#include "core/recording/builder.h"

#include <strings.h>

struct layout {
    int time, status; /* -1: no such column */
    size_t parameters[RECORDING_MAX_PARAMETERS];
};

static bool read_header(struct builder *builder, const struct table *table,
                        struct layout *layout)
{
    size_t offset = table_offset(table, 0), count = 0;

    layout->time = table_column(table, "time_ms");
    layout->status = table_column(table, "status");
    if (layout->time < 0)
        return error_at(builder->err, &table->source, offset,
                        "no column is named 'time_ms'");
    for (int i = 0; i < layout->time; i++) {
        /* A column without a name numbers the rows. */
        if (i == layout->status || !*table->columns[i])
            continue;
        if (!builder_add_column(builder, table->columns[i], offset))
            return false;
        layout->parameters[count++] = i;
    }
    return count || error_at(builder->err, &table->source, offset,
                             "the parameters must come before 'time_ms'");
}

static bool means_no_time(const char *cell)
{
    static const char *const words[] = {"",   "-",   "nan",  "inf",  "infinity",
                                        "na", "n/a", "#n/a", "none", "null"};

    for (size_t i = 0; i < COUNT(words); i++)
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    return false;
}

static bool read_time(const struct table *table, size_t column,
                      struct recorded *outcome, struct error *err)
{
    const char *cell = table->cells[column];
    enum status status = STATUS_RUN_FAILED;
    double time_ms;

    if (means_no_time(cell) ||
        (*cell > '9' && status_from_word(cell, &status) &&
         status != STATUS_OK)) {
        *outcome = outcome_of_failure(status);
        return true;
    }
    if (!table_need_number(table, column, &time_ms, err))
        return false;
    *outcome = outcome_of_time(time_ms);
    return time_ms >= 0 ||
           error_at(err, &table->source, table_offset(table, column),
                    "a time cannot be negative");
}

static bool read_outcome(const struct table *table, const struct layout *layout,
                         struct recorded *outcome, struct error *err)
{
    const char *word = layout->status < 0 ? "" : table->cells[layout->status];
    enum status status = STATUS_OK;
    bool is_known = *word && status_from_word(word, &status);

    if (status != STATUS_OK) {
        *outcome = outcome_of_failure(status);
        return true;
    }
    if (!read_time(table, layout->time, outcome, err))
        return false;
    if (is_known && outcome->status != STATUS_OK)
        return error_at(err, &table->source, table_offset(table, layout->time),
                        "the status is '%s', so a time above 0 is needed",
                        word);
    if (*word && !is_known && outcome->status == STATUS_OK)
        return error_at(err, &table->source,
                        table_offset(table, layout->status),
                        "unknown status '%s': use ok, compile_failed, "
                        "run_failed, timeout or wrong_result",
                        word);
    return true;
}

static bool read_row(struct builder *builder, struct arena *arena,
                     const struct table *table, const struct layout *layout)
{
    struct value config[RECORDING_MAX_PARAMETERS];
    struct recorded outcome;

    for (size_t i = 0; i < builder->recording->ncolumns; i++) {
        size_t column = layout->parameters[i];
        const char *text;

        if (!table_text(table, column, &text, builder->err))
            return false;
        if (!*text)
            return error_at(builder->err, &table->source,
                            table_offset(table, column), "'%s' has no value",
                            table->columns[column]);
        config[i] = value_from_text(arena, text);
    }
    return read_outcome(table, layout, &outcome, builder->err) &&
           builder_add_row(builder, config, outcome, table_offset(table, 0));
}

bool read_table_recording(struct builder *builder)
{
    static const char *const known[] = {"time_ms", "status", NULL};
    const struct source *source = builder->source;
    struct arena row_arena = {0};
    struct table table;
    struct layout layout = {0};
    bool more = true;
    bool ok = table_open(builder->scratch, source->name,
                         (struct bytes){source->text, source->size}, known,
                         &table, builder->err) &&
              read_header(builder, &table, &layout);

    while (ok && more) {
        arena_reset(&row_arena);
        ok = table_next(&table, &more, builder->err) &&
             (!more || read_row(builder, &row_arena, &table, &layout));
    }
    arena_free(&row_arena);
    return ok;
}
