#include "core/base/file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *path_join(struct arena *arena, const char *folder, const char *name)
{
    struct text path = {.arena = arena};

    if (*name != '/' && *folder) {
        text_add(&path, folder);
        if (!ends_with(folder, "/"))
            text_char(&path, '/');
    }
    text_add(&path, name);
    return path.data;
}

char *path_folder(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');

    if (!slash)
        return arena_strdup(arena, ".");
    return arena_copy(arena, path, slash == path ? 1 : slash - path);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

char *path_real(struct arena *arena, const char *path)
{
    char real[PATH_MAX];

    return realpath(path, real) ? arena_strdup(arena, real) : NULL;
}

char *path_relative(struct arena *arena, const char *from, const char *to)
{
    struct text path = {.arena = arena};
    size_t shared = 0;

    from = path_join(arena, from, "");
    to = path_join(arena, to, "");
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/')
            shared = i + 1;
    for (from += shared; *from; from++)
        if (*from == '/')
            text_add(&path, "../");
    text_add(&path, to + shared);
    if (!path.size)
        return arena_strdup(arena, ".");
    path.data[path.size - 1] = '\0';
    return path.data;
}

static bool is_program(const char *path)
{
    return file_is_regular(path) && access(path, X_OK) == 0;
}

char *path_of_program(struct arena *arena, const char *folder, const char *name)
{
    const char *list = getenv("PATH");

    if (strchr(name, '/'))
        list = "";
    else if (!list)
        list = "/bin:/usr/bin";
    for (;; list++) {
        size_t length = strcspn(list, ":");
        char *path = path_join(arena, arena_copy(arena, list, length), name);

        path = path_join(arena, folder ? folder : ".", path);
        if (is_program(path))
            return path;
        list += length;
        if (!*list)
            return NULL;
    }
}

char *path_of_sibling(struct arena *arena, const char *name)
{
    char self[PATH_MAX] = "";

    if (readlink("/proc/self/exe", self, sizeof self - 1) <= 0)
        return arena_strdup(arena, name);
    return path_join(arena, path_folder(arena, self), name);
}
