#include "report/cover/mapped.h"

#include "core/base/encoding.h"
#include "core/base/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WINDOW = 4 << 20
};

static const size_t max_copied = (size_t)2 << 30;

/* One byte more than the file, for the NUL. Small files are not worth it. */
static void map_file(const char *path, struct mapped *file)
{
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size <= WINDOW)
        return;

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = status.st_size;
    void *pages =
        mmap(NULL, size + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (pages != MAP_FAILED) {
        *file = (struct mapped){.pages = pages, .size = size};
        if (mmap(pages, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) ==
            MAP_FAILED)
            mapped_close(file);
    }
    if (fd >= 0)
        close(fd);
}

bool mapped_open(struct arena *arena, const char *path, struct mapped *file,
                 struct error *err)
{
    const char *real = strcmp(path, "-") ? path : "/dev/stdin";

    *file = (struct mapped){0};
    map_file(real, file);

    struct bytes raw = {file->pages, file->size};

    if (!file->pages && !file_read(arena, real, max_copied, &raw, err))
        return false;
    if (encoding_decode(arena, path, raw, &file->source, err))
        return true;
    mapped_close(file);
    return false;
}

void mapped_release(struct mapped *file, size_t offset)
{
    if (!file->pages || offset < file->released + WINDOW || offset > file->size)
        return;
    offset -= offset % WINDOW;
    madvise((char *)file->pages + file->released, offset - file->released,
            MADV_DONTNEED);
    file->released = offset;
}

struct mapped mapped_from(const struct mapped *file, size_t offset)
{
    struct mapped view = *file;

    view.released = offset - offset % WINDOW;
    return view;
}

void mapped_close(struct mapped *file)
{
    if (file->pages)
        munmap(file->pages, file->size + 1);
    file->pages = NULL;
}
