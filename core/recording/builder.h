/* What the readers of each format share. */
#pragma once

#include "core/recording/recording.h"

struct builder {
    struct arena *arena;   /* the recording's */
    struct arena *scratch; /* lasts while the file is read */
    const struct source *source;
    struct error *err;
    struct recording *recording;
    uint32_t *cells; /* the rows so far, as they came */
    size_t ncells;
    struct recorded *outcomes;
    size_t nrows;
};

/* Each copies what it keeps. `offset` is the place for an error. */
bool builder_add_column(struct builder *builder, const char *name,
                        size_t offset);
/* A row that was never measured, or is outside the space, is left out. */
bool builder_add_row(struct builder *builder, const struct value *config,
                     struct recorded outcome, size_t offset);
/* Of rows that repeat a configuration, the best stays. */
bool builder_finish(struct builder *builder);

/* The index of `value`, which is added if it is new. */
uint32_t column_add(struct arena *arena, struct column *column,
                    struct value value);

/* Reads our words for a status and those of other tuners, in any case. */
bool status_from_word(const char *word, enum status *status);
/* A time that is 0, not finite, or a tuner's stand-in for that, is a failure.
 */
struct recorded outcome_of_time(double time_ms);
struct recorded outcome_of_failure(enum status status);

bool read_table_recording(struct builder *builder);
bool read_json_recording(struct builder *builder);
