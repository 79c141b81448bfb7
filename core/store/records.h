/* What the logs hold. A `find` that returns false is a miss; what it fills
 * lives in `arena`. A timeout is a miss under a higher limit. */
#pragma once

#include "core/store/store.h"
#include "core/value.h"
#include "core/verdict.h"

/* What a lookup will accept. */
struct demand {
    double limit_s; /* the timeout now in force */
    int64_t epoch;  /* nothing measured before this --remeasure */
};

/* Tells whether the headers that a compile read are as they were. */
struct header_cache {
    struct arena *arena;
    const char *folder; /* where relative paths start */
    struct map files, lists;
    struct strings names; /* of `files` */
};

struct header_cache header_cache_new(struct arena *arena, const char *folder);
/* As it was when first asked for; zero if the file cannot be read. */
struct key header_hash(struct header_cache *cache, const char *name);

/* Stores the files with their hashes as they are now, and gives the list's key:
 * zero if it is empty. Fails if one may have changed since `since_s`, and then
 * sets `*unsettled`. */
bool headers_add(struct log *log, struct header_cache *cache,
                 const struct strings *headers, const struct strings *absent,
                 double since_s, struct key *list, bool *unsettled,
                 struct error *err);
/* NULL if all match; else what differs: "tile.h changed". */
const char *headers_mismatch(struct log *log, struct header_cache *cache,
                             struct key list);

struct compile_record {
    struct verdict verdict;
    struct key artifact;
    struct key headers;
    const char *log; /* of a compile that worked; may be NULL */
    struct bindings resources;
};

bool compile_find(struct log *log, struct header_cache *cache,
                  struct arena *arena, struct key recipe, double limit_s,
                  struct compile_record *record);
bool compile_add(struct log *log, struct key recipe, double limit_s,
                 const struct compile_record *record, struct error *err);

/* A run of the reference. The outputs are computed again when needed. */
struct expected_record {
    struct verdict verdict;
    struct key outputs;
    struct strings warnings;
};

bool expected_find(struct log *log, struct arena *arena, struct key key,
                   double limit_s, struct expected_record *record);
bool expected_add(struct log *log, struct key key, double limit_s,
                  const struct expected_record *record, struct error *err);

struct timing_record {
    struct verdict verdict;
    int64_t epoch;
    double time_ms;
    double noise;        /* standard error, as a share; NAN from one heat */
    const char *samples; /* milliseconds, with spaces between */
    size_t nsamples;
    const char *stopped; /* why sampling stopped */
    /* A baseline, by its measurement key, and its time on that device then. */
    struct key yardstick;
    double yardstick_ms;
};

/* If a record is there but falls short of `demand`, gives false and still its
 * epoch: one that is to replace it must have no earlier one. */
bool timing_find(struct log *log, struct arena *arena, struct key key,
                 struct demand demand, struct timing_record *record);
bool timing_add(struct log *log, struct key key, struct demand demand,
                const struct timing_record *record, struct error *err);

/* The device's next reading of the baseline was `factor` times the timing's
 * yardstick: so the timing may be too long by as much. 1 if none is stored. */
struct key shift_key(struct key measurement,
                     const struct timing_record *timing);
double shift_find(struct log *log, struct arena *arena, struct key key);
bool shift_add(struct log *log, struct key key, double factor,
               struct error *err);

struct race_entry {
    struct key key; /* its measurement key */
    struct verdict verdict;
    double time_ms, speedup, low, high;
    bool tied;
    const char *samples; /* one time for each heat */
};

struct race_record {
    double baseline_ms;
    double drift; /* of the run that held the race */
    size_t heats;
    bool beaten;                /* the first entry is shown to beat it */
    struct race_entry *entries; /* finalists, best first; then any failures */
    size_t nentries;
};

bool race_find(struct log *log, struct arena *arena, struct key key,
               double limit_s, struct race_record *record);
bool race_add(struct log *log, struct key key, double limit_s,
              const struct race_record *record, struct error *err);

/* A batch that a search proposed; an empty one says that it stopped. */
struct round_record {
    struct bindings *configs;
    size_t nconfigs;
    double spent_s; /* by the search, before this round */
};

bool round_find(struct log *log, struct arena *arena, struct key key,
                struct round_record *record);
bool round_add(struct log *log, struct key key,
               const struct round_record *record, struct error *err);
