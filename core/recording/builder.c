#include "core/recording/builder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool status_from_word(const char *word, enum status *status)
{
    static const char *const words[STATUS_COUNT][8] = {
        [STATUS_OK] = {"correct", "success", "valid", "pass", "passed"},
        [STATUS_COMPILE_FAILED] = {"compile", "CompilationFailedConfig"},
        [STATUS_RUN_FAILED] = {"runtime", "RuntimeFailedConfig", "ErrorConfig",
                               "fail", "failed", "error", "crash"},
        [STATUS_WRONG_RESULT] = {"correctness", "incorrect"},
        [STATUS_NOT_MEASURED] = {"constraints", "InvalidConfig"},
    };

    for (enum status one = 0; one < STATUS_COUNT; one++) {
        bool matches = strcasecmp(word, status_name(one)) == 0;

        for (const char *const *other = words[one]; *other; other++)
            matches |= strcasecmp(word, *other) == 0;
        if (matches) {
            *status = one;
            return true;
        }
    }
    return false;
}

struct recorded outcome_of_failure(enum status status)
{
    return (struct recorded){NAN, status};
}

struct recorded outcome_of_time(double time_ms)
{
    /* Older Kernel Tuner caches hold 1e20 for a failure. */
    return time_ms > 0 && time_ms < 1e20
               ? (struct recorded){time_ms, STATUS_OK}
               : outcome_of_failure(STATUS_RUN_FAILED);
}

bool builder_add_column(struct builder *builder, const char *name,
                        size_t offset)
{
    struct recording *recording = builder->recording;
    struct column column = {.name = arena_strdup(builder->arena, name),
                            .indices.arena = builder->arena};

    if (recording_column(recording, name) >= 0)
        return error_at(builder->err, builder->source, offset,
                        "two parameters are named '%s'", name);
    if (recording->ncolumns == RECORDING_MAX_PARAMETERS)
        return error_at(builder->err, builder->source, offset,
                        "more parameters than the limit of %d",
                        RECORDING_MAX_PARAMETERS);
    PUSH(builder->arena, recording->columns, recording->ncolumns) = column;
    return true;
}

bool builder_add_row(struct builder *builder, const struct value *config,
                     struct recorded outcome, size_t offset)
{
    struct recording *recording = builder->recording;

    if (outcome.status == STATUS_NOT_MEASURED)
        return true;
    if (!recording->ncolumns)
        return error_at(builder->err, builder->source, offset,
                        "this configuration has no parameters");
    if (builder->nrows == RECORDING_MAX_ROWS ||
        builder->ncells >= RECORDING_MAX_CELLS)
        return error_at(builder->err, builder->source, offset,
                        "the recording is past the limit of %d rows or %d "
                        "values",
                        RECORDING_MAX_ROWS, RECORDING_MAX_CELLS);
    for (size_t i = 0; i < recording->ncolumns; i++)
        PUSH(builder->scratch, builder->cells, builder->ncells) =
            column_add(builder->arena, &recording->columns[i], config[i]);
    PUSH(builder->scratch, builder->outcomes, builder->nrows) = outcome;
    return true;
}

struct entry {
    const uint32_t *row;
    size_t size; /* in bytes */
    struct recorded outcome;
};

static int by_row_then_outcome(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = memcmp(a->row, b->row, a->size);

    if (!order)
        order = (int)a->outcome.status - (int)b->outcome.status;
    if (!order)
        order = (a->outcome.time_ms > b->outcome.time_ms) -
                (a->outcome.time_ms < b->outcome.time_ms);
    return order;
}

bool builder_finish(struct builder *builder)
{
    struct recording *recording = builder->recording;
    size_t width = recording->ncolumns, size = width * sizeof(uint32_t);

    if (!builder->nrows)
        return error_input(builder->err,
                           "%s: the recording has no measured configuration",
                           builder->source->name);

    struct entry *entries = NEW(builder->scratch, struct entry, builder->nrows);

    for (size_t i = 0; i < builder->nrows; i++)
        entries[i] = (struct entry){builder->cells + i * width, size,
                                    builder->outcomes[i]};
    qsort(entries, builder->nrows, sizeof *entries, by_row_then_outcome);
    recording->rows = NEW(builder->arena, uint32_t, builder->ncells);
    recording->outcomes = NEW(builder->arena, struct recorded, builder->nrows);
    for (size_t i = 0; i < builder->nrows; i++) {
        if (i && memcmp(entries[i - 1].row, entries[i].row, size) == 0)
            continue;
        memcpy(recording->rows + recording->nrows * width, entries[i].row,
               size);

        /* Field by field: the padding stays 0, for recording_pack. */
        struct recorded *outcome = &recording->outcomes[recording->nrows++];

        outcome->time_ms = entries[i].outcome.time_ms;
        outcome->status = entries[i].outcome.status;
    }
    if (recording->nrows < builder->nrows)
        strings_add(builder->arena, &recording->warnings,
                    arena_printf(builder->arena,
                                 "%s: rows that repeat a configuration: %zu; "
                                 "its best time counts",
                                 builder->source->name,
                                 builder->nrows - recording->nrows));
    return true;
}
