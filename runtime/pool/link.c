#include "runtime/pool/state.h"

#include "core/base/file.h"
#include "core/devices.h"
#include "runtime/frame.h"
#include "runtime/pool/remote.h"

#include <string.h>
#include <unistd.h>

enum {
    RELEASE_TIMEOUT_S = 15
};

struct link_state {
    const struct pool *pool;
    const struct device_info *device;
    struct loan loan;
};

struct resident pool_resident(const struct pool *pool, size_t device)
{
    struct arena *arena = pool->arena;
    const char *uri = pool->devices[device].uri;
    struct hasher hasher = hasher_start(arena, "worker 1");
    struct resident resident = {.owner = pool->owner};
    struct strings argv = {0};
    struct remote remote;
    struct error err;

    hash_text(&hasher, "run", pool->state_folder);
    hash_text(&hasher, "backend", pool->backend);
    hash_text(&hasher, "device", uri);
    resident.name = hasher_key(&hasher);
    if (pool->devices[device].is_remote &&
        remote_parse(arena, uri, &remote, &err)) {
        resident.argv = remote_argv(arena, &remote, pool->backend);
        resident.is_remote = true;
        resident.idle_s = remote.idle_s;
        return resident;
    }
    strings_add(arena, &argv, path_of_sibling(arena, "ctuner-run"));
    strings_add(arena, &argv, "worker");
    strings_add(arena, &argv, pool->backend);
    strings_add(arena, &argv, uri);
    resident.argv = argv.items;
    return resident;
}

static bool check_greeting(const struct link_state *state,
                           const struct frame *greeting, struct error *err)
{
    const struct pool *pool = state->pool;
    const struct device_info *planned = state->device;
    struct device_info found;

    if (!frame_read_greeting(pool->arena, greeting, &found, err))
        return false;
    if (key_equal(device_kind_key(&found), device_kind_key(planned)))
        return true;
    if (pool->inputs)
        devices_forget(pool->inputs, pool->backend);
    (void)error_job(err, "it is no longer the kind of device that this run was "
                         "planned for: run ctuner-gen again");
    error_note(err, "planned: %s", device_kind_text(pool->arena, planned));
    error_note(err, "found:   %s", device_kind_text(pool->arena, &found));
    return false;
}

/* `*heard` tells a refusal from a worker that has gone. */
static bool shake_hands(const struct link_state *state, bool *heard,
                        struct error *err)
{
    struct arena *arena = state->pool->arena;
    const struct loan *loan = &state->loan;
    struct frame greeting;

    if (loan->is_new) {
        *heard = frame_await_greeting(arena, loan->from, &greeting, err);
        if (!*heard)
            return false;
        if (!state->device->is_remote)
            return check_greeting(state, &greeting, err);
        if (!frame_read_greeting(arena, &greeting, NULL, err))
            return false;
    }
    if (!state->device->is_remote)
        return true;
    frame_send(loan->to, FRAME_LEASE, bytes_of(""));
    *heard = frame_receive(arena, loan->from, 0, &greeting, err);
    return *heard && check_greeting(state, &greeting, err);
}

static bool reach(const struct lease *lease, struct link_state *state,
                  struct error *err)
{
    struct arena *arena = lease->pool->arena;
    struct resident resident = pool_resident(lease->pool, lease->device);
    bool heard = false;

    /* An allocation that was pre-empted while idle is simply replaced. */
    do {
        if (!keeper_borrow(arena, &resident, lease->state->holder, &state->loan,
                           err))
            return false;
        if (shake_hands(state, &heard, err))
            return true;
        const char *story = keeper_end(arena, &state->loan);
        if (!heard)
            error_note(err, "%s %s", path_name(resident.argv[0]), story);
    } while (!heard && !state->loan.is_new);
    return false;
}

bool link_open(const struct lease *lease, struct link *link, struct error *err)
{
    struct link_state *state = NEW(lease->pool->arena, struct link_state, 1);
    struct error why;

    state->pool = lease->pool;
    state->device = &lease->pool->devices[lease->device];
    *link = (struct link){.to = -1, .from = -1};
    if (!reach(lease, state, &why))
        return error_job(err, "%s: %s", state->device->uri, why.text);
    *link = (struct link){state->loan.to, state->loan.from, state};
    return true;
}

/* Gives the relay's answer, or NULL if it has gone. Its allocation stays even
 * if its worker does not. */
static const char *release_remote(const struct link_state *state, bool keep)
{
    struct frame frame = {0};
    struct error err;

    if (!frame_send(state->loan.to, FRAME_RELEASE, bytes_of(keep ? "" : "end")))
        return NULL;
    while (frame_receive(state->pool->arena, state->loan.from,
                         RELEASE_TIMEOUT_S, &frame, &err) ||
           frame.kind == FRAME_LOST)
        if (frame.kind == FRAME_RELEASE)
            return frame.body.data;
    return NULL;
}

static const char *close_link(struct link *link, bool keep)
{
    struct link_state *state = link->state;
    const char *story = keep ? "" : NULL;

    if (!state)
        return "had ended";
    *link = (struct link){.to = -1, .from = -1};
    if (state->device->is_remote)
        story = release_remote(state, keep);
    if (!story)
        return keeper_end(state->pool->arena, &state->loan);
    keeper_return(&state->loan);
    return story;
}

void link_close(struct link *link, bool keep)
{
    close_link(link, keep);
}

const char *link_end(struct link *link)
{
    return close_link(link, false);
}

void pool_keep_only(const struct lease *lease)
{
    const struct pool *pool = lease->pool;

    for (size_t i = 0; i < pool->ndevices; i++) {
        struct resident other = pool_resident(pool, i);
        int socket = i != lease->device && other.is_remote
                         ? keeper_give_notice(pool->arena, &other)
                         : -1;

        if (socket >= 0)
            close(socket);
    }
}

void pool_warm_up(const struct pool *pool)
{
    for (size_t i = 0; i < pool->ndevices; i++) {
        struct resident worker = pool_resident(pool, i);

        if (!worker.is_remote && !pool->devices[i].is_cpu)
            keeper_is_ready(pool->arena, &worker);
    }
}

void pool_shut_down(const struct pool *pool)
{
    struct resident *workers =
        NEW(pool->arena, struct resident, pool->ndevices);

    for (size_t i = 0; i < pool->ndevices; i++)
        workers[i] = pool_resident(pool, i);
    keeper_dismiss(pool->arena, workers, pool->ndevices);
}
