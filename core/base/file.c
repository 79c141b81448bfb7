#include "core/base/file.h"

#include "core/base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    CHUNK = 64 << 10
};

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_regular(const char *path)
{
    struct stat info;

    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

bool file_is_folder(const char *path)
{
    struct stat info;

    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static bool unreadable(const char *path, struct error *err)
{
    error_format(err, EXIT_BAD_INPUT, -1, "cannot read '%s'", path);
    return false;
}

static bool too_large(const char *path, size_t limit, struct error *err)
{
    return error_input(err, "'%s' is larger than the limit of %zu bytes", path,
                       limit);
}

static ssize_t read_some(int fd, void *data, size_t size)
{
    ssize_t got;

    do
        got = read(fd, data, size);
    while (got < 0 && errno == EINTR);
    return got;
}

/* The size is only a hint: pipes and /proc have none, and files may grow. */
static bool read_open(int fd, const char *path, size_t limit, struct text *text,
                      struct error *err)
{
    struct stat info;

    if (fstat(fd, &info) != 0)
        return unreadable(path, err);
    if ((uint64_t)info.st_size > limit && S_ISREG(info.st_mode))
        return too_large(path, limit, err);
    text->capacity = info.st_size > 0 ? (size_t)info.st_size + 2 : 4096;
    text->data = arena_alloc(text->arena, text->capacity);
    for (;;) {
        if (text->size + 1 == text->capacity) {
            text->capacity *= 2;
            text->data = memcpy(arena_alloc(text->arena, text->capacity),
                                text->data, text->size);
        }
        ssize_t got = read_some(fd, text->data + text->size,
                                text->capacity - text->size - 1);
        if (got <= 0)
            return got == 0 || unreadable(path, err);
        text->size += got;
        if (text->size > limit)
            return too_large(path, limit, err);
    }
}

bool file_read(struct arena *arena, const char *path, size_t limit,
               struct bytes *content, struct error *err)
{
    struct text text = {.arena = arena};
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return unreadable(path, err);

    bool ok = read_open(fd, path, limit, &text, err);
    close(fd);
    *content = text_bytes(&text);
    return ok;
}

static void unmap(void *data)
{
    const struct bytes *mapping = data;

    munmap((void *)mapping->data, mapping->size);
}

bool file_map(struct arena *arena, const char *path, struct bytes *content)
{
    struct stat info;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    *content = bytes_of("");
    if (fd < 0)
        return false;

    bool ok = fstat(fd, &info) == 0;
    if (ok && info.st_size > 0) {
        void *data = mmap(NULL, info.st_size, PROT_READ, MAP_SHARED, fd, 0);

        ok = data != MAP_FAILED;
        if (ok) {
            *content = (struct bytes){data, info.st_size};
            arena_defer(arena, unmap,
                        arena_copy(arena, content, sizeof *content));
        }
    }
    close(fd);
    return ok;
}

bool file_hash(const char *path, struct key *key, struct error *err)
{
    char chunk[CHUNK];
    ssize_t got;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return unreadable(path, err);

    XXH3_state_t *state = XXH3_createState();
    XXH3_128bits_reset(state);
    while ((got = read_some(fd, chunk, sizeof chunk)) > 0)
        XXH3_128bits_update(state, chunk, got);

    bool ok = got == 0 || unreadable(path, err);
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    *key = (struct key){hash.high64, hash.low64};
    XXH3_freeState(state);
    close(fd);
    return ok;
}

static bool changed_since(const struct stat *info, double date_s)
{
    /* File times come from a clock that ticks every few milliseconds; on some
     * file systems, every two seconds. */
    double tick_s = info->st_ctim.tv_nsec ? 0.011 : 2;
    double changed_s = (double)info->st_ctime + 1e-9 * info->st_ctim.tv_nsec;
    /* A time far in the future is another machine's clock, not an edit. */
    return changed_s + tick_s >= date_s && changed_s < clock_date_s() + 60;
}

bool file_changed_since(const char *path, double date_s)
{
    struct stat info;

    return stat(path, &info) != 0 || changed_since(&info, date_s);
}

bool file_stamp(const char *path, struct key *stamp)
{
    struct stat info;

    *stamp = (struct key){0};
    if (stat(path, &info) != 0)
        return false;

    const uint64_t facts[] = {
        info.st_dev,          info.st_ino,          info.st_size,
        info.st_mtime,        info.st_mtim.tv_nsec, info.st_ctime,
        info.st_ctim.tv_nsec,
    };
    *stamp = key_of(facts, sizeof facts);
    return !changed_since(&info, clock_date_s());
}

static int create_beside(struct arena *arena, const char *path, char **tmp,
                         struct error *err)
{
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;

    *tmp = arena_printf(arena, "%s.%d-%.0f.tmp", path, (int)getpid(),
                        clock_ms() * 1e6);

    int fd = open(*tmp, flags, 0666);
    if (fd < 0 && errno == ENOENT && folder_make(path_folder(arena, path), err))
        fd = open(*tmp, flags, 0666);
    return fd;
}

bool file_write(const char *path, struct bytes content, struct error *err)
{
    struct arena arena = {0};
    char *tmp;
    int fd = create_beside(&arena, path, &tmp, err);
    bool ok = fd >= 0 && write_all(fd, content.data, content.size);

    if (fd >= 0)
        ok = close(fd) == 0 && ok && rename(tmp, path) == 0;
    if (!ok) {
        (void)error_system(err, "cannot write '%s'", path);
        unlink(tmp);
    }
    arena_free(&arena);
    return ok;
}

bool file_holds(const char *path, struct bytes content)
{
    struct stat info;
    struct error ignored;
    struct key key;

    return stat(path, &info) == 0 && (size_t)info.st_size == content.size &&
           file_hash(path, &key, &ignored) &&
           key_equal(key, key_of(content.data, content.size));
}

bool file_update(const char *path, struct bytes content, struct error *err)
{
    return file_holds(path, content) || file_write(path, content, err);
}

/* A device or a pipe must be written to, not replaced. */
static bool write_special(const char *path, struct bytes content,
                          struct error *err)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && write_all(fd, content.data, content.size)) ||
              error_system(err, "cannot write '%s'", path);

    if (fd >= 0)
        close(fd);
    return ok;
}

