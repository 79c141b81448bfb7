#include "runtime/server.h"

#include "backends/backends.h"
#include "core/base/clock.h"
#include "runtime/frame.h"
#include "runtime/pool/keeper.h"
#include "runtime/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

/* Each server has a file of this name, which its user locks. */
#define SEAT "server."

enum {
    IDLE_S = 5,
    /* Compiles fill the cores, and must not hold the device's worker up. */
    NICENESS = 5,
    /* Compilers leak, so a server that has grown so large makes way. */
    RETIREMENT_KIB = 512 << 10,
};

struct servers {
    const struct run *run;
    const char *backend;
};

static struct resident resident_at(const struct run *run, const char *seat)
{
    return (struct resident){.name = key_of(seat, strlen(seat)),
                             .owner = run->owner,
                             .idle_s = IDLE_S};
}

/* Gives the locked file of the first free server, or -1. */
static int take_seat(const struct servers *servers, const char **seat)
{
    for (int i = 0;; i++) {
        *seat = run_path(servers->run, SEAT "%s.%d", servers->backend, i);

        int fd = open(*seat, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0)
            return fd;

        bool is_taken = errno == EWOULDBLOCK;
        close(fd);
        if (!is_taken)
            return -1;
    }
}

static enum service converse(struct arena *arena,
                             const struct resident *resident, double timeout_s,
                             struct bytes request, struct bytes *reply)
{
    struct error ignored;
    struct frame frame;
    struct loan loan;

    if (!keeper_borrow(arena, resident, -1, &loan, &ignored))
        return SERVICE_LOST;

    double deadline_ms = clock_ms() + timeout_s * 1e3;
    if (frame_send(loan.to, FRAME_REQUEST, request) &&
        frame_receive(arena, loan.from, timeout_s, &frame, &ignored)) {
        keeper_return(&loan);
        *reply = frame.body;
        return SERVICE_ANSWERED;
    }

    bool is_late = timeout_s > 0 && clock_ms() + 1 >= deadline_ms;
    keeper_end(arena, &loan);
    return is_late ? SERVICE_TIMED_OUT : SERVICE_LOST;
}

static enum service ask(const struct build *build, struct bytes request,
                        struct bytes *reply)
{
    const struct servers *servers = build->servers;
    struct arena *arena = servers->run->arena;
    const char *seat;
    int fd = take_seat(servers, &seat);

    if (fd < 0)
        return SERVICE_LOST;

    struct resident resident = resident_at(servers->run, seat);
    resident.argv = (const char *const[]){path_of_sibling(arena, "ctuner-run"),
                                          "serve", servers->backend, NULL};

    enum service service =
        converse(arena, &resident, build->timeout_s, request, reply);
    close(fd);
    return service;
}

void server_offer(const struct run *run, const struct backend *backend,
                  struct build *build)
{
    if (!backend->serve || run->owner.pid != getppid())
        return;

    struct servers *servers = NEW(run->arena, struct servers, 1);
    *servers = (struct servers){run, backend->name};
    build->servers = servers;
    build->ask_server = ask;
}

void servers_shut_down(const struct run *run)
{
    struct strings names =
        folder_list(run->arena, path_join(run->arena, run->folder, RUN_STATE));
    struct resident *residents = NULL;
    size_t count = 0;

    for (size_t i = 0; i < names.count; i++)
        if (starts_with(names.items[i], SEAT))
            PUSH(run->arena, residents, count) =
                resident_at(run, run_path(run, "%s", names.items[i]));
    keeper_dismiss(run->arena, residents, count);
}

static bool has_grown_old(void)
{
    struct rusage usage;

    return getrusage(RUSAGE_SELF, &usage) == 0 &&
           usage.ru_maxrss > RETIREMENT_KIB;
}

bool serve_main(struct arena *arena, const char *const *argv, struct error *err)
{
    const struct backend *backend = argv[0] ? backend_find(argv[0]) : NULL;
    struct bytes reply;
    struct frame frame;

    if (!backend || !backend->serve)
        return error_input(err, "this command is for ninja to run");

    int out = probe_claim_output();
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    while (!has_grown_old() &&
           frame_receive(arena, STDIN_FILENO, 0, &frame, err) &&
           backend->serve(arena, frame.body, &reply) &&
           frame_send(out, FRAME_REPLY, reply))
        arena_reset(arena);
    return true;
}
