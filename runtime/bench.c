#include "runtime/bench.h"

#include "core/base/clock.h"
#include "core/run/turns.h"
#include "runtime/compile.h"
#include "runtime/frame.h"

#include <math.h>

enum {
    STRIKES = 2,      /* before a device is set aside */
    LAST_STRIKES = 4, /* before we give up on the only one left */
    OPINIONS = 3,     /* devices that may fail at one piece of work */
};

/* A worker keeps its own time limits; this is for one that has frozen. */
static const double SILENCE_S = 120;

const struct device_info *bench_device(const struct bench *bench)
{
    return &bench->job->kind->devices[bench->lease.device];
}

struct order order_for(const struct job *job, enum operation operation)
{
    const struct stage *stage = job->stage;

    return (struct order){
        .operation = operation,
        .timeout_s = stage->run_timeout_s,
        .reference_timeout_s = stage->run_timeout_s * REFERENCE_PATIENCE,
        .cold_cache = stage->measure.cold_cache,
        .cutoff_ms = INFINITY,
    };
}

static bool make_task(struct job *job, const struct toolchain *tools,
                      const struct value *config, const struct binary *binary,
                      struct task *task, struct error *err)
{
    struct subject subject = job_subject(job, tools, config, job->arena);

    if (!task_make(&subject, true, task, err))
        return false;
    task->artifact = binary->record.artifact;
    return true;
}

bool entry_for(struct job *job, const struct candidate *candidate,
               struct entry *entry, struct error *err)
{
    entry->usual_ms = candidate->timed ? candidate->timing.time_ms : NAN;
    return make_task(job, &job->track->candidates, candidate->config,
                     &candidate->binary, &entry->task, err);
}

bool order_reference(struct job *job, const struct value *config,
                     struct order *order, struct error *err)
{
    struct task *task = NEW(job->arena, struct task, 1);
    const struct expectation *it;

    if (!expectation_look(job, config, &it, err))
        return false;
    if (!it)
        return true;
    order->reference = task;
    order->from_files = !it->tools;
    /* As a reference, a baseline gets no more time than as a candidate. */
    if (job->stage->reference.kind == REFERENCE_BASELINE)
        order->reference_timeout_s = order->timeout_s;
    return make_task(job, it->tools ? it->tools : &job->track->candidates,
                     it->config, &it->binary, task, err);
}

struct bytes job_file(const struct job *job, struct arena *arena,
                      struct key key)
{
    const char *path = inputs_find(job->run->inputs, key);
    struct bytes content = {"", 0};

    if (!path)
        path = store_find_artifact(job->run->store, arena, key);
    if (path)
        file_map(arena, path, &content);
    return content;
}

static bool send_file(struct bench *bench, struct bytes hex)
{
    struct arena arena = {0};
    struct key key = {0};

    key_parse(hex.data, &key);

    bool ok = frame_send(bench->link.to, FRAME_FILE,
                         job_file(bench->job, &arena, key));
    arena_free(&arena);
    return ok;
}

static bool converse(struct bench *bench, const struct order *order,
                     struct frame *reply, struct error *err)
{
    struct arena *arena = bench->job->arena;
    size_t runs = order->nentries * (order->warmup + order->rounds + 1) + 8;
    double limit_s = SILENCE_S + order->reference_timeout_s +
                     2 * order->timeout_s * (double)runs;

    if (!frame_send(bench->link.to, FRAME_REQUEST, order_encode(arena, order)))
        return error_job(err, "it had gone");
    while (frame_receive(arena, bench->link.from, fmin(limit_s, 1e6), reply,
                         err)) {
        if (reply->kind == FRAME_REPLY)
            return true;
        if (reply->kind != FRAME_NEED || !send_file(bench, reply->body))
            return error_job(err, "it broke off");
    }
    return false;
}

static void unlink_worker(struct bench *bench, bool keep)
{
    if (bench->linked)
        link_close(&bench->link, keep);
    bench->linked = false;
}

static bool is_whole(const struct order *order, const struct answer *answer)
{
    if (answer->verdict.status != STATUS_OK)
        return answer->culprit < order->nentries || !answer->culprit;
    for (size_t i = 0; i < answer->ntimes; i++)
        if (!(answer->times_ms[i] > 0))
            return false;
    if (order->operation == OP_HEAT)
        return answer->ntimes == order->nentries * order->rounds;
    return order->operation != OP_CHECK || answer->ntimes > 0;
}

bool bench_link(struct bench *bench, struct error *err)
{
    bench->linked =
        bench->linked || link_open(&bench->lease, &bench->link, err);
    bench->device_failed = bench->is_to_blame = !bench->linked;
    return bench->linked;
}

