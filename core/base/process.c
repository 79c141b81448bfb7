/* What Linux says of processes, and how to end them. */
#include "core/base/process.h"

#include "core/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct process_state {
    char state;
    pid_t parent;
    uint64_t started;
};

static bool read_state(pid_t pid, struct process_state *state)
{
    enum {
        STATE = 3,
        PARENT = 4,
        STARTED = 22
    }; /* fields, as in proc(5) */
    char path[64], line[1024] = "";

    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;

    ssize_t got = read(fd, line, sizeof line - 1);
    close(fd);

    const char *at = got > 0 ? strrchr(line, ')') : NULL;
    *state = (struct process_state){0};
    for (int field = STATE; at && (at = strchr(at, ' ')); field++) {
        at++;
        if (field == STATE)
            state->state = *at;
        else if (field == PARENT)
            state->parent = (pid_t)strtol(at, NULL, 10);
        else if (field == STARTED)
            state->started = strtoull(at, NULL, 10);
    }
    return state->state != '\0';
}

void process_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static size_t kill_each_child(void)
{
    struct arena arena = {0};
    struct strings names = folder_list(&arena, "/proc");
    size_t killed = 0;

    for (size_t i = 0; i < names.count; i++) {
        pid_t pid = (pid_t)strtol(names.items[i], NULL, 10);
        struct process_state state;

        if (pid > 0 && read_state(pid, &state) && state.parent == getpid())
            killed += kill(pid, SIGKILL) == 0;
    }
    arena_free(&arena);
    return killed;
}

void process_kill_children(void)
{
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended > 0)
            continue;
        if (!kill_each_child())
            return;
        waitpid(-1, NULL, 0);
    }
}

void process_follow_parent(int signal)
{
    pid_t parent = getppid();

    prctl(PR_SET_PDEATHSIG, signal);
    if (getppid() != parent)
        raise(signal);
}

/* An orphan has a parent too, but no one reads its output: a process's files
 * are closed before its children are handed on. */
void process_follow_ninja(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};

    process_follow_parent(SIGKILL);
    if (poll(&output, 1, 0) > 0 && output.revents & POLLERR)
        raise(SIGKILL);
}

_Noreturn static void become(const char *path, const char *const *argv)
{
    process_follow_parent(SIGKILL);
    signal(SIGINT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    execv(path, (char *const *)argv);
    perror(path);
    _exit(127);
}

bool process_foreground(struct arena *arena, const char *const *argv,
                        struct process_result *result, struct error *err)
{
    const char *path = path_of_program(arena, ".", argv[0]);
    int status = 0;

    if (!path)
        return error_input(err, "cannot find the program '%s'", argv[0]);
    fflush(NULL);

    void (*before)(int) = signal(SIGINT, SIG_IGN);
    pid_t pid = fork();
    if (pid == 0)
        become(path, argv);
    while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    signal(SIGINT, before);
    *result = WIFEXITED(status)
                  ? (struct process_result){.code = WEXITSTATUS(status)}
                  : (struct process_result){.end = PROCESS_SIGNALLED,
                                            .code = WTERMSIG(status)};
    return pid > 0 || error_system(err, "cannot run '%s'", path);
}

static bool close_from_to(unsigned first, unsigned last)
{
#ifdef SYS_close_range
    return first > last || syscall(SYS_close_range, first, last, 0) == 0;
#else
    return first > last;
#endif
}

void process_close_others(int keep)
{
    int last_kept = keep > STDERR_FILENO ? keep : STDERR_FILENO;

    if (close_from_to(STDERR_FILENO + 1, last_kept - 1) &&
        close_from_to(last_kept + 1, ~0U))
        return;

    struct arena arena = {0};
    struct strings names = folder_list(&arena, "/proc/self/fd");
    for (size_t i = 0; i < names.count; i++) {
        int fd = (int)strtol(names.items[i], NULL, 10);

        if (fd > STDERR_FILENO && fd != keep)
            close(fd);
    }
    arena_free(&arena);
}

struct process_id process_identify(pid_t pid)
{
    struct process_state state;

    if (!read_state(pid, &state) || state.state == 'Z' || state.state == 'X')
        return (struct process_id){pid, 0};
    /* Plus one, as some sandboxes give 0 for every process. */
    return (struct process_id){pid, state.started + 1};
}

bool process_alive(struct process_id id)
{
    return id.started && process_identify(id.pid).started == id.started;
}

int process_cores(void)
{
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        return CPU_COUNT(&cores);

    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}
