#include "core/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

const char *store_default_path(struct arena *arena, const char *option)
{
    if (option)
        return option;
    if (variable("CTUNER_CACHE"))
        return variable("CTUNER_CACHE");
    if (variable("XDG_CACHE_HOME"))
        return path_join(arena, variable("XDG_CACHE_HOME"), "ctuner");
    return path_join(arena, variable("HOME") ? variable("HOME") : ".",
                     ".cache/ctuner");
}

static void close_locks(void *data)
{
    const struct store *store = data;

    if (store->locks >= 0)
        close(store->locks);
}

struct store *store_open(struct arena *arena, const char *path,
                         const struct strings *shared)
{
    struct store *store = NEW(arena, struct store, 1);

    *store = (struct store){
        .arena = arena, .logs = {.arena = arena}, .locks = -1, .generation = 1};
    strings_add(arena, &store->roots, path_join(arena, path, STORE_FORMAT));
    for (size_t i = 0; shared && i < shared->count; i++)
        strings_add(arena, &store->roots,
                    path_join(arena, shared->items[i], STORE_FORMAT));
    arena_defer(arena, close_locks, store);
    return store;
}

const char *store_path(struct arena *arena, const char *root, const char *kind,
                       struct key key)
{
    struct key_hex hex = key_hex(key);

    return arena_printf(arena, "%s/%s/%.2s/%s", root, kind, hex.text, hex.text);
}

/* One byte of one empty file stands for a key, so locks leave nothing behind.
 */
static int set_lock(const struct store *store, struct key key, short type)
{
    struct flock lock = {.l_type = type,
                         .l_whence = SEEK_SET,
                         .l_start = (off_t)(key.low >> 2),
                         .l_len = 1};
    int result;

    do
        result = fcntl(store->locks, F_SETLKW, &lock);
    while (result != 0 && errno == EINTR);
    return result;
}

bool store_lock(struct store *store, struct key key, struct error *err)
{
    const char *root = store->roots.items[0];

    if (store->locks < 0) {
        const char *path = path_join(store->arena, root, "locks");

        if (!folder_make(root, err))
            return false;
        store->locks = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (store->locks < 0)
            return error_system(err, "cannot open '%s'", path);
    }
    /* Where locks do not work, the worst outcome is a step done twice. */
    set_lock(store, key, F_WRLCK);
    store->generation++;
    return true;
}

void store_unlock(struct store *store, struct key key)
{
    if (store->locks >= 0)
        set_lock(store, key, F_UNLCK);
}

bool store_put_artifact(struct store *store, const char *path, struct key *key,
                        struct error *err)
{
    struct arena arena = {0};
    struct bytes content;
    bool ok = file_map(&arena, path, &content) ||
              error_system(err, "cannot read '%s'", path);

    if (ok) {
        *key = key_of(content.data, content.size);
        ok = file_update(
            store_path(&arena, store->roots.items[0], "artifacts", *key),
            content, err);
    }
    arena_free(&arena);
    return ok;
}

const char *store_find_artifact(struct store *store, struct arena *arena,
                                struct key key)
{
    for (size_t i = 0; i < store->roots.count; i++) {
        const char *path =
            store_path(arena, store->roots.items[i], "artifacts", key);
        struct error ignored;
        struct key found;

        if (file_hash(path, &found, &ignored) && key_equal(found, key))
            return path;
    }
    return NULL;
}
