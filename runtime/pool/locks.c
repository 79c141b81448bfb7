#include "runtime/pool/locks.h"

#include "core/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The number is the version of the layout below. */
#define LOCK_FILE "ctuner-locks-1"

/* Cores come first, then keys, then the gates of both. */
#define MAX_CORES ((int64_t)1 << 20)
#define GATES ((int64_t)1 << 61)

struct claim claim_of_key(struct arena *arena, struct key key)
{
    struct claim claim = {0};

    PUSH(arena, claim.spans, claim.nspans) =
        (struct span){MAX_CORES + (int64_t)(key.low >> 4), 1};
    return claim;
}

static int compare_spans(const void *a, const void *b)
{
    const struct span *left = a, *right = b;

    return (left->start > right->start) - (left->start < right->start);
}

/* `list` is like "0-3,8". */
static bool claim_cores(struct arena *arena, const char *list,
                        struct claim *claim)
{
    char *end;

    do {
        long first = strtol(list, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

        if (end == list || first < 0 || last < first || last >= MAX_CORES)
            return false;
        PUSH(arena, claim->spans, claim->nspans) =
            (struct span){first, last - first + 1};
        list = end + 1;
    } while (*end == ',');
    qsort(claim->spans, claim->nspans, sizeof *claim->spans, compare_spans);
    return *end == '\0';
}

static struct claim claim_all_cores(struct arena *arena, bool shared)
{
    struct claim claim = {.shared = shared};

    PUSH(arena, claim.spans, claim.nspans) = (struct span){0, MAX_CORES};
    return claim;
}

struct claim claim_of_device(struct arena *arena,
                             const struct device_info *device)
{
    const char *identity = device->identity;
    struct claim claim = {0};

    if (starts_with(identity, "cpu:") &&
        claim_cores(arena, identity + strlen("cpu:"), &claim))
        return claim;
    if (device->is_cpu)
        return claim_all_cores(arena, false);
    return claim_of_key(arena, key_of(identity, strlen(identity)));
}

struct claim claim_of_compile(struct arena *arena)
{
    return claim_all_cores(arena, true);
}

/* O_CREAT alone fails on another user's file in a sticky folder. */
static int open_for_all(const char *path)
{
    const int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int fd = open(path, flags);

    if (fd >= 0 || errno != ENOENT)
        return fd;
    mode_t mask = umask(0);
    fd = open(path, flags | O_CREAT | O_EXCL, 0666);
    umask(mask);
    return fd < 0 && errno == EEXIST ? open(path, flags) : fd;
}

int locks_open(struct error *err)
{
    struct arena arena = {0};
    const char *folder = getenv("CTUNER_LOCKS");

    if (!folder || !*folder)
        folder = "/tmp";
    const char *path = path_join(&arena, folder, LOCK_FILE);
    int fd = open_for_all(path);
    if (fd < 0 && errno == ENOENT && folder_make(folder, err))
        fd = open_for_all(path);
    if (fd < 0) {
        (void)error_system(err, "cannot open %s", path);
        error_note(err, "CTUNER_LOCKS names another folder for it");
    }
    arena_free(&arena);
    return fd;
}

/* Where open files cannot own locks (older gVisor), the process does. */
static bool set_lock(int holder, short type, struct span span, bool wait)
{
    struct flock lock = {
        .l_type = type, .l_start = span.start, .l_len = span.count};
    int status;

    do {
        status = fcntl(holder, wait ? F_OFD_SETLKW : F_OFD_SETLK, &lock);
        if (status != 0 && errno == EINVAL)
            status = fcntl(holder, wait ? F_SETLKW : F_SETLK, &lock);
    } while (status != 0 && errno == EINTR);
    return status == 0;
}

void lock_release_all(int holder)
{
    set_lock(holder, F_UNLCK, (struct span){0, 0}, false);
}

void locks_close(int holder)
{
    lock_release_all(holder);
    close(holder);
}

static void unlock_spans(int holder, struct claim claim, int64_t offset)
{
    for (size_t i = 0; i < claim.nspans; i++) {
        struct span span = claim.spans[i];

        span.start += offset;
        set_lock(holder, F_UNLCK, span, false);
    }
}

/* Takes all of them or none. */
static bool lock_spans(int holder, struct claim claim, int64_t offset,
                       bool wait)
{
    for (size_t i = 0; i < claim.nspans; i++) {
        struct span span = claim.spans[i];

        span.start += offset;
        if (!set_lock(holder, claim.shared ? F_RDLCK : F_WRLCK, span, wait)) {
            claim.nspans = i;
            unlock_spans(holder, claim, offset);
            return false;
        }
    }
    return true;
}

bool lock_wait(int holder, struct claim claim, struct error *err)
{
    bool held = (lock_spans(holder, claim, GATES, true) &&
                 lock_spans(holder, claim, 0, true)) ||
                error_system(err, "cannot lock " LOCK_FILE);

    lock_leave_lines(holder);
    return held;
}

bool lock_try(int holder, struct claim claim)
{
    return lock_spans(holder, claim, GATES, false) &&
           lock_spans(holder, claim, 0, false);
}

void lock_release(int holder, struct claim claim)
{
    unlock_spans(holder, claim, 0);
    unlock_spans(holder, claim, GATES);
}

void lock_leave_lines(int holder)
{
    set_lock(holder, F_UNLCK, (struct span){GATES, 0}, false);
}
