#include "runtime/probe.h"

#include "backends/backends.h"
#include "backends/common/cpu.h"
#include "core/devices.h"
#include "runtime/frame.h"
#include "runtime/pool/remote.h"
#include "runtime/pool/ward.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum {
    GRACE_S = 5
};

bool probe_describe(struct arena *arena, const struct backend *backend,
                    const char *uri, struct device_info *info,
                    struct error *err)
{
    *info = (struct device_info){.target = "", .driver = ""};
    if (!backend->driver->describe(arena, uri, info, err))
        return false;
    info->uri = uri;
    info->is_remote = false;
    info->host_target = cpu_target(arena);
    if (!info->identity)
        info->identity = uri;
    return true;
}

static bool find_here(struct arena *arena, const char *name,
                      struct strings uris, struct devices *found,
                      struct error *err)
{
    const struct backend *backend = backend_find(name);

    if (!backend)
        return error_input(err, "unknown back end '%s'", name);
    if (uris.count == 0 && !backend->driver->list(arena, &uris, err))
        return false;
    for (size_t i = 0; i < uris.count; i++) {
        struct device_info info;

        if (!probe_describe(arena, backend, uris.items[i], &info, err))
            return false;
        PUSH(arena, found->items, found->count) = info;
    }
    return true;
}

struct bytes probe_here(struct arena *arena, const char *backend,
                        const struct strings *uris)
{
    struct devices found = {0};
    struct error err;
    bool ok = find_here(arena, backend, *uris, &found, &err);

    return devices_to_answer(arena, &found, ok ? NULL : &err);
}

/* Its standard error is read meanwhile, so that it cannot block on it. */
static void await_output(struct ward *ward)
{
    struct pollfd watch[2];

    do {
        watch[0] = (struct pollfd){.fd = ward->child.out, .events = POLLIN};
        watch[1] = (struct pollfd){.fd = ward->child.err, .events = POLLIN};
        if (poll(watch, COUNT(watch), -1) > 0 && watch[1].revents)
            ward_listen(ward);
    } while (!watch[0].revents);
}

static bool ask_relay(struct arena *arena, const char *const *argv,
                      struct frame *answer, struct error *err)
{
    struct ward relay;

    if (!ward_start(argv, true, &relay, err))
        return false;
    await_output(&relay);
    bool heard = frame_await_greeting(arena, relay.child.out, answer, err);
    bool agreed = heard && frame_read_greeting(arena, answer, NULL, err);
    if (agreed)
        heard = frame_send(relay.child.in, FRAME_LIST, bytes_of("")) &&
                frame_receive(arena, relay.child.out, 0, answer, err);
    const char *story = ward_stop(arena, &relay, GRACE_S);
    if (!heard)
        return error_job(err, "cannot reach ctuner-run: %s %s", argv[0], story);
    return agreed;
}

static bool find_there(struct arena *arena, const char *backend,
                       const char *uri, struct devices *found,
                       struct error *err)
{
    struct remote remote;
    struct frame answer;
    struct devices there = {0};
    struct error why;

    if (!remote_parse(arena, uri, &remote, err))
        return false;
    if (!ask_relay(arena, remote_argv(arena, &remote, backend), &answer,
                   &why) ||
        !devices_from_answer(arena, answer.body, &there, &why)) {
        error_format(err, why.status, 0, "%s: %s", uri, why.text);
        return false;
    }
    /* An allocation has one worker, and so one device. */
    if (remote.is_slurm && there.count > 1)
        there.count = 1;
    for (size_t i = 0; i < there.count * remote.count; i++) {
        struct device_info info = there.items[i % there.count];

        info.uri = remote_uri(arena, &remote, info.uri, i / there.count);
        info.identity = info.uri;
        info.is_remote = true;
        PUSH(arena, found->items, found->count) = info;
    }
    return true;
}

int probe_claim_output(void)
{
    int out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    dup2(STDERR_FILENO, STDOUT_FILENO);
    return out;
}

bool probe_main(struct arena *arena, const char *const *argv, struct error *err)
{
    struct strings uris = {0};
    struct bytes answer;

    if (!argv[0])
        return error_input(err, "usage: ctuner-run probe BACKEND [DEVICE...]");
    for (size_t i = 1; argv[i]; i++)
        strings_add(arena, &uris, argv[i]);
    int out = probe_claim_output();
    if (uris.count == 1 && device_is_remote(argv[1])) {
        struct devices found = {0};
        bool ok = find_there(arena, argv[0], argv[1], &found, err);

        answer = devices_to_answer(arena, &found, ok ? NULL : err);
    } else {
        answer = probe_here(arena, argv[0], &uris);
    }
    return (write_all(out, answer.data, answer.size) && close(out) == 0) ||
           error_system(err, "cannot write the answer");
}
