/* Reads an archive, which may have come from anywhere. */
#include "report/cache/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

enum {
    NOTE_LIMIT = 1 << 16, /* the head and the tail */
    NAME_SHOWN = 120,
};

struct reader {
    struct unpacking *job;
    struct archive *archive;
    struct arena arena; /* for one file */
    const char *file;
    size_t files;
    bool ended;
    struct error *err;
};

static bool foreign(const struct reader *in)
{
    return error_input(in->err,
                       "'%s' is not an archive of `ctuner cache export`",
                       in->job->name);
}

static bool flaw(struct reader *in, const char *what)
{
    struct text name = {.arena = &in->arena};

    text_printable(
        &name, arena_printf(&in->arena, "%.*s", NAME_SHOWN, in->file), false);
    return error_input(in->err, "%s: '%s' %s", in->job->name,
                       text_string(&name), what);
}

static bool over_limit(struct reader *in, const char *what, uint64_t limit,
                       const char *unit)
{
    return flaw(in, arena_printf(&in->arena, "%s the limit of %llu %s", what,
                                 (unsigned long long)limit, unit));
}

static bool broken(const struct reader *in)
{
    return error_input(in->err, "'%s' is damaged or cut short, in its file %zu",
                       in->job->name, in->files);
}

static bool read_content(struct reader *in, struct archive_entry *entry,
                         uint64_t limit, struct bytes *content)
{
    uint64_t size = (uint64_t)archive_entry_size(entry);
    struct text text = {.arena = &in->arena};
    char chunk[1 << 16];
    la_ssize_t got;

    if (archive_entry_filetype(entry) != AE_IFREG ||
        archive_entry_hardlink(entry) || archive_entry_sparse_count(entry))
        return flaw(in, "is not a regular file");
    if (size > limit)
        return over_limit(in, "is larger than", limit, "bytes");
    in->job->found.bytes += size;
    if (in->job->found.bytes > in->job->size_limit)
        return over_limit(in, "takes the archive past", in->job->size_limit,
                          "bytes, which --max-size raises");
    /* It grows with what is there, not with what the header claims. */
    while (text.size <= size &&
           (got = archive_read_data(in->archive, chunk, sizeof chunk)) != 0) {
        if (got < 0)
            return broken(in);
        text_append(&text, chunk, (size_t)got);
    }
    *content = text_bytes(&text);
    return text.size == size || broken(in);
}

static bool read_head(struct reader *in, struct archive_entry *entry)
{
    struct bytes content;

    if (strcmp(in->file, ARCHIVE_HEAD) != 0)
        return foreign(in);
    if (!read_content(in, entry, NOTE_LIMIT, &content))
        return false;

    int64_t format = json_get_count(json_parse(&in->arena, content), "format");
    if (format > ARCHIVE_FORMAT)
        return error_input(in->err,
                           "'%s' has format %lld, which needs a later ctuner",
                           in->job->name, (long long)format);
    return format > 0 || flaw(in, "names no format");
}

static bool read_tail(struct reader *in, struct archive_entry *entry)
{
    const struct contents *found = &in->job->found;
    struct bytes content;

    if (!read_content(in, entry, NOTE_LIMIT, &content))
        return false;

    const cJSON *tail = json_parse(&in->arena, content);
    in->ended = true;
    return (tail && (size_t)json_get_count(tail, "logs") == found->logs &&
            (size_t)json_get_count(tail, "records") == found->records &&
            (size_t)json_get_count(tail, "artifacts") == found->artifacts) ||
           flaw(in, "counts other contents than the archive has");
}

static bool take_log(struct reader *in, struct key name, struct bytes content)
{
    struct unpacking *job = in->job;
    struct lines lines = lines_split(&in->arena, content);

    if (lines.damaged)
        return flaw(in, "has a damaged record");
    for (size_t i = 0; i < lines.count; i++)
        if (lines.items[i].size > ARCHIVE_RECORD_LIMIT)
            return over_limit(in, "has a record over", ARCHIVE_RECORD_LIMIT,
                              "bytes");
    job->found.logs++;
    job->found.records += lines.count;
    return !job->root || !lines.count ||
           log_merge(store_path(&in->arena, job->root, "logs", name), &lines,
                     &job->added.records, in->err);
}

static bool take_artifact(struct reader *in, struct key key,
                          struct bytes content)
{
    struct unpacking *job = in->job;

    if (!key_equal(key_of(content.data, content.size), key))
        return flaw(in, "is damaged");
    job->found.artifacts++;
    if (!job->root)
        return true;

    const char *path = store_path(&in->arena, job->root, "artifacts", key);
    if (file_holds(path, content))
        return true;
    job->added.artifacts++;
    return file_write(path, content, in->err);
}

static bool is_named(struct reader *in, const char *kind, struct key *key)
{
    return key_parse(path_name(in->file), key) &&
           !strcmp(in->file, store_path(&in->arena, STORE_FORMAT, kind, *key));
}

static bool read_file(struct reader *in, struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry);
    struct bytes content;
    struct key key;

    in->file = name ? name : "";
    if (in->files == 1)
        return read_head(in, entry);
    if (in->ended)
        return flaw(in, "follows the end");
    if (strcmp(in->file, ARCHIVE_TAIL) == 0)
        return read_tail(in, entry);
    if (in->files - 1 > ARCHIVE_COUNT_LIMIT)
        return over_limit(in, "is past", ARCHIVE_COUNT_LIMIT, "files");

    bool is_log = is_named(in, "logs", &key);
    if (!is_log && !is_named(in, "artifacts", &key))
        return flaw(in, "is no part of a store");
    return read_content(in, entry, ARCHIVE_FILE_LIMIT, &content) &&
           (is_log ? take_log : take_artifact)(in, key, content);
}

static bool read_files(struct reader *in)
{
    struct archive_entry *entry;

    for (in->files = 1;; in->files++) {
        int result = archive_read_next_header(in->archive, &entry);

        if (result != ARCHIVE_OK && in->files == 1)
            return foreign(in);
        if (result != ARCHIVE_OK)
            return (result == ARCHIVE_EOF && in->ended) || broken(in);
        if (!read_file(in, entry))
            return false;
        arena_reset(&in->arena);
    }
}

static bool is_compressed(struct bytes archive, const char *magic)
{
    return archive.size >= strlen(magic) &&
           memcmp(archive.data, magic, strlen(magic)) == 0;
}

bool archive_unpack(struct unpacking *unpacking, struct error *err)
{
    struct reader in = {
        .job = unpacking, .archive = archive_read_new(), .err = err};
    struct bytes bytes = unpacking->archive;
    bool gzip = is_compressed(bytes, "\x1f\x8b");
    bool zstd = is_compressed(bytes, "\x28\xb5\x2f\xfd");

    unpacking->found = unpacking->added = (struct contents){0};
    archive_read_support_format_tar(in.archive);
    if (gzip)
        archive_read_support_filter_gzip(in.archive);
    if (zstd)
        archive_read_support_filter_zstd(in.archive);

    bool ok = archive_read_open_memory(in.archive, bytes.data, bytes.size) ==
              ARCHIVE_OK;
    if (ok)
        ok = read_files(&in);
    else if (gzip || zstd)
        (void)error_input(err, "'%s' is damaged or cut short", unpacking->name);
    else
        foreign(&in);
    archive_read_free(in.archive);
    arena_free(&in.arena);
    return ok;
}
