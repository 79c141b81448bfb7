#include "runtime/pool/relay.h"

#include "core/base/file.h"
#include "runtime/frame.h"
#include "runtime/pool/locks.h"
#include "runtime/pool/ward.h"
#include "runtime/probe.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    LOOK_MS = 2, /* between tries for the device's lock */
    GRACE_S = 1,
    SRUN_PIECE_SIZE = 1024,
};

struct relay {
    struct arena *arena;   /* reset after each event */
    struct arena lifetime; /* of the worker */
    const char *backend, *uri;
    int in, out, holder;
    struct ward worker;
    struct frame greeting;
    struct claim claim;
    const char *story; /* how the last worker ended */
    bool is_waiting, is_leased;
};

/* Slurm's notice. Ending the input lets us clean up. */
static void end_input(int number)
{
    (void)number;
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
}

static const char *stop_worker(struct relay *relay, double grace_s)
{
    if (relay->worker.is_running) {
        arena_reset(&relay->lifetime);
        relay->story = ward_stop(&relay->lifetime, &relay->worker, grace_s);
    }
    lock_leave_lines(relay->holder);
    relay->is_waiting = false;
    return relay->story;
}

static bool start_worker(struct relay *relay, struct error *err)
{
    struct arena *arena = &relay->lifetime;
    const char *const argv[] = {path_of_sibling(arena, "ctuner-run"), "worker",
                                relay->backend, relay->uri, NULL};
    struct device_info device;

    if (!ward_start(argv, false, &relay->worker, err))
        return false;
    if (!frame_await_greeting(arena, relay->worker.child.out, &relay->greeting,
                              err))
        return error_job(err, "the worker %s", stop_worker(relay, GRACE_S));
    if (!frame_read_greeting(arena, &relay->greeting, &device, err)) {
        stop_worker(relay, GRACE_S);
        return false;
    }
    relay->claim = claim_of_device(arena, &device);
    return true;
}

static bool try_lease(struct relay *relay)
{
    if (!lock_try(relay->holder, relay->claim))
        return true;
    lock_leave_lines(relay->holder);
    relay->is_waiting = false;
    relay->is_leased = true;
    return frame_send(relay->out, FRAME_HELLO, relay->greeting.body);
}

static bool release(struct relay *relay, bool ends_worker)
{
    const char *story = ends_worker ? stop_worker(relay, GRACE_S) : "";

    lock_release_all(relay->holder);
    relay->is_leased = false;
    return frame_send(relay->out, FRAME_RELEASE, bytes_of(story));
}

static bool list(struct relay *relay)
{
    struct strings uris = {0};

    if (*relay->uri)
        strings_add(relay->arena, &uris, relay->uri);
    return frame_send(relay->out, FRAME_REPLY,
                      probe_here(relay->arena, relay->backend, &uris));
}

/* srun sends in pieces, and its socket holds all but the first until that one
 * is acknowledged: after 40 ms, or as soon as we say something. */
static void nudge(const struct relay *relay)
{
    int arrived = 0;

    ioctl(relay->in, FIONREAD, &arrived);
    if (arrived > 0 && arrived % SRUN_PIECE_SIZE == 0)
        frame_send(relay->out, FRAME_NUDGE, bytes_of(""));
}

/* These give false when the other machine has gone. */
static bool hear_link(struct relay *relay)
{
    struct frame frame;
    struct error err;

    nudge(relay);
    if (!frame_receive(relay->arena, relay->in, 0, &frame, &err))
        return false;
    switch (frame.kind) {
    case FRAME_LIST:
        return list(relay);
    case FRAME_LEASE:
        if (!relay->worker.is_running && !start_worker(relay, &err))
            return frame_greet(relay->out, NULL, &err);
        relay->is_waiting = true;
        return true;
    case FRAME_RELEASE:
        return release(relay, frame.body.size > 0);
    default:
        /* If the worker has gone, its output will say so. */
        if (relay->worker.is_running)
            frame_send(relay->worker.child.in, frame.kind, frame.body);
        return true;
    }
}

static bool hear_worker(struct relay *relay)
{
    bool is_awaited = relay->is_leased || relay->is_waiting;
    struct frame frame;
    struct error err;

    if (frame_receive(relay->arena, relay->worker.child.out, 0, &frame, &err))
        return !relay->is_leased ||
               frame_send(relay->out, frame.kind, frame.body);
    const char *story = stop_worker(relay, GRACE_S);
    return !is_awaited || frame_send(relay->out, FRAME_LOST, bytes_of(story));
}

static bool serve(struct relay *relay)
{
    const struct ward *worker = &relay->worker;
    struct pollfd watch[] = {
        {.fd = worker->is_running ? worker->child.err : -1, .events = POLLIN},
        {.fd = worker->is_running ? worker->child.out : -1, .events = POLLIN},
        {.fd = relay->in, .events = POLLIN},
    };

    if (poll(watch, COUNT(watch), relay->is_waiting ? LOOK_MS : -1) < 0)
        return true;
    if (watch[0].revents)
        ward_listen(&relay->worker);
    if (watch[1].revents)
        return hear_worker(relay);
    if (watch[2].revents && !hear_link(relay))
        return false;
    return !relay->is_waiting || try_lease(relay);
}

bool relay_main(struct arena *arena, const char *const *argv, struct error *err)
{
    struct relay relay = {.arena = arena, .in = STDIN_FILENO, .story = ""};
    struct sigaction notice = {.sa_handler = end_input};

    if (!argv[0] || !argv[1] || argv[2])
        return error_input(err, "usage: ctuner-run relay BACKEND DEVICE");
    relay.backend = argv[0];
    relay.uri = argv[1];
    relay.holder = locks_open(err);
    if (relay.holder < 0)
        return false;
    relay.out = probe_claim_output();
    sigaction(SIGTERM, &notice, NULL);
    sigaction(SIGHUP, &notice, NULL);

    if (frame_greet(relay.out, NULL, NULL))
        while (serve(&relay))
            arena_reset(arena);
    stop_worker(&relay, relay.is_leased ? 0 : GRACE_S);
    arena_free(&relay.lifetime);
    locks_close(relay.holder);
    return true;
}
