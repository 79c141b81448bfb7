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

void ordinals_list(struct arena *arena, const char *scheme, int count,
                   struct strings *uris)
{
    for (int i = 0; i < count; i++)
        strings_add(arena, uris, arena_printf(arena, "%s://%d", scheme, i));
}

bool ordinal_parse(const char *scheme, const char *uri, int *ordinal,
                   struct error *err)
{
    if (starts_with(uri, scheme) && starts_with(uri + strlen(scheme), "://")) {
        const char *digits = uri + strlen(scheme) + 3;
        size_t length = strspn(digits, "0123456789");

        if (length > 0 && length < 7 && digits[length] == '\0') {
            *ordinal = (int)strtol(digits, NULL, 10);
            return true;
        }
    }
    return error_input(err,
                       "'%s' is not a device of the %s back end; its devices "
                       "are %s://0, %s://1 and so on",
                       uri, scheme, scheme, scheme);
}

bool ordinal_check(const char *scheme, int ordinal, int count,
                   struct error *err)
{
    if (ordinal < count)
        return true;
    if (count == 0)
        return error_input(err, "there is no %s://%d: no %s device is visible",
                           scheme, ordinal, scheme);
    return error_input(err, "there is no %s://%d: the last one is %s://%d",
                       scheme, ordinal, scheme, count - 1);
}

const char *uuid_text(struct arena *arena, const unsigned char uuid[16])
{
    struct text text = {.arena = arena};

    text_add(&text, "GPU");
    for (int i = 0; i < 16; i++) {
        if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10)
            text_char(&text, '-');
        text_printf(&text, "%02x", uuid[i]);
    }
    return text_string(&text);
}
