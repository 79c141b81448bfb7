/* The store: a file for each artifact, and append-only logs of records.
 *
 *   v1/artifacts/ab/KEY   named by the hash of its bytes
 *   v1/logs/ab/NAME       lines of "KEY JSON CHECKSUM"
 *   v1/memo/, v1/locks    this machine's own; never shared
 *
 * A record is appended with a newline before it, in one write, so a torn one
 * cannot spoil the next. Nothing is synced: all is verified when it is read,
 * and damage is a miss. Many runs may use one store at once. */
#pragma once

#include "core/base/file.h"
#include "core/base/json.h"

#define STORE_FORMAT "v1"

struct log;

struct store {
    struct arena *arena;
    struct strings roots; /* each ends in STORE_FORMAT; the first is written */
    struct map logs;
    int locks;
    unsigned generation; /* logs read under an older one are read again */
    /* If set, hears of each record that a lookup settles on. */
    void (*on_use)(void *context, struct key log, struct bytes line);
    void *context;
};

struct record {
    const cJSON *json;
    struct bytes line; /* without a newline; valid until the store changes */
};

/* `option`, else $CTUNER_CACHE, else the user's cache folder. */
const char *store_default_path(struct arena *arena, const char *option);

/* Creates nothing until something is written. `shared` may be NULL. */
struct store *store_open(struct arena *arena, const char *path,
                         const struct strings *shared);

/* `kind` is "logs" or "artifacts". */
const char *store_path(struct arena *arena, const char *root, const char *kind,
                       struct key key);

/* Waits until no other process works on `key`, then makes their records
 * visible. The lock ends with the process at the latest. */
bool store_lock(struct store *store, struct key key, struct error *err);
void store_unlock(struct store *store, struct key key);

/* Copies the file in. Writers may race, since equal keys mean equal bytes. */
bool store_put_artifact(struct store *store, const char *path, struct key *key,
                        struct error *err);
/* The path of a sound copy, or NULL. */
const char *store_find_artifact(struct store *store, struct arena *arena,
                                struct key key);

struct log *store_log(struct store *store, struct key name);

/* The sound records under `key`, oldest first. */
size_t log_find(struct log *log, struct arena *arena, struct key key,
                struct record **records);
/* Says that about `count` lookups follow. */
void log_expect(struct log *log, size_t count);
/* Of all that lookups see. */
struct key log_hash(struct log *log);
/* Tells the store's `on_use`. */
void log_use(struct log *log, const struct record *record);
bool log_append(struct log *log, struct key key, struct bytes json,
                struct error *err);

/* Whether `line` is a whole record; if so, gives its key and its JSON. */
bool record_check(struct bytes line, struct key *key, struct bytes *json);

/* Opens a log's file for appending, and locks it; -1 on failure. Whoever
 * replaces or removes the file holds this lock too. */
int log_file_lock(const char *path, struct error *err);
