#include "report/cache/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* False if `seen` had the line already. */
static bool remember(struct map *seen, struct bytes line)
{
    size_t before = seen->count;

    map_put(seen, key_of(line.data, line.size), seen);
    return seen->count > before;
}

static void reverse(struct lines *lines)
{
    for (size_t i = 0; i < lines->count / 2; i++) {
        struct bytes *other = &lines->items[lines->count - 1 - i];
        struct bytes line = lines->items[i];

        lines->items[i] = *other;
        *other = line;
    }
}

struct lines lines_split(struct arena *arena, struct bytes text)
{
    struct map seen = {.arena = arena};
    struct lines lines = {0};

    for (size_t end = text.size; end > 0;) {
        const char *newline = memrchr(text.data, '\n', end);
        size_t start = newline ? (size_t)(newline - text.data) + 1 : 0;
        struct bytes line = {text.data + start, end - start}, json;
        struct key key;

        end = start - (start > 0);
        if (!line.size)
            continue;
        if (!record_check(line, &key, &json))
            lines.damaged++;
        else if (!remember(&seen, line))
            lines.repeated++;
        else
            PUSH(arena, lines.items, lines.count) = line;
    }
    reverse(&lines);
    return lines;
}

static bool map_lines(struct arena *arena, const char *path,
                      struct lines *lines, struct error *err)
{
    struct bytes text;
    bool ok = file_map(arena, path, &text) || errno == ENOENT ||
              error_system(err, "cannot read '%s'", path);

    *lines = lines_split(arena, text);
    return ok;
}

bool lines_read(struct arena *arena, const char *path, struct lines *lines,
                struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    while (fd >= 0 && flock(fd, LOCK_SH) != 0 && errno == EINTR)
        continue;

    bool ok = map_lines(arena, path, lines, err);
    if (fd >= 0)
        close(fd);
    return ok;
}

struct bytes lines_join(struct arena *arena, const struct lines *lines)
{
    struct text text = {.arena = arena};

    for (size_t i = 0; i < lines->count; i++) {
        text_char(&text, '\n');
        text_append(&text, lines->items[i].data, lines->items[i].size);
    }
    return text_bytes(&text);
}

bool line_artifact(struct bytes line, struct key *artifact)
{
    static const char member[] = "\"artifact\"";
    struct arena arena = {0};
    struct bytes json;
    struct key key;
    bool found = memmem(line.data, line.size, member, strlen(member)) &&
                 record_check(line, &key, &json) &&
                 json_get_key(json_parse(&arena, json), "artifact", artifact);

    arena_free(&arena);
    return found;
}

static struct lines subtract(struct arena *arena, const struct lines *lines,
                             const struct lines *present)
{
    struct map seen = {.arena = arena};
    struct lines rest = {0};

    for (size_t i = 0; i < present->count; i++)
        remember(&seen, present->items[i]);
    for (size_t i = 0; i < lines->count; i++)
        if (remember(&seen, lines->items[i]))
            PUSH(arena, rest.items, rest.count) = lines->items[i];
    return rest;
}

bool log_merge(const char *path, const struct lines *lines, size_t *added,
               struct error *err)
{
    struct arena arena = {0};
    struct lines present;
    int fd = log_file_lock(path, err);

    if (fd < 0)
        return false;

    bool ok = map_lines(&arena, path, &present, err);
    struct lines missing = subtract(&arena, lines, &present);
    struct bytes text = lines_join(&arena, &missing);
    ok = ok && (write_all(fd, text.data, text.size) ||
                error_system(err, "cannot write '%s'", path));
    if (close(fd) != 0 && ok)
        ok = error_system(err, "cannot write '%s'", path);
    *added += missing.count;
    arena_free(&arena);
    return ok;
}

bool log_compact(const char *path, struct error *err)
{
    struct arena arena = {0};
    struct lines lines;
    struct stat before;
    int fd = log_file_lock(path, err);

    if (fd < 0)
        return false;

    bool ok = map_lines(&arena, path, &lines, err) &&
              file_write(path, lines_join(&arena, &lines), err);
    if (ok && fstat(fd, &before) == 0) {
        chmod(path, before.st_mode);
        utimensat(AT_FDCWD, path,
                  (struct timespec[]){before.st_atim, before.st_mtim}, 0);
    }
    close(fd);
    arena_free(&arena);
    return ok;
}

bool log_remove(const char *path, struct error *err)
{
    int fd = log_file_lock(path, err);

    if (fd < 0)
        return false;

    bool ok =
        unlink(path) == 0 || error_system(err, "cannot remove '%s'", path);
    close(fd);
    return ok;
}
