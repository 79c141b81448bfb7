/* For LD_PRELOAD: what lies under $ELSEWHERE_FROM is looked for under
 * $ELSEWHERE_TO. The tests build it themselves, since it also goes into
 * programs that have no sanitizer. */
#undef _FORTIFY_SOURCE
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *moved(const char *path, char *room)
{
    const char *from = getenv("ELSEWHERE_FROM"), *to = getenv("ELSEWHERE_TO");

    if (!from || !to || strncmp(path, from, strlen(from)) != 0)
        return path;
    snprintf(room, PATH_MAX, "%s%s", to, path + strlen(from));
    return room;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int open(const char *path, int flags, ...)
{
    char room[PATH_MAX];
    va_list args;

    va_start(args, flags);
    int mode = flags & O_CREAT ? va_arg(args, int) : 0;
    va_end(args);
    return openat(AT_FDCWD, moved(path, room), flags, mode);
}

FILE *fopen(const char *path, const char *mode)
{
    FILE *(*next)(const char *, const char *);
    char room[PATH_MAX];

    *(void **)&next = dlsym(RTLD_NEXT, "fopen");
    return next(moved(path, room), mode);
}

int access(const char *path, int mode)
{
    char room[PATH_MAX];

    return faccessat(AT_FDCWD, moved(path, room), mode, 0);
}

int stat(const char *path, struct stat *status)
{
    char room[PATH_MAX];

    return fstatat(AT_FDCWD, moved(path, room), status, 0);
}

int chroot(const char *path)
{
    char room[PATH_MAX];

    return (int)syscall(SYS_chroot, moved(path, room));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
