/* Writes an archive. Equal contents give equal bytes. */
#include "report/cache/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct packer {
    struct arena *arena;
    struct archive *archive;
    const char *path;
    const char *tmp; /* NULL if `path` is written in place */
    int fd;
    struct contents contents;
};

static void abandon(void *data)
{
    struct packer *packer = data;

    archive_write_free(packer->archive);
    if (packer->fd >= 0)
        close(packer->fd);
    if (packer->tmp)
        unlink(packer->tmp);
}

static bool cannot_write(const struct packer *packer, struct error *err)
{
    int number = archive_errno(packer->archive);
    const char *why = archive_error_string(packer->archive);

    return error_job(err, "cannot write '%s': %s", packer->path,
                     number > 0 ? strerror(number)
                     : why      ? why
                                : "unknown cause");
}

static bool open_output(struct packer *packer, struct error *err)
{
    struct arena *arena = packer->arena;
    const char *real = path_real(arena, packer->path);
    struct stat info;

    if (strcmp(packer->path, "-") == 0) {
        if (isatty(STDOUT_FILENO))
            return error_input(err, "an archive is not for a terminal");
        packer->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (stat(packer->path, &info) == 0 && !S_ISREG(info.st_mode)) {
        packer->fd = open(packer->path, O_WRONLY | O_CLOEXEC);
    } else {
        packer->path = real ? real : packer->path; /* a link stays a link */
        if (!folder_make(path_folder(arena, packer->path), err))
            return false;
        packer->tmp = arena_printf(arena, "%s.%d.tmp", packer->path, getpid());
        packer->fd =
            open(packer->tmp, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    }
    return packer->fd >= 0 ||
           error_system(err, "cannot write '%s'", packer->path);
}

static int choose_filter(struct archive *archive, const char *path)
{
    if (ends_with(path, ".tar"))
        return ARCHIVE_OK;
    if (!ends_with(path, ".gz") && !ends_with(path, ".tgz"))
        return archive_write_add_filter_zstd(archive);

    int result = archive_write_add_filter_gzip(archive);
    archive_write_set_filter_option(archive, "gzip", "timestamp", NULL);
    return result;
}

static bool add_file(struct packer *packer, const char *name,
                     struct bytes content, struct error *err)
{
    if (content.size > ARCHIVE_FILE_LIMIT)
        return error_input(err,
                           "'%s' is larger than an archive's limit of %d "
                           "bytes a file",
                           name, ARCHIVE_FILE_LIMIT);
    if (packer->contents.logs + packer->contents.artifacts >
        ARCHIVE_COUNT_LIMIT)
        return error_input(err, "an archive holds at most %d files",
                           ARCHIVE_COUNT_LIMIT);

    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)content.size);

    bool ok = archive_write_header(packer->archive, entry) == ARCHIVE_OK &&
              archive_write_data(packer->archive, content.data, content.size) ==
                  (la_ssize_t)content.size;
    archive_entry_free(entry);
    packer->contents.bytes += content.size;
    return ok || cannot_write(packer, err);
}

struct packer *packer_start(struct arena *arena, const char *path,
                            struct error *err)
{
    struct packer *packer = NEW(arena, struct packer, 1);
    struct archive *archive = archive_write_new();
    const char *head =
        arena_printf(arena, "{\"format\": %d, \"written_by\": \"ctuner %s\"}\n",
                     ARCHIVE_FORMAT, CTUNER_VERSION);

    *packer = (struct packer){arena, archive, path, .fd = -1};
    arena_defer(arena, abandon, packer);
    if (!open_output(packer, err))
        return NULL;
    /* Padding after the compressed stream would upset other readers. */
    archive_write_set_bytes_in_last_block(archive, 1);
    if (archive_write_set_format_ustar(archive) != ARCHIVE_OK ||
        choose_filter(archive, path) != ARCHIVE_OK ||
        archive_write_open_fd(archive, packer->fd) != ARCHIVE_OK) {
        cannot_write(packer, err);
        return NULL;
    }
    return add_file(packer, ARCHIVE_HEAD, bytes_of(head), err) ? packer : NULL;
}

bool packer_add_log(struct packer *packer, struct key name,
                    const struct lines *lines, struct error *err)
{
    struct arena arena = {0};
    struct lines kept = {0};

    /* To its reader, a record that is left out is only a miss. */
    for (size_t i = 0; i < lines->count; i++)
        if (lines->items[i].size <= ARCHIVE_RECORD_LIMIT)
            PUSH(&arena, kept.items, kept.count) = lines->items[i];
    packer->contents.logs += kept.count > 0;
    packer->contents.records += kept.count;

    bool ok = !kept.count ||
              add_file(packer, store_path(&arena, STORE_FORMAT, "logs", name),
                       lines_join(&arena, &kept), err);
    arena_free(&arena);
    return ok;
}

bool packer_add_artifact(struct packer *packer, struct key key,
                         struct bytes content, struct error *err)
{
    struct arena arena = {0};

    packer->contents.artifacts++;

    bool ok =
        add_file(packer, store_path(&arena, STORE_FORMAT, "artifacts", key),
                 content, err);
    arena_free(&arena);
    return ok;
}

bool packer_finish(struct packer *packer, struct contents *contents,
                   struct error *err)
{
    const struct contents *held = &packer->contents;
    const char *tail =
        arena_printf(packer->arena,
                     "{\"logs\": %zu, \"records\": %zu, \"artifacts\": %zu}\n",
                     held->logs, held->records, held->artifacts);

    if (!add_file(packer, ARCHIVE_TAIL, bytes_of(tail), err))
        return false;
    if (archive_write_close(packer->archive) != ARCHIVE_OK)
        return cannot_write(packer, err);

    bool ok = close(packer->fd) == 0 &&
              (!packer->tmp || rename(packer->tmp, packer->path) == 0);
    packer->fd = -1;
    *contents = *held;
    return ok || error_system(err, "cannot write '%s'", packer->path);
}