bool file_output(const char *path, struct bytes content, struct error *err)
{
    struct arena arena = {0};
    struct stat info;

    if (!path || strcmp(path, "-") == 0) {
        fflush(stdout);
        return write_all(STDOUT_FILENO, content.data, content.size) ||
               error_system(err, "cannot write the output");
    }
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return write_special(path, content, err);

    const char *target = path_real(&arena, path); /* a link stays a link */
    bool ok = file_update(target ? target : path, content, err);
    arena_free(&arena);
    return ok;
}

char *folder_make_temporary(struct arena *arena, const char *prefix,
                            struct error *err)
{
    const char *named = getenv("TMPDIR");
    const char *parent = named ? path_real(arena, named) : NULL;
    char *folder = path_join(arena, parent ? parent : "/tmp",
                             arena_printf(arena, "%sXXXXXX", prefix));

    if (mkdtemp(folder))
        return folder;
    (void)error_system(err, "cannot make '%s'", folder);
    return NULL;
}

bool folder_make(const char *path, struct error *err)
{
    struct arena arena = {0};
    bool ok = mkdir(path, 0777) == 0 || errno == EEXIST;

    if (!ok && errno == ENOENT && strchr(path, '/'))
        ok = folder_make(path_folder(&arena, path), err) &&
             (mkdir(path, 0777) == 0 || errno == EEXIST);
    if (!ok)
        (void)error_system(err, "cannot make the folder '%s'", path);
    arena_free(&arena);
    return ok;
}

struct strings folder_list(struct arena *arena, const char *path)
{
    struct strings names = {0};
    DIR *folder = opendir(path);

    if (!folder)
        return names;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            strings_add(arena, &names, arena_strdup(arena, entry->d_name));
    closedir(folder);
    strings_sort(&names);
    return names;
}

static int remove_entry(const char *path, const struct stat *info, int type,
                        struct FTW *place)
{
    (void)info, (void)type, (void)place;
    remove(path);
    return 0;
}

void tree_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static int remove_inner_entry(const char *path, const struct stat *info,
                              int type, struct FTW *place)
{
    if (place->level == 0 && type == FTW_DP)
        return 0;
    return remove_entry(path, info, type, place);
}

bool folder_make_empty(const char *path, struct error *err)
{
    nftw(path, remove_inner_entry, 16, FTW_DEPTH | FTW_PHYS);
    return folder_make(path, err);
}

bool write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = write(fd, (const char *)data + done, size - done);

        if (put < 0 && errno != EINTR)
            return false;
        done += put > 0 ? put : 0;
    }
    return true;
}

bool read_all(int fd, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = read_some(fd, (char *)data + done, size - done);

        if (got == 0)
            errno = 0;
        if (got <= 0)
            return false;
        done += got;
    }
    return true;
}
