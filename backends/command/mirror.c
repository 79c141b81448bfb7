#include "backends/command/mirror.h"

#include "core/base/file.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As a path under the root: without "." and "..", which stops there. */
static const char *normal_path(struct arena *arena, const char *path)
{
    char *out = arena_alloc(arena, strlen(path) + 2);
    size_t size = 0;

    while (*path) {
        size_t length = strcspn(path, "/");

        if (length == 2 && starts_with(path, "..")) {
            while (size > 0 && out[--size] != '/')
                continue;
        } else if (length > 1 || (length == 1 && *path != '.')) {
            out[size++] = '/';
            memcpy(out + size, path, length);
            size += length;
        }
        path += length + (path[length] == '/');
    }
    out[size] = '\0';
    return out;
}

/* The key of the file at `path` when it was first seen; zero if missing. */
static struct key *key_at(struct map *known, const char *path)
{
    struct key name = key_of(path, strlen(path));
    struct key *key = map_get(known, name);
    struct error err;

    if (!key) {
        key = NEW(known->arena, struct key, 1);
        if (!file_hash(path, key, &err))
            *key = (struct key){0};
        map_put(known, name, key);
    }
    return key;
}

static bool is_all_here(struct arena *arena, const struct script *script,
                        struct map *known)
{
    for (size_t i = 0; i < script->files.count; i++) {
        const struct keyed_file *file = &script->files.items[i];
        const char *path = path_join(arena, script->folder, file->path);

        if (*file->path != '/' && !key_equal(*key_at(known, path), file->key))
            return false;
    }
    return access(script->folder, X_OK) == 0;
}

static bool copy_in(const struct run_request *request, struct key key,
                    const char *path, struct error *err)
{
    const char *fetched = request->fetch(key, err);
    struct arena arena = {0};
    struct bytes content;
    bool copied = fetched &&
                  file_read(&arena, fetched, SIZE_MAX / 2, &content, err) &&
                  file_write(path, content, err);

    arena_free(&arena);
    return copied && (chmod(path, S_IRWXU) == 0 ||
                      error_system(err, "cannot make %s executable", path));
}

bool mirror_folder(const struct run_request *request,
                   const struct script *script, struct map *known,
                   const char **folder, struct error *err)
{
    struct arena *arena = request->arena;

    *folder = script->folder;
    if (is_all_here(arena, script, known))
        return true;
    *folder = arena_printf(arena, "%s/copy%s", request->folder,
                           normal_path(arena, script->folder));
    for (size_t i = 0; i < script->files.count; i++) {
        const struct keyed_file *file = &script->files.items[i];
        const char *path = arena_printf(
            arena, "%s/copy%s", request->folder,
            normal_path(arena, path_join(arena, script->folder, file->path)));
        struct key *key = key_at(known, path);

        if (*file->path == '/' || key_equal(*key, file->key))
            continue;
        if (!copy_in(request, file->key, path, err))
            return false;
        *key = file->key;
    }
    return folder_make(*folder, err);
}
