/* Requests for a driver that runs candidates itself, a sample at a time. */
#include "core/base/random.h"
#include "runtime/worker/worker.h"

#include <math.h>

/* The driver's way to fetch a file takes no context. */
static struct worker *serving;

static const char *fetch(struct key key, struct error *err)
{
    return worker_file(serving, key, err);
}

static bool make_errand(struct worker *worker, const struct task *task,
                        struct errand *errand, struct error *err)
{
    *errand = (struct errand){.script = task->script,
                              .key = {task->key.high ^ task->artifact.high,
                                      task->key.low ^ task->artifact.low}};
    return key_is_zero(task->artifact) ||
           (errand->artifact = worker_file(worker, task->artifact, err));
}

static bool run_once(struct worker *worker, const struct order *order,
                     size_t entry, bool verify, double *ms,
                     struct answer *answer, struct error *err)
{
    struct errand reference;
    struct run_request request = {.verify = verify,
                                  .timeout_s = order->timeout_s,
                                  .folder = worker->folder,
                                  .fetch = fetch,
                                  .arena = worker->arena};

    if (verify && order->reference) {
        if (!make_errand(worker, order->reference, &reference, err))
            return false;
        request.reference = &reference;
    }
    *ms = NAN;
    answer->culprit = entry;
    if (!make_errand(worker, &order->entries[entry].task, &request.errand,
                     err) ||
        !worker->unit.driver->run(worker->unit.device, &request, ms,
                                  &answer->verdict, err))
        return false;
    if (answer->verdict.status == STATUS_OK && !(*ms > 0 && isfinite(*ms)))
        answer->verdict = (struct verdict){STATUS_RUN_FAILED,
                                           "its time is not a positive number"};
    return true;
}

static bool check(struct worker *worker, const struct order *order,
                  struct answer *answer, struct error *err)
{
    double *times = answer->times_ms = NEW(worker->arena, double, MOST_LOOKS);

    do {
        if (!run_once(worker, order, 0, answer->ntimes == 0,
                      &times[answer->ntimes], answer, err))
            return false;
        answer->ntimes++;
    } while (answer->verdict.status == STATUS_OK &&
             wants_second_look(times, answer->ntimes, order->cutoff_ms));
    return true;
}

static bool heat(struct worker *worker, const struct order *order,
                 struct answer *answer, struct error *err)
{
    size_t count = order->nentries;
    size_t *turns = NEW(worker->arena, size_t, count);
    struct random random = {order->seed};

    answer->ntimes = count * order->rounds;
    answer->times_ms = NEW(worker->arena, double, answer->ntimes);
    for (size_t i = 0; i < count; i++)
        turns[i] = i;
    for (size_t round = 0; round < order->warmup + order->rounds; round++) {
        random_shuffle(&random, turns, count);
        for (size_t i = 0; i < count; i++) {
            double ms;

            if (!run_once(worker, order, turns[i], false, &ms, answer, err))
                return false;
            if (answer->verdict.status != STATUS_OK)
                return true;
            if (round >= order->warmup)
                answer->times_ms[turns[i] * order->rounds + round -
                                 order->warmup] = ms;
        }
    }
    return true;
}

bool errand_serve(struct worker *worker, const struct order *order,
                  struct answer *answer, struct error *err)
{
    serving = worker;
    if (order->operation == OP_EXPECT)
        return true;
    return (order->operation == OP_HEAT ? heat : check)(worker, order, answer,
                                                        err);
}
