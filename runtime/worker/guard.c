#include "runtime/worker/guard.h"

#include "core/base/clock.h"
#include "core/base/process.h"
#include "runtime/frame.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OUTPUT_KEPT = 1000,
    LONGEST_NAP_MS = 200
};

static const int fatal_signals[] = {SIGSEGV, SIGBUS,  SIGILL, SIGFPE,
                                    SIGABRT, SIGTRAP, SIGALRM};

void *shared_alloc(size_t size, struct error *err)
{
    void *memory = mmap(NULL, size + 1, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

    if (memory != MAP_FAILED)
        return memory;
    (void)error_system(err, "cannot allocate %zu bytes", size);
    return NULL;
}

void shared_free(void *memory, size_t size)
{
    if (memory)
        munmap(memory, size + 1);
}

static void free_mapping(void *data)
{
    const struct bytes *mapping = data;

    shared_free((void *)mapping->data, mapping->size);
}

void *shared_in(struct arena *arena, size_t size, struct error *err)
{
    struct bytes mapping = {shared_alloc(size, err), size};

    arena_defer(arena, free_mapping,
                arena_copy(arena, &mapping, sizeof mapping));
    return (void *)mapping.data;
}

static void set_alarm(double seconds)
{
    long long us = (long long)ceil(fmin(seconds, 1e8) * 1e6);

    setitimer(ITIMER_REAL,
              &(struct itimerval){.it_value = {us / 1000000, us % 1000000}},
              NULL);
}

void watch_begin(struct watch *watch, size_t entry)
{
    watch->entry = entry;
    watch->deadline_ms = clock_ms() + watch->timeout_s * 1e3;
    if (watch->guarded && !watch->forked)
        set_alarm(watch->timeout_s);
}

void watch_end(struct watch *watch)
{
    if (watch->guarded && !watch->forked)
        set_alarm(0);
    watch->deadline_ms = 0;
}

void watch_fail(struct watch *watch, enum status status, const char *format,
                ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(watch->detail, sizeof watch->detail, format, args);
    va_end(args);
    watch->status = status;
}

#define TIMEOUT_TEXT "still running after the limit of %g s"

/* For the signal handler: a reply for each signal, but for its first member. */
static const struct watch *watched;
static struct bytes last_words[COUNT(fatal_signals)];
static int reply_fd;

static void on_fatal_signal(int number)
{
    char reply[512] = "{\"culprit\":      ,";
    size_t digit = strlen(reply) - 2, which = 0;

    if (!watched || watched->deadline_ms == 0) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    for (size_t entry = watched->entry; entry || reply[digit + 1] == ',';
         entry /= 10)
        reply[digit--] = (char)('0' + entry % 10);
    while (fatal_signals[which] != number)
        which++;
    memcpy(reply + strlen(reply), last_words[which].data,
           last_words[which].size);
    frame_send(reply_fd, FRAME_REPLY, bytes_of(reply));
    _exit(1);
}

static void prepare_last_words(struct worker *worker, double timeout_s)
{
    static char stack[1 << 16];
    struct sigaction action = {.sa_handler = on_fatal_signal,
                               .sa_flags = SA_ONSTACK};
    stack_t current;

    if (sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    reply_fd = worker->out;
    for (size_t i = 0; i < COUNT(fatal_signals); i++) {
        struct process_result end = {.end = PROCESS_SIGNALLED,
                                     .code = fatal_signals[i]};
        bool late = fatal_signals[i] == SIGALRM;

        last_words[i] = bytes_of(arena_printf(
            worker->arena,
            "\"spoiled\":true,\"status\":\"%s\",\"detail\":\"%s\"}",
            status_name(late ? STATUS_TIMEOUT : STATUS_RUN_FAILED),
            late ? arena_printf(worker->arena, TIMEOUT_TEXT, timeout_s)
                 : process_describe(worker->arena, &end)));
        sigaction(fatal_signals[i], &action, NULL);
    }
}

static void do_work(guarded_fn *work, void *context, struct watch *watch)
{
    watch->machine_failed = !work(context, watch, &watch->error);
    watch->finished = true;
}

_Noreturn static void be_child(int output, guarded_fn *work, void *context,
                               struct watch *watch)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

    setpgid(0, 0);
    process_follow_parent(SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    for (size_t i = 0; i < COUNT(fatal_signals); i++)
        signal(fatal_signals[i], SIG_DFL);
    dup2(nothing, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    process_close_others(-1);
    do_work(work, context, watch);
    _exit(0);
}

/* Keeps the end of what it prints. False at the end of the stream. */
static bool drain(int fd, char *tail)
{
    char chunk[16 << 10];
    ssize_t got = read(fd, chunk, sizeof chunk);

    if (got <= 0)
        return got < 0 && errno == EINTR;

    size_t fresh = got < OUTPUT_KEPT ? (size_t)got : OUTPUT_KEPT;
    size_t old = strlen(tail), kept = OUTPUT_KEPT - fresh;
    kept = old < kept ? old : kept;
    memmove(tail, tail + old - kept, kept);
    memcpy(tail + kept, chunk + got - fresh, fresh);
    tail[kept + fresh] = '\0';
    return true;
}

/* We sleep while the child is timed, and wake only to see if it is late. */
static struct process_result await_child(pid_t pid, int output,
                                         const struct watch *watch, char *tail)
{
    struct pollfd stream = {.fd = output, .events = POLLIN};
    bool late = false;
    int status = 0;

    while (waitpid(pid, &status, watch->finished || late ? 0 : WNOHANG) !=
           pid) {
        double deadline = watch->deadline_ms, now = clock_ms();
        double nap = fmin(deadline ? deadline - now : watch->timeout_s * 1e3,
                          stream.fd < 0 ? 1 : LONGEST_NAP_MS);

        if (deadline && now >= deadline) {
            late = true;
            kill(pid, SIGKILL);
        } else if (poll(&stream, 1, (int)ceil(nap)) > 0 &&
                   !drain(output, tail)) {
            stream.fd = -1;
        }
    }
    kill(-pid, SIGKILL);
    process_kill_children();
    if (!watch->finished && poll(&stream, 1, 0) > 0)
        drain(output, tail);
    if (WIFEXITED(status))
        return (struct process_result){.code = WEXITSTATUS(status)};
    return (struct process_result){.end = late ? PROCESS_TIMED_OUT
                                               : PROCESS_SIGNALLED,
                                   .code = WTERMSIG(status)};
}

static bool run_in_fork(struct arena *arena, guarded_fn *work, void *context,
                        struct watch *watch, struct error *err)
{
    char tail[OUTPUT_KEPT + 1] = "";
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(err, "cannot make a pipe");
    process_adopt_orphans();

    pid_t pid = fork();
    if (pid == 0)
        be_child(ends[1], work, context, watch);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return error_system(err, "cannot fork");
    }

    struct process_result end = await_child(pid, ends[0], watch, tail);
    close(ends[0]);
    if (watch->finished)
        return true;
    if (end.end == PROCESS_SIGNALLED && process_hit_by_machine(&end))
        return error_job(err, "the process that ran it %s",
                         process_describe(arena, &end));
    if (end.end == PROCESS_TIMED_OUT)
        watch_fail(watch, STATUS_TIMEOUT, TIMEOUT_TEXT, watch->timeout_s);
    else
        watch_fail(watch, STATUS_RUN_FAILED, "%s%s%s",
                   process_describe(arena, &end), *tail ? "\n" : "", tail);
    return true;
}

bool guard_run(struct worker *worker, const struct unit *unit, double timeout_s,
               guarded_fn *work, void *context, struct answer *answer,
               struct error *err)
{
    static uint64_t serial;
    struct watch *watch = shared_in(worker->arena, sizeof *watch, err);

    if (!watch)
        return false;
    watch->serial = ++serial;
    watch->timeout_s = timeout_s;
    watch->guarded = timeout_s > 0;
    watch->forked = watch->guarded && unit->driver->in_process;
    if (watch->forked) {
        if (!run_in_fork(worker->arena, work, context, watch, err))
            return false;
    } else {
        if (watch->guarded)
            prepare_last_words(worker, timeout_s);
        watched = watch;
        do_work(work, context, watch);
        watched = NULL;
    }
    if (watch->machine_failed) {
        *err = watch->error;
        return false;
    }
    answer->culprit = watch->entry;
    answer->verdict = (struct verdict){watch->status, watch->detail};
    return true;
}
