#include "core/store/use.h"

#include "core/base/clock.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Whether a build on another machine is alive cannot be seen from here. */
static const double ASSUMED_ALIVE_S = 24 * 60 * 60;
/* A run with nothing to do should not pay a call for each artifact. */
static const double FRESH_FOR_S = 60 * 60;

static struct key upkeep_key(void)
{
    return key_of("upkeep", strlen("upkeep"));
}

/* Stands for the place in which process numbers have their meaning. */
static const char *machine_prefix(struct arena *arena)
{
    struct hasher hasher = hasher_start(arena, "machine 1");
    struct bytes boot = bytes_of("");
    struct stat space = {0};
    struct error ignored;

    file_read(arena, "/proc/sys/kernel/random/boot_id", 256, &boot, &ignored);
    stat("/proc/self/ns/pid", &space);
    hash_bytes(&hasher, "boot", boot);
    hash_int(&hasher, "namespace", (int64_t)space.st_ino);
    return arena_printf(arena, "%.16s-", key_hex(hasher_key(&hasher)).text);
}

static const char *runs_folder(struct arena *arena, const struct store *store)
{
    return path_join(arena, store->roots.items[0], "runs");
}

static const char *mark_path(struct arena *arena, const struct store *store,
                             struct process_id owner)
{
    return arena_printf(arena, "%s/%s%d-%llu", runs_folder(arena, store),
                        machine_prefix(arena), (int)owner.pid,
                        (unsigned long long)owner.started);
}

static void touch_all(const struct store *store, const char *kind,
                      const struct key *keys, size_t count)
{
    struct arena arena = {0};

    for (size_t i = 0; i < count; i++) {
        utimensat(AT_FDCWD,
                  store_path(&arena, store->roots.items[0], kind, keys[i]),
                  NULL, 0);
        arena_reset(&arena);
    }
    arena_free(&arena);
}

void store_note_artifacts(struct store *store, const struct key *keys,
                          size_t count)
{
    if (!count)
        return;

    struct key_hex list = key_hex(key_of(keys, count * sizeof *keys));
    const char *memo = arena_printf(store->arena, "%s/memo/%s",
                                    store->roots.items[0], list.text);
    struct error ignored;
    struct stat info;

    if (stat(memo, &info) == 0 &&
        clock_date_s() - (double)info.st_mtime < FRESH_FOR_S)
        return;
    touch_all(store, "artifacts", keys, count);
    file_write(memo, bytes_of(""), &ignored);
}

void store_enter(struct store *store, struct process_id owner,
                 const struct key *logs, size_t count)
{
    struct arena arena = {0};
    struct error ignored;

    if (!store_lock(store, upkeep_key(), &ignored))
        return;
    file_write(mark_path(&arena, store, owner), bytes_of(""), &ignored);
    touch_all(store, "logs", logs, count);
    store_release(store);
    arena_free(&arena);
}

void store_leave(struct store *store, struct process_id owner)
{
    struct arena arena = {0};

    unlink(mark_path(&arena, store, owner));
    arena_free(&arena);
}

static bool is_alive(const char *name, const char *here, double since_s)
{
    struct process_id owner;
    char *end;

    if (!starts_with(name, here))
        return clock_date_s() - since_s < ASSUMED_ALIVE_S;
    owner.pid = (pid_t)strtol(name + strlen(here), &end, 10);
    owner.started = *end ? strtoull(end + 1, NULL, 10) : 0;
    return process_alive(owner);
}

bool store_hold(struct store *store, double *busy_since_s, struct error *err)
{
    if (!store_lock(store, upkeep_key(), err))
        return false;

    struct arena arena = {0};
    const char *folder = runs_folder(&arena, store);
    const char *here = machine_prefix(&arena);
    struct strings names = folder_list(&arena, folder);

    *busy_since_s = INFINITY;
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(&arena, folder, names.items[i]);
        struct stat info;

        if (stat(path, &info) != 0)
            continue;

        double since_s = (double)info.st_mtime + 1e-9 * info.st_mtim.tv_nsec;
        if (is_alive(names.items[i], here, since_s))
            *busy_since_s = fmin(*busy_since_s, since_s);
        else
            unlink(path);
    }
    arena_free(&arena);
    return true;
}

void store_release(struct store *store)
{
    store_unlock(store, upkeep_key());
}