bool bench_ask(struct bench *bench, struct order *order, struct answer *answer,
               struct error *err)
{
    struct frame reply;

    order->seed = bench->seed++;
    if (!bench_link(bench, err))
        return false;
    bench->device_failed = true;
    if (!converse(bench, order, &reply, err)) {
        bench->linked = false;
        return error_job(err, "the worker on %s was lost (%s): %s",
                         bench_device(bench)->uri, err->text,
                         link_end(&bench->link));
    }
    if (!answer_decode(bench->job->arena, reply.body, answer, err)) {
        bench->device_failed = err->status != EXIT_BAD_INPUT;
        return false;
    }
    if (!is_whole(order, answer))
        return error_job(err, "the worker's answer is not whole");
    bench->device_failed = false;
    if (answer->spoiled)
        unlink_worker(bench, false);
    return true;
}

bool bench_fault(struct bench *bench, struct error *err, const char *why,
                 const char *detail)
{
    bench->device_failed = bench->is_to_blame = true;
    return error_job(err, "%s on %s: %s", why, bench_device(bench)->uri,
                     detail);
}

bool bench_confirm(struct bench *bench, struct verdict verdict,
                   struct error *err)
{
    if (verdict.status != STATUS_RUN_FAILED && verdict.status != STATUS_TIMEOUT)
        return true;
    bench->saw_failure = true;
    bench->wants_move = bench->can_move;
    return !bench->wants_move ||
           error_job(err, "what works elsewhere failed on it: %s",
                     verdict.detail ? verdict.detail : "");
}

static bool try_once(struct bench *bench, bench_fn *work, void *context,
                     struct error *err)
{
    bench->since_s = clock_date_s();
    bench->seed = (uint32_t)fmod(clock_ms() * 1e6, 0x1p31);
    turn_begin(bench->job, bench->lease.device);

    bool ok = work(bench, context, err);
    unlink_worker(bench, ok || !bench->device_failed);
    turn_end(bench->job, bench->lease.device);
    lease_end(&bench->lease);
    return ok;
}

/* How one piece of work has fared on each device. */
struct tally {
    struct pool pool;
    int *strikes;
    bool *shunned;
    const char **why; /* the last error there */
    size_t nshunned;
    int touches; /* tries that an input spoiled */
};

static bool set_aside(const struct job *job, const struct tally *tally,
                      size_t device)
{
    if (!pool_set_aside(&tally->pool, device, tally->why[device]))
        return false;
    turns_stop(job, device, tally->why[device]);
    return true;
}

/* False when it is time to give up. A candidate may kill its worker anywhere,
 * so a device is set aside only if it failed by itself. */
static bool add_strike(struct tally *tally, const struct bench *bench,
                       const struct error *err)
{
    size_t device = bench->lease.device;

    tally->why[device] = arena_strdup(bench->job->arena, err->text);
    if (++tally->strikes[device] < STRIKES && !bench->wants_move)
        return true;
    if (bench->is_to_blame && set_aside(bench->job, tally, device))
        return true;
    if (!bench->can_move)
        return tally->strikes[device] < LAST_STRIKES;
    tally->shunned[device] = true;
    tally->nshunned++;
    return true;
}

/* The work went well elsewhere, so these were at fault. */
static void set_shunned_aside(const struct job *job, const struct tally *tally)
{
    for (size_t i = 0; i < tally->pool.ndevices; i++)
        if (tally->shunned[i])
            set_aside(job, tally, i);
}

bool with_bench(struct job *job, int device, bench_fn *work, void *context,
                struct error *err)
{
    size_t count = job->kind->ndevices;
    struct tally tally = {.pool = edge_pool(job->run, job->kind),
                          .strikes = NEW(job->arena, int, count),
                          .shunned = NEW(job->arena, bool, count),
                          .why = NEW(job->arena, const char *, count)};

    tally.pool.shunned = tally.shunned;
    for (bool is_retry = false;; is_retry = true) {
        struct bench bench = {.job = job, .is_retry = is_retry};

        if (!lease_take(&tally.pool, device, &bench.lease, err))
            return false;
        bench.can_move = device == ANY_DEVICE &&
                         tally.nshunned + 1 < OPINIONS &&
                         pool_has_other(&tally.pool, bench.lease.device);
        if (try_once(&bench, work, context, err)) {
            if (!bench.saw_failure)
                set_shunned_aside(job, &tally);
            return true;
        }
        if (bench.device_failed || bench.wants_move
                ? !add_strike(&tally, &bench, err)
                : ++tally.touches > STRIKES ||
                      !inputs_were_only_touched(job, bench.since_s))
            return false;
    }
}
