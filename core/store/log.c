#include "core/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KEY_DIGITS = 32,
    SUM_DIGITS = 16,
    /* An edge wants a few records and scans for them; a planner wants most. */
    SCANS_BEFORE_INDEX = 12,
};

struct line {
    struct bytes text;
    struct key key;
    struct line *next; /* under the same key */
};

struct log {
    struct store *store;
    struct key name;
    struct arena arena; /* for what follows, until the log is read again */
    unsigned generation;
    struct bytes *files; /* one for each root */
    size_t scans;
    struct map index;
};

static void close_log(void *data)
{
    arena_free(&((struct log *)data)->arena);
}

struct log *store_log(struct store *store, struct key name)
{
    struct log *log = map_get(&store->logs, name);

    if (!log) {
        log = NEW(store->arena, struct log, 1);
        *log = (struct log){.store = store, .name = name};
        map_put(&store->logs, name, log);
        arena_defer(store->arena, close_log, log);
    }
    return log;
}

static void read_files(struct log *log)
{
    const struct strings *roots = &log->store->roots;

    if (log->generation == log->store->generation)
        return;
    arena_reset(&log->arena);
    log->generation = log->store->generation;
    log->scans = 0;
    log->index = (struct map){.arena = &log->arena};
    log->files = NEW(&log->arena, struct bytes, roots->count);
    /* The writable store comes last, as the newest. */
    for (size_t i = 0; i < roots->count; i++)
        file_map(&log->arena,
                 store_path(&log->arena, roots->items[i], "logs", log->name),
                 &log->files[roots->count - 1 - i]);
}

static struct bytes line_at(struct bytes file, const char *start)
{
    size_t left = file.data + file.size - start;
    const char *end = memchr(start, '\n', left);

    return (struct bytes){start, end ? (size_t)(end - start) : left};
}

/* In two passes, so that the map is made once and at its full size. */
static void build_index(struct log *log)
{
    struct line *oldest = NULL, **end = &oldest;
    size_t count = 0;

    for (size_t i = 0; i < log->store->roots.count; i++) {
        struct bytes file = log->files[i];

        for (size_t at = 0; at < file.size;) {
            struct bytes text = line_at(file, file.data + at);
            struct key key;

            at += text.size + 1;
            if (text.size < KEY_DIGITS || !key_parse(text.data, &key))
                continue;
            *end = NEW(&log->arena, struct line, 1);
            **end = (struct line){.text = text, .key = key};
            end = &(*end)->next;
            count++;
        }
    }
    map_reserve(&log->index, count);
    for (struct line *line = oldest, *later; line; line = later) {
        later = line->next;
        line->next = map_get(&log->index, line->key);
        map_put(&log->index, line->key, line);
    }
}

static struct line *scan(const struct log *log, struct arena *arena,
                         struct key key)
{
    struct key_hex hex = key_hex(key);
    struct line *newest = NULL;

    for (size_t i = 0; i < log->store->roots.count; i++) {
        struct bytes file = log->files[i];
        const char *at = file.data, *end = file.data + file.size;

        while ((at = memmem(at, end - at, hex.text, KEY_DIGITS))) {
            if (at == file.data || at[-1] == '\n') {
                struct line *line = NEW(arena, struct line, 1);

                *line = (struct line){line_at(file, at), key, newest};
                newest = line;
            }
            at += KEY_DIGITS;
        }
    }
    return newest;
}

static struct key_hex checksum(const char *data, size_t size)
{
    return key_hex(key_of(data, size));
}

bool record_check(struct bytes line, struct key *key, struct bytes *json)
{
    if (line.size < KEY_DIGITS + SUM_DIGITS + 2)
        return false;

    size_t covered = line.size - SUM_DIGITS;
    struct key_hex sum = checksum(line.data, covered);
    *json =
        (struct bytes){line.data + KEY_DIGITS + 1, covered - KEY_DIGITS - 2};
    return memcmp(sum.text, line.data + covered, SUM_DIGITS) == 0 &&
           key_parse(line.data, key);
}

static const struct line *find_lines(struct log *log, struct arena *arena,
                                     struct key key)
{
    read_files(log);
    if (++log->scans < SCANS_BEFORE_INDEX)
        return scan(log, arena, key);
    if (log->scans == SCANS_BEFORE_INDEX)
        build_index(log);
    return map_get(&log->index, key);
}

size_t log_find(struct log *log, struct arena *arena, struct key key,
                struct record **records)
{
    const struct line *newest = find_lines(log, arena, key);
    size_t room = 0, count = 0;

    for (const struct line *line = newest; line; line = line->next)
        room++;
    *records = NEW(arena, struct record, room) + room;
    for (const struct line *line = newest; line; line = line->next) {
        struct bytes text;
        const cJSON *json;

        if (record_check(line->text, &key, &text) &&
            (json = json_parse(arena, text))) {
            *--*records = (struct record){json, line->text};
            count++;
        }
    }
    return count;
}

void log_expect(struct log *log, size_t count)
{
    read_files(log);
    if (count >= SCANS_BEFORE_INDEX && log->scans < SCANS_BEFORE_INDEX)
        log->scans = SCANS_BEFORE_INDEX - 1;
}

struct key log_hash(struct log *log)
{
    read_files(log);

    struct hasher hasher = hasher_start(&log->arena, "log");
    for (size_t i = 0; i < log->store->roots.count; i++)
        hash_bytes(&hasher, "file", log->files[i]);
    return hasher_key(&hasher);
}

void log_use(struct log *log, const struct record *record)
{
    if (log->store->on_use)
        log->store->on_use(log->store->context, log->name, record->line);
}

static bool is_still_named(int fd, const char *path)
{
    struct stat opened, named;

    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 &&
           opened.st_ino == named.st_ino && opened.st_dev == named.st_dev;
}

int log_file_lock(const char *path, struct error *err)
{
    enum {
        TRIES = 100
    };

    for (int i = 0; i < TRIES; i++) {
        int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);

        if (fd < 0 && errno == ENOENT) {
            struct arena arena = {0};
            bool made = folder_make(path_folder(&arena, path), err);

            arena_free(&arena);
            if (!made)
                return -1;
            continue;
        }
        if (fd < 0)
            break;
        while (flock(fd, LOCK_EX) != 0 && errno == EINTR)
            continue;
        if (is_still_named(fd, path))
            return fd;
        close(fd);
    }
    (void)error_system(err, "cannot write '%s'", path);
    return -1;
}

bool log_append(struct log *log, struct key key, struct bytes json,
                struct error *err)
{
    struct arena arena = {0};
    struct text line = {.arena = &arena};
    struct key_hex hex = key_hex(key);
    const char *path =
        store_path(&arena, log->store->roots.items[0], "logs", log->name);

    text_printf(&line, "\n%s ", hex.text);
    text_append(&line, json.data, json.size);
    text_char(&line, ' ');
    hex = checksum(line.data + 1, line.size - 1);
    text_append(&line, hex.text, SUM_DIGITS);

    int fd = log_file_lock(path, err);
    bool ok = fd >= 0 && write_all(fd, line.data, line.size);
    if (fd >= 0 && (close(fd) != 0 || !ok))
        ok = error_system(err, "cannot write '%s'", path);
    log->generation = 0;
    arena_free(&arena);
    return ok;
}
