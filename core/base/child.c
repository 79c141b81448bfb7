/* Each command runs under a guard: a fork of ours that adopts the command's
 * orphans, and kills them all when the command ends or when we do. */
#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The guard reports an errno once the command has started, then this. */
struct ending {
    int status;
    bool stopped; /* by us */
    double wall_ms;
};

enum {
    IN,
    OUT,
    ERR,
    REPORT,
    PIPES
};

static void set_variables(const char *const *env)
{
    for (; env && *env; env++) {
        if (strchr(*env, '='))
            putenv((char *)*env);
        else
            unsetenv(*env);
    }
}

/* vfork keeps the cost of copying our memory out of the command's time. */
// NOLINTBEGIN(clang-analyzer-*fork)
static pid_t spawn(const char *const *argv, volatile int *failure_number)
{
    sigset_t none;

    sigemptyset(&none);

    pid_t pid = vfork();
    if (pid == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &none, NULL);
        execvp(argv[0], (char *const *)argv);
        *failure_number = errno;
        _exit(127);
    }
    if (pid < 0)
        *failure_number = errno;
    return pid;
}
// NOLINTEND(clang-analyzer-*fork)

static pid_t spawn_copy(const struct command *command,
                        volatile int *failure_number)
{
    pid_t pid = fork();

    if (pid == 0) {
        sigset_t none;

        sigemptyset(&none);
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &none, NULL);
        process_close_others(-1);
        _exit(command->function(command->context));
    }
    if (pid < 0)
        *failure_number = errno;
    return pid;
}

/* Waits until all our children have ended, or the time is up. True if the
 * command is among those that did. */
static bool give_notice(pid_t pid, double notice_s, const sigset_t *signals,
                        struct ending *ending)
{
    const struct timespec pause = {.tv_nsec = 100000000};
    double deadline_ms = clock_ms() + notice_s * 1e3;
    bool has_ended = false;
    pid_t ended;
    int status;

    kill(pid, SIGTERM);
    while (clock_ms() < deadline_ms &&
           (ended = waitpid(-1, &status, WNOHANG)) >= 0) {
        if (ended == 0)
            sigtimedwait(signals, NULL, &pause);
        if (ended == pid) {
            ending->status = status;
            has_ended = true;
        }
    }
    return has_ended;
}

static struct ending await_end(pid_t pid, double notice_s,
                               const sigset_t *signals)
{
    struct ending ending = {0};

    for (;;) {
        int signal = sigwaitinfo(signals, NULL);

        if (signal > 0 && signal != SIGCHLD) {
            ending.stopped = true;
            if (notice_s > 0 && give_notice(pid, notice_s, signals, &ending))
                return ending;
            kill(-pid, SIGKILL);
            kill(pid, SIGKILL);
        }
        for (pid_t ended; (ended = waitpid(-1, &ending.status, WNOHANG)) > 0;)
            if (ended == pid)
                return ending;
    }
}

static void prepare_guard(const struct command *command, const int *ends,
                          pid_t parent)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(1);
    process_adopt_orphans();
    signal(SIGPIPE, SIG_DFL);
    signal(SIGCHLD, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(ends[IN], STDIN_FILENO);
    dup2(ends[OUT], STDOUT_FILENO);
    dup2(ends[command->merge_output ? OUT : ERR], STDERR_FILENO);
    process_close_others(ends[REPORT]);
    set_variables(command->env);
}

_Noreturn static void guard(const struct command *command, const int *ends,
                            pid_t parent, const sigset_t *signals)
{
    volatile int failure_number = 0;
    pid_t pid = -1;

    prepare_guard(command, ends, parent);
    if (command->folder && chdir(command->folder) != 0)
        failure_number = errno;

    double start = clock_ms();
    if (!failure_number)
        pid = command->function ? spawn_copy(command, &failure_number)
                                : spawn(command->argv, &failure_number);

    int number = failure_number;
    write_all(ends[REPORT], &number, sizeof number);
    if (number)
        _exit(1);
    /* The pipes must close when the command closes them. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);

    struct ending ending = await_end(pid, command->notice_s, signals);
    ending.wall_ms = clock_ms() - start;
    kill(-pid, SIGKILL);
    process_kill_children();
    write_all(ends[REPORT], &ending, sizeof ending);
    _exit(0);
}

static void close_all(const int *fds)
{
    for (int i = 0; i < PIPES; i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

static bool open_pipes(bool merged, int *ours, int *theirs)
{
    for (int i = 0; i < PIPES; i++) {
        int ends[2];

        if (i == ERR && merged)
            continue;
        if (pipe2(ends, O_CLOEXEC) != 0)
            return false;
        ours[i] = ends[i == IN];
        theirs[i] = ends[i != IN];
    }
    return true;
}

static pid_t fork_guard(const struct command *command, const int *ends)
{
    static const int awaited[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP};
    sigset_t signals, blocked, before;
    pid_t parent = getpid();

    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(awaited); i++)
        sigaddset(&signals, awaited[i]);
    blocked = signals;
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, &before);

    pid_t pid = fork();
    if (pid == 0)
        guard(command, ends, parent, &signals);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return pid;
}

bool child_start(const struct command *command, struct child *child,
                 struct error *err)
{
    int ours[PIPES] = {-1, -1, -1, -1}, theirs[PIPES] = {-1, -1, -1, -1};
    pid_t pid = -1;

    if (open_pipes(command->merge_output, ours, theirs))
        pid = fork_guard(command, theirs);

    int number = errno;
    close_all(theirs);
    if (pid > 0 && !read_all(ours[REPORT], &number, sizeof number))
        number = ECHILD;
    if (pid > 0 && !number) {
        *child =
            (struct child){pid, ours[IN], ours[OUT], ours[ERR], ours[REPORT]};
        return true;
    }
    close_all(ours);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    errno = number;
    return error_system(err, "cannot run '%s'", command->argv[0]);
}

static void describe_ending(const struct ending *ending,
                            struct process_result *result)
{
    result->wall_ms = ending->wall_ms;
    if (WIFEXITED(ending->status)) {
        result->end = PROCESS_EXITED;
        result->code = WEXITSTATUS(ending->status);
    } else {
        result->end = ending->stopped ? PROCESS_TIMED_OUT : PROCESS_SIGNALLED;
        result->code = WTERMSIG(ending->status);
    }
}

void child_stop(struct child *child, double grace_s,
                struct process_result *result)
{
    struct pollfd report = {.fd = child->report, .events = POLLIN};
    struct ending ending;

    if (child->in >= 0)
        close(child->in);

    bool asked = poll(&report, 1, (int)(grace_s * 1e3)) <= 0;
    if (asked)
        kill(child->guard, SIGTERM);
    if (!read_all(child->report, &ending, sizeof ending))
        ending = (struct ending){.status = SIGKILL};
    /* A signal from outside is no timeout. */
    ending.stopped = ending.stopped && asked;
    while (waitpid(child->guard, NULL, 0) < 0 && errno == EINTR)
        continue;
    close_all((int[PIPES]){-1, child->out, child->err, child->report});
    *child = (struct child){0, -1, -1, -1, -1};
    if (result)
        describe_ending(&ending, result);
}

void child_leave(struct child *child)
{
    close_all((int[PIPES]){child->in, child->out, child->err, child->report});
    *child = (struct child){0, -1, -1, -1, -1};
}
