#include "runtime/pool/state.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "runtime/pool/locks.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* No call waits for one of several locks, so we look, less and less often. */
static const double first_look_ms = 0.1, local_look_ms = 2, remote_look_ms = 20;

enum {
    REASON_LIMIT = 1 << 16
};

static const char *aside_path(const struct pool *pool, size_t device)
{
    struct hasher hasher = hasher_start(pool->arena, "aside 1");

    hash_text(&hasher, "backend", pool->backend);
    hash_text(&hasher, "device", pool->devices[device].uri);
    return arena_printf(pool->arena, "%s/aside-%s", pool->state_folder,
                        key_hex(hasher_key(&hasher)).text);
}

const char *pool_why_aside(const struct pool *pool, size_t device)
{
    struct bytes why;
    struct error err;

    if (!file_read(pool->arena, aside_path(pool, device), REASON_LIMIT, &why,
                   &err))
        return NULL;
    return why.data;
}

static bool is_shunned(const struct pool *pool, size_t device)
{
    return pool->shunned && pool->shunned[device];
}

bool pool_has_other(const struct pool *pool, size_t device)
{
    for (size_t i = 0; i < pool->ndevices; i++)
        if (i != device && !is_shunned(pool, i) &&
            !file_exists(aside_path(pool, i)))
            return true;
    return false;
}

bool pool_is_out_of_reach(const struct pool *pool, size_t device)
{
    struct resident resident = pool_resident(pool, device);

    return resident.is_remote && !keeper_is_warm(pool->arena, &resident);
}

bool pool_set_aside(const struct pool *pool, size_t device, const char *why)
{
    struct key run = key_of(pool->state_folder, strlen(pool->state_folder));
    struct bytes reason = {why, strnlen(why, REASON_LIMIT)};
    struct error err;
    int holder = locks_open(&err);

    if (holder < 0)
        return false;
    bool done = lock_wait(holder, claim_of_key(pool->arena, run), &err) &&
                pool_has_other(pool, device) &&
                file_write(aside_path(pool, device), reason, &err);
    locks_close(holder);
    return done;
}

/* A device that a lease may take. */
struct choice {
    size_t device;
    struct claim claim;
    const char *aside_path;
    struct resident resident;
};

static struct choice choice_of(const struct pool *pool, size_t device)
{
    struct choice choice = {.device = device,
                            .aside_path = aside_path(pool, device)};
    struct hasher hasher = hasher_start(pool->arena, "remote lease 1");

    if (!pool->devices[device].is_remote) {
        choice.claim = claim_of_device(pool->arena, &pool->devices[device]);
        return choice;
    }
    /* Here it need only be kept from this run's other edges: the relay keeps it
     * from other runs, wherever they are. */
    choice.resident = pool_resident(pool, device);
    hash_int(&hasher, "owner", pool->owner.pid);
    hash_key(&hasher, "worker", choice.resident.name);
    choice.claim = claim_of_key(pool->arena, hasher_key(&hasher));
    return choice;
}

/* One whose allocation is still in the queue is left for later, so that work
 * goes to those that have arrived. */
static bool try_choice(int holder, const struct choice *choice)
{
    if (!lock_try(holder, choice->claim))
        return false;
    if (!choice->resident.is_remote)
        return true;

    struct arena arena = {0};
    bool ready = keeper_is_ready(&arena, &choice->resident);
    arena_free(&arena);
    if (!ready)
        lock_release(holder, choice->claim);
    return ready;
}

static size_t drop_those_aside(struct choice *choices, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++)
        if (!file_exists(choices[i].aside_path))
            choices[kept++] = choices[i];
    return kept;
}

static bool take_one_of(struct choice *choices, size_t count,
                        struct lease *lease, struct error *err)
{
    int holder = lease->state->holder;
    double pause_ms = first_look_ms;

    while ((count = drop_those_aside(choices, count)) > 0) {
        const struct choice *taken = count == 1 ? choices : NULL;

        if (taken && !lock_wait(holder, taken->claim, err))
            return false;
        for (size_t i = 0; i < count && !taken; i++)
            if (try_choice(holder, &choices[i]))
                taken = &choices[i];
        if (!taken) {
            sleep_ms(pause_ms);
            pause_ms =
                fmin(pause_ms * 2, choices->resident.is_remote ? remote_look_ms
                                                               : local_look_ms);
        } else if (file_exists(taken->aside_path)) {
            lock_release_all(holder);
        } else {
            lock_leave_lines(holder);
            lease->device = taken->device;
            return true;
        }
    }
    return error_job(err, "the device was set aside");
}

bool lease_take(const struct pool *pool, int device, struct lease *lease,
                struct error *err)
{
    size_t count = device == ANY_DEVICE ? pool->ndevices : 1;
    /* Edges start at different devices, so that none is a favourite. */
    size_t first = (size_t)(device == ANY_DEVICE ? getpid() : device);
    struct choice *choices = NEW(pool->arena, struct choice, count);
    size_t nchoices = 0;

    for (size_t i = first; i < first + count; i++)
        if (!is_shunned(pool, i % pool->ndevices))
            choices[nchoices++] = choice_of(pool, i % pool->ndevices);
    *lease = (struct lease){.pool = pool,
                            .state = NEW(pool->arena, struct lease_state, 1)};
    lease->state->holder = locks_open(err);
    if (lease->state->holder >= 0 && take_one_of(choices, nchoices, lease, err))
        return true;
    if (lease->state->holder >= 0)
        locks_close(lease->state->holder);
    lease->state = NULL;
    return false;
}

void lease_end(struct lease *lease)
{
    const struct pool *pool = lease->pool;

    if (!lease->state)
        return;
    if (pool->ndevices > 1 && file_exists(aside_path(pool, lease->device))) {
        struct resident worker = pool_resident(pool, lease->device);

        keeper_dismiss(pool->arena, &worker, 1);
    }
    locks_close(lease->state->holder);
    lease->state = NULL;
}

static int cores_holder = -1;

bool cores_enter(struct error *err)
{
    struct arena arena = {0};

    if (cores_holder < 0)
        cores_holder = locks_open(err);
    bool entered = cores_holder >= 0 &&
                   lock_wait(cores_holder, claim_of_compile(&arena), err);
    arena_free(&arena);
    return entered;
}

void cores_leave(void)
{
    if (cores_holder >= 0)
        locks_close(cores_holder);
    cores_holder = -1;
}
