#include "backends/gpu/library.h"

#include "core/base/file.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void *library_open(const char *const *names, struct error *err)
{
    for (size_t i = 0; names[i]; i++) {
        void *library = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);

        if (library)
            return library;
        if (i == 0)
            (void)error_job(err, "%s", dlerror());
    }
    return NULL;
}

static bool import_one(void *library, const struct import *import, void *table)
{
    void *function = dlsym(library, import->symbol);

    memcpy((char *)table + import->offset, &function, sizeof function);
    return function != NULL;
}

bool library_import(void *library, const struct import *imports, void *table,
                    struct error *err)
{
    for (; imports->symbol; imports++)
        if (!import_one(library, imports, table))
            return error_job(err, "%s; the library may be too old", dlerror());
    return true;
}

void library_import_optional(void *library, const struct import *imports,
                             void *table)
{
    for (; imports->symbol; imports++)
        import_one(library, imports, table);
}

static void hash_metadata(struct hasher *hasher, const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return;
    hash_text(hasher, "file", path);
    hash_int(hasher, "size", status.st_size);
    hash_int(hasher, "changed", status.st_ctime);
}

static void hash_search_path(struct arena *arena, struct hasher *hasher,
                             const char *const *libraries)
{
    const char *variable = getenv("LD_LIBRARY_PATH");
    char *rest = arena_strdup(arena, variable ? variable : "");

    hash_text(hasher, "LD_LIBRARY_PATH", variable);
    hash_text(hasher, "LD_PRELOAD", getenv("LD_PRELOAD"));
    hash_metadata(hasher, "/etc/ld.so.cache");
    for (char *folder; (folder = strsep(&rest, ":"));)
        for (size_t i = 0; *folder && libraries[i]; i++)
            hash_metadata(hasher, path_join(arena, folder, libraries[i]));
}

static void hash_path(struct arena *arena, struct hasher *hasher,
                      const char *path)
{
    struct strings names = folder_list(arena, path);
    struct bytes content;
    struct error ignored;

    if (names.count > 0)
        hash_list(hasher, path, &names);
    else if (file_read(arena, path, 1 << 16, &content, &ignored))
        hash_bytes(hasher, path, content);
}

void library_fingerprint(const struct traces *traces, struct hasher *hasher)
{
    struct arena arena = {0};

    hash_search_path(&arena, hasher, traces->libraries);
    for (const char *const *name = traces->variables; *name; name++)
        hash_text(hasher, *name, getenv(*name));
    for (const char *const *path = traces->paths; *path; path++)
        hash_path(&arena, hasher, *path);
    arena_free(&arena);
}
