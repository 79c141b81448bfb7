/* A log as a whole: its lines, whatever they record. */
#pragma once

#include "core/store/store.h"

struct lines {
    struct bytes *items; /* the sound records, oldest first, each once */
    size_t count;
    size_t damaged, repeated;
};

/* Of equal records the last stays, since the newest compile counts. The lines
 * point into `text`. */
struct lines lines_split(struct arena *arena, struct bytes text);
/* Sees no half of a record that is being added. A missing log is empty. */
bool lines_read(struct arena *arena, const char *path, struct lines *lines,
                struct error *err);
/* As a log holds them. */
struct bytes lines_join(struct arena *arena, const struct lines *lines);

/* Whether the record names an artifact. */
bool line_artifact(struct bytes line, struct key *artifact);

/* These three are safe beside writers. The first adds the records that the log
 * lacks, and counts them in `*added`. */
bool log_merge(const char *path, const struct lines *lines, size_t *added,
               struct error *err);
/* Drops damaged and repeated lines, and keeps the date of the last use. */
bool log_compact(const char *path, struct error *err);
bool log_remove(const char *path, struct error *err);
