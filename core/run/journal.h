/* What the edges of one ninja tell each other, in the run's state folder. None
 * of it is a result of a candidate, so losing it loses no work. */
#pragma once

#include "core/run/job.h"

/* The configurations that a round's edges work on, by slot. */
enum {
    BASELINE_ROUND = -1,
    FORESEEN_ROUND = 1 << 30, /* compiled ahead, and never timed as such */
    REFERENCE_ROUND,          /* the baseline, for its reference's compile */
};

bool batch_write(const struct job *job, int round,
                 const struct value *const *configs, size_t count,
                 struct error *err);
/* The slot's configuration as a JSON array; false if the slot is unused. It
 * needs no run, so that an unused slot costs little. */
bool batch_read(struct arena *arena, const char *folder, size_t job, int round,
                size_t slot, const cJSON **values);
const struct value *batch_config(const struct job *job, const cJSON *values);

enum note_kind {
    NOTE_BEST,     /* `value` is the lowest cost so far */
    NOTE_BASELINE, /* `value` is its time on `device`, found in `took_ms` */
    NOTE_SEARCH,   /* by `at_ms` the search had taken `value` seconds */
    NOTE_NOISE,    /* `value` is how much one heat errs of late */
};

struct note {
    enum note_kind kind;
    uint32_t device;
    double at_ms, value, took_ms;
};

/* Sets `at_ms` to now. */
void note_add(const struct job *job, struct note note);
size_t notes_read(const struct job *job, const struct note **notes);
/* The lowest cost noted; infinite if there is none. */
double notes_best(const struct job *job);
/* The baseline's times on each device that has any. */
size_t notes_tracks(const struct job *job, struct baseline_track **tracks);
/* The largest change, on any device, from its first time to its last. */
double tracks_drift(const struct baseline_track *tracks, size_t count);

/* The timings that lean on a device's latest reading of the baseline, by their
 * shift_key. For whoever holds its lease. Taking them empties the list. */
void leaner_add(const struct job *job, size_t device, struct key key);
size_t leaners_take(const struct job *job, size_t device,
                    const struct key **keys);

enum event_kind {
    EVENT_COMPILED = 'c', /* by recipe key */
    EVENT_TIMED = 't',    /* by measurement key */
    EVENT_TROUBLE = 'x',  /* by trouble_key: why a step could not be done */
    EVENT_WARNING = 'w',
};

/* `text` may be NULL. */
void event_add(const struct run *run, enum event_kind kind, struct key key,
               const char *text);
/* For a candidate's steps; or, with no `config`, the job's own. */
struct key trouble_key(const struct job *job, const struct value *config);

/* For EVENT_TIMED, if the candidate failed as its own reference. */
struct key failed_run_key(const struct job *job, const struct value *config);

struct events {
    struct map by_key; /* the text of each compile, timing and trouble */
    struct strings warnings;
};

void events_read(const struct run *run, struct arena *arena,
                 struct events *events);
