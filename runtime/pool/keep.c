/* The keeper itself: `ctuner-run keep OPTIONS -- ARGV`, whose standard input is
 * the socket to listen on. */
#include "runtime/pool/keeper.h"

#include "core/base/clock.h"
#include "core/base/flags.h"
#include "runtime/pool/post.h"
#include "runtime/pool/ward.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LISTENER = STDIN_FILENO,
    /* Between looks at the owner, where there is no pidfd (gVisor). */
    LOOK_MS = 100,
    IDLE_LOOK_MS = 500,
    /* For a program to end by itself once its input has. */
    GRACE_S = 2,
};

struct keeper {
    struct resident resident;
    struct ward ward;
    const char *start_failure;
    int owner_fd; /* or -1 */
    int caller;   /* or -1 */
    int holder;   /* the borrower's locks, or -1 */
    bool is_lent, was_lent;
    bool wants_story; /* the caller waits to hear how it ended */
    double used_ms;
};

static volatile sig_atomic_t told_to_end;

static void note_signal(int number)
{
    (void)number;
    told_to_end = 1;
}

static void catch_signals(void)
{
    struct sigaction action = {.sa_handler = note_signal};

    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
}

static bool is_readable(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

static bool has_ended(const struct keeper *keeper)
{
    return !keeper->ward.is_running || is_readable(keeper->ward.child.report);
}

static bool is_ready(const struct keeper *keeper)
{
    return keeper->was_lent || has_ended(keeper) ||
           is_readable(keeper->ward.child.out);
}

static void hang_up(struct keeper *keeper)
{
    close(keeper->caller);
    if (keeper->holder >= 0)
        close(keeper->holder);
    keeper->caller = keeper->holder = -1;
    keeper->is_lent = false;
}

/* One that ended unused is lent all the same, for the sake of what it said. */
static bool lend(struct keeper *keeper, const struct post *request)
{
    struct post pipes = {
        .word = keeper->was_lent ? POST_USED : POST_NEW,
        .fds = {keeper->ward.child.in, keeper->ward.child.out},
        .nfds = 2,
    };

    keeper->holder = request->nfds > 0 ? request->fds[0] : -1;
    keeper->wants_story = keeper->start_failure != NULL;
    if (keeper->start_failure || (keeper->was_lent && has_ended(keeper)))
        return false;
    keeper->is_lent = keeper->was_lent = true;
    return post_send(keeper->caller, &pipes);
}

/* False when it is time to end. */
static bool answer(struct keeper *keeper)
{
    struct post post;

    switch (post_receive(keeper->caller, &post)) {
    case POST_BORROW:
        return lend(keeper, &post);
    case POST_END:
        keeper->wants_story = true;
        return false;
    case POST_ASK:
        post_say(keeper->caller, is_ready(keeper) ? POST_READY : POST_WAITING);
        break;
    case POST_RETURN:
        keeper->used_ms = clock_ms();
        break;
    default:
        if (keeper->is_lent)
            return false;
    }
    hang_up(keeper);
    return true;
}

static bool has_idled(struct keeper *keeper)
{
    if (keeper->resident.idle_s <= 0)
        return false;
    if (keeper->caller >= 0 || !is_ready(keeper))
        keeper->used_ms = clock_ms();
    return clock_ms() - keeper->used_ms > keeper->resident.idle_s * 1000;
}

/* Waits for one event. False when it is time to end. */
static bool serve(struct keeper *keeper)
{
    bool has_caller = keeper->caller >= 0;
    bool is_idle = keeper->was_lent && !has_caller;
    struct pollfd watch[] = {
        {.fd = has_caller ? keeper->caller : LISTENER, .events = POLLIN},
        {.fd = keeper->ward.child.err, .events = POLLIN},
        {.fd = keeper->owner_fd, .events = POLLIN},
        {.fd = is_idle ? keeper->ward.child.report : -1, .events = POLLIN},
    };
    int look_ms = keeper->resident.idle_s > 0 ? IDLE_LOOK_MS : -1;

    poll(watch, COUNT(watch), keeper->owner_fd < 0 ? LOOK_MS : look_ms);
    if (told_to_end || watch[2].revents || watch[3].revents)
        return false;
    if (watch[1].revents)
        ward_listen(&keeper->ward);
    if (watch[0].revents && has_caller)
        return answer(keeper);
    if (watch[0].revents) {
        keeper->caller = post_accept(LISTENER);
        return true;
    }
    if (keeper->owner_fd < 0 && !process_alive(keeper->resident.owner))
        return false;
    return !has_idled(keeper);
}

/* Until this returns, the next borrower and the next lease wait. */
static void finish(struct arena *arena, struct keeper *keeper)
{
    bool is_busy = keeper->is_lent && !keeper->wants_story;
    bool listens = keeper->resident.is_remote ? is_ready(keeper) : !is_busy;
    const char *story = ward_stop(arena, &keeper->ward, listens ? GRACE_S : 0);
    struct post post = {.word = POST_ENDED};

    close(LISTENER);
    snprintf(post.text, sizeof post.text, "%s",
             keeper->start_failure ? keeper->start_failure : story);
    if (keeper->wants_story)
        post_send(keeper->caller, &post);
}

static bool read_resident(struct arena *arena, const char *const *argv,
                          struct resident *resident, struct error *err)
{
    double pid = 0, started = 0;
    struct operands operands = {0};
    const struct flag flags[] = {
        {"--owner", .number = &pid},
        {"--started", .number = &started},
        {"--idle", .number = &resident->idle_s},
        {"--remote", .on = &resident->is_remote},
        {0},
    };

    if (!flags_parse(arena, argv, flags, &operands, err))
        return false;
    resident->owner = (struct process_id){(pid_t)pid, (uint64_t)started};
    resident->argv = operands.rest.items;
    return operands.rest.count > 0 || error_input(err, "nothing to keep");
}

bool keep_main(struct arena *arena, const char *const *argv, struct error *err)
{
    struct keeper keeper = {.caller = -1, .holder = -1, .used_ms = clock_ms()};
    const struct resident *resident = &keeper.resident;

    if (!read_resident(arena, argv, &keeper.resident, err))
        return false;
    keeper.owner_fd = (int)syscall(SYS_pidfd_open, resident->owner.pid, 0);
    if (!process_alive(resident->owner))
        return error_job(err, "the run has ended");
    catch_signals();
    if (!ward_start(resident->argv, resident->is_remote, &keeper.ward, err))
        keeper.start_failure = err->text;
    while (serve(&keeper))
        continue;
    finish(arena, &keeper);
    return true;
}
