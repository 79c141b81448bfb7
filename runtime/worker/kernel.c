/* Requests for a driver that launches kernels. */
#include "core/base/random.h"
#include "runtime/worker/expected.h"
#include "runtime/worker/rig.h"

/* Bytes kept for other problems and candidates. Each page slows a fork. */
#define HOST_ROOM ((size_t)32 << 20)
#define DEVICE_ROOM ((size_t)1 << 30)
enum {
    PROGRAMS_KEPT = 96
};

/* Under this, a first launch is mostly page faults and lazy binding. */
static const double COLD_START_MS = 1;
/* A first launch may also fill tables; only one this long is not repeated. */
static const double TOO_LONG_TO_REPEAT_MS = 1000;
static const double SLOWER_THAN_USUAL = 1.05;

struct timings {
    size_t count;
    double ms[];
};

struct kernel_work {
    const struct order *order;
    struct rig *rigs;
    const struct expected *expected;
    struct timings *timings; /* shared with forks */
};

/* Batches grow until one is long enough to be believed. */
static bool settle(struct rig *rig, struct watch *watch, double *ms,
                   struct error *err)
{
    size_t before;

    do {
        rig_batch(rig, *ms);
        before = rig->sequence.repeats;
        if (!rig_sample(rig, watch, ms, err))
            return false;
        rig_batch(rig, *ms);
    } while (watch->status == STATUS_OK && rig->sequence.repeats > 2 * before);
    return true;
}

static bool verify(const struct kernel_work *work, struct watch *watch,
                   struct error *err)
{
    struct rig *rig = work->rigs;
    const struct expected *expected = work->expected;

    if (!rig_verify_bounds(rig, watch, err))
        return false;
    for (size_t i = 0; expected && i < expected->count; i++)
        if (expected->outputs[i].host && watch->status == STATUS_OK &&
            !verify_output(rig->unit, &rig->task->arguments[i], rig->buffers[i],
                           &expected->outputs[i], watch, err))
            return false;
    return true;
}

static bool check(void *context, struct watch *watch, struct error *err)
{
    const struct kernel_work *work = context;
    struct timings *timings = work->timings;
    struct rig *rig = work->rigs;

    if (!rig_load(rig, watch, err) || !rig_sample(rig, watch, timings->ms, err))
        return false;
    timings->count = 1;
    if (work->order->operation == OP_LAUNCH)
        return true;

    double first_ms = *timings->ms;
    if (!verify(work, watch, err) ||
        (first_ms < COLD_START_MS && !settle(rig, watch, timings->ms, err)))
        return false;

    bool is_cold =
        first_ms >= COLD_START_MS && first_ms < TOO_LONG_TO_REPEAT_MS;
    while (watch->status == STATUS_OK &&
           ((is_cold && timings->count == 1) ||
            wants_second_look(timings->ms, timings->count,
                              work->order->cutoff_ms)))
        if (!rig_sample(rig, watch, &timings->ms[timings->count++], err))
            return false;
    return true;
}

static bool heat(void *context, struct watch *watch, struct error *err)
{
    const struct kernel_work *work = context;
    const struct order *order = work->order;
    size_t *turns = NEW(work->rigs->worker->arena, size_t, order->nentries);
    struct random random = {order->seed};

    for (size_t i = 0; i < order->nentries; i++) {
        turns[i] = i;
        rig_batch(&work->rigs[i], order->entries[i].usual_ms);
        if (!rig_load(&work->rigs[i], watch, err))
            return false;
    }
    for (size_t round = 0; round < order->warmup + order->rounds; round++) {
        random_shuffle(&random, turns, order->nentries);
        for (size_t i = 0; i < order->nentries; i++) {
            size_t at = turns[i] * order->rounds + round - order->warmup;
            struct rig *rig = &work->rigs[turns[i]];
            double ms, usual_ms = order->entries[turns[i]].usual_ms;

            if (!rig_sample(rig, watch, &ms, err) ||
                (order->warm_if_slow && round == 0 &&
                 ms > SLOWER_THAN_USUAL * usual_ms &&
                 !rig_sample(rig, watch, &ms, err)))
                return false;
            if (round >= order->warmup)
                work->timings->ms[at] = ms;
        }
    }
    work->timings->count = order->nentries * order->rounds;
    return true;
}

static bool launch(struct worker *worker, struct kernel_work *work,
                   struct answer *answer, struct error *err)
{
    const struct order *order = work->order;
    size_t room = order->nentries * order->rounds + MOST_LOOKS;

    work->rigs = NEW(worker->arena, struct rig, order->nentries);
    work->timings = shared_in(
        worker->arena, sizeof *work->timings + room * sizeof(double), err);
    if (!work->timings)
        return false;
    for (size_t i = 0; i < order->nentries; i++)
        if (!rig_prepare(worker, &order->entries[i].task, i, order->cold_cache,
                         &work->rigs[i], err))
            return false;
    if (!guard_run(worker, &worker->unit,
                   order->operation == OP_LAUNCH ? 0 : order->timeout_s,
                   order->operation == OP_HEAT ? heat : check, work, answer,
                   err))
        return false;
    answer->times_ms = work->timings->ms;
    answer->ntimes = work->timings->count < room ? work->timings->count : room;
    return true;
}

/* A fork's damage ended with it. */
static void suspect_all(struct unit *unit)
{
    for (size_t i = 0; i < unit->buffers.count; i++)
        ((struct buffer *)unit->buffers.slots[i].item)->suspect =
            !unit->driver->in_process;
}

bool kernel_serve(struct worker *worker, const struct order *order,
                  struct answer *answer, struct error *err)
{
    struct kernel_work work = {.order = order};
    bool ok = expected_get(worker, order, &work.expected, answer, err);

    if (ok && order->operation == OP_EXPECT) {
        if (work.expected) {
            answer->outputs = work.expected->digest;
            expected_warn(worker->arena, order->reference, work.expected,
                          &answer->warnings);
        }
    } else if (ok && answer->verdict.status != STATUS_OK) {
        ok = error_job(err, "the reference, which worked before, failed: %s",
                       answer->verdict.detail);
    } else if (ok && work.expected &&
               work.expected->count != order->entries->task.narguments) {
        ok = error_job(err, "the reference has other arguments");
    } else if (ok) {
        ok = launch(worker, &work, answer, err);
    }
    if (!ok || answer->verdict.status != STATUS_OK) {
        suspect_all(&worker->unit);
        suspect_all(&worker->other);
    }
    return ok;
}

static void tidy_unit(struct unit *unit, uint64_t request, size_t room,
                      size_t programs)
{
    for (void *item; (item = shelf_evict(&unit->buffers, request, room));)
        buffer_free(unit, item);
    for (void *item; (item = shelf_evict(&unit->programs, request, programs));)
        unit->driver->unload(unit->device, item);
}

void kernel_tidy(struct worker *worker, bool all)
{
    const struct driver *driver = worker->unit.driver;
    size_t room = all ? 0 : driver->in_process ? HOST_ROOM : DEVICE_ROOM;

    tidy_unit(&worker->unit, worker->request, room, all ? 0 : PROGRAMS_KEPT);
    tidy_unit(&worker->other, worker->request, 0, 0);
    /* Heats name no reference, and a check is soon to follow: so the newest
     * outputs stay, however large. */
    for (void *item;
         (all || worker->expected.count > 1) &&
         (item = shelf_evict(&worker->expected, worker->request, room));)
        expected_free(worker, item);
}
