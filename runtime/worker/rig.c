#include "runtime/worker/rig.h"

#include "runtime/worker/verify.h"

#include <math.h>

/* A sample this long makes the clock's own cost a few parts in a thousand on a
 * CPU, and a few in a hundred, for all alike, on a GPU. */
static const double SAMPLE_MS = 0.08;
/* No launch takes less; a clock that says so has not resolved it. */
static const double LEAST_MS = 1e-7;

static struct call make_call(const struct rig *rig, const struct launch *launch)
{
    struct call_argument *arguments =
        NEW(rig->worker->arena, struct call_argument, launch->narguments);
    struct call call = {.kernel = launch->kernel,
                        .shared = launch->shared,
                        .arguments = arguments,
                        .narguments = launch->narguments};

    for (int i = 0; i < 3; i++) {
        call.block[i] = launch->block[i];
        call.grid[i] = launch->grid[i];
    }
    for (size_t i = 0; i < launch->narguments; i++) {
        size_t index = launch->arguments[i];
        const struct argument *argument = &rig->task->arguments[index];

        arguments[i].type = argument->type;
        if (argument->is_buffer)
            arguments[i].place = buffer_data(rig->buffers[index]);
        else
            arguments[i].scalar = &argument->scalar;
    }
    return call;
}

/* A scalar reaches a symbol by way of a buffer of one element. */
static bool get_buffer(struct rig *rig, size_t index, struct error *err)
{
    struct argument argument = rig->task->arguments[index];

    if (!argument.is_buffer && !argument.symbol)
        return true;
    if (!argument.is_buffer) {
        argument.is_buffer = true;
        argument.count = 1;
        argument.fill = FILL_NUMBER;
        argument.low = type_load(argument.type, &argument.scalar, 0);
    }
    rig->resets |= argument.reset;
    rig->buffers[index] = buffer_get(rig->worker, rig->unit, &argument, err);
    return rig->buffers[index] != NULL;
}

bool rig_prepare(struct worker *worker, const struct task *task, size_t entry,
                 bool cold_cache, struct rig *rig, struct error *err)
{
    struct call *calls = NEW(worker->arena, struct call, task->nlaunches);

    *rig = (struct rig){
        .worker = worker,
        .unit = worker_unit(worker, task->backend, err),
        .task = task,
        .entry = entry,
        .buffers = NEW(worker->arena, struct buffer *, task->narguments),
        .sequence = {calls, task->nlaunches, 1, cold_cache},
    };
    if (!rig->unit ||
        !(rig->artifact = worker_file(worker, task->artifact, err)))
        return false;
    for (size_t i = 0; i < task->narguments; i++)
        if (!get_buffer(rig, i, err))
            return false;
    for (size_t i = 0; i < task->nlaunches; i++)
        calls[i] = make_call(rig, &task->launches[i]);
    return true;
}

static bool conclude(bool ok, const struct verdict *verdict,
                     struct watch *watch)
{
    watch_end(watch);
    if (ok && verdict->status != STATUS_OK)
        watch_fail(watch, verdict->status, "%s",
                   verdict->detail ? verdict->detail : "");
    return ok;
}

static bool load_program(struct rig *rig, struct watch *watch,
                         struct error *err)
{
    struct unit *unit = rig->unit;
    struct key key = rig->task->artifact;
    struct verdict verdict = {0};

    rig->program = shelf_get(&unit->programs, key, rig->worker->request);
    if (rig->program)
        return true;
    watch_begin(watch, rig->entry);
    if (!conclude(unit->driver->load(unit->device, rig->artifact, &rig->program,
                                     &verdict, err),
                  &verdict, watch))
        return false;
    if (watch->status == STATUS_OK)
        shelf_put(&unit->programs,
                  (struct shelved){key, rig->program, 0, rig->worker->request});
    return true;
}

static bool set_symbol(struct rig *rig, size_t index, struct watch *watch,
                       struct error *err)
{
    const struct driver *driver = rig->unit->driver;
    const struct buffer *buffer = rig->buffers[index];
    const char *symbol = rig->task->arguments[index].symbol;
    struct verdict verdict = {0};

    /* A reference need not keep that argument in a variable. */
    if (!symbol || !driver->set_symbol || watch->status != STATUS_OK)
        return true;
    watch_begin(watch, rig->entry);

    bool ok =
        driver->set_symbol(rig->unit->device, rig->program, symbol,
                           buffer_data(buffer), buffer->size, &verdict, err);
    if (rig->is_reference)
        verdict.status = STATUS_OK;
    return conclude(ok, &verdict, watch);
}

bool rig_load(struct rig *rig, struct watch *watch, struct error *err)
{
    if (watch->status != STATUS_OK)
        return true;
    if (!load_program(rig, watch, err))
        return false;
    for (size_t i = 0; i < rig->task->narguments; i++) {
        struct buffer *buffer = rig->buffers[i];

        if (!buffer || watch->status != STATUS_OK)
            continue;
        if (buffer->restored_in != watch->serial &&
            (buffer->suspect || rig->task->arguments[i].role != ROLE_IN) &&
            !buffer_restore(rig->unit, buffer, err))
            return false;
        buffer->suspect = false;
        buffer->restored_in = watch->serial;
        if (!set_symbol(rig, i, watch, err))
            return false;
    }
    return true;
}

void rig_batch(struct rig *rig, double usual_ms)
{
    size_t most = rig->unit->driver->max_repeats;
    double repeats = ceil(SAMPLE_MS / fmax(usual_ms, 10 * LEAST_MS));

    if (rig->resets || rig->sequence.cold_cache || isnan(usual_ms))
        repeats = 1;
    rig->sequence.repeats = (size_t)(most ? fmin(repeats, most) : repeats);
}

bool rig_sample(struct rig *rig, struct watch *watch, double *ms,
                struct error *err)
{
    struct unit *unit = rig->unit;
    struct verdict verdict = {0};

    *ms = 0;
    if (watch->status != STATUS_OK)
        return true;
    for (size_t i = 0; rig->resets && i < rig->task->narguments; i++)
        if (rig->task->arguments[i].reset &&
            !buffer_restore(unit, rig->buffers[i], err))
            return false;
    watch_begin(watch, rig->entry);

    bool ok = unit->driver->launch(unit->device, rig->program, &rig->sequence,
                                   ms, &verdict, err);
    *ms = fmax(*ms / (double)rig->sequence.repeats, LEAST_MS);
    return conclude(ok, &verdict, watch);
}

bool rig_verify_bounds(struct rig *rig, struct watch *watch, struct error *err)
{
    for (size_t i = 0; i < rig->task->narguments; i++)
        if (rig->task->arguments[i].is_buffer && watch->status == STATUS_OK &&
            !verify_bounds(rig->unit, &rig->task->arguments[i], rig->buffers[i],
                           watch, err))
            return false;
    return true;
}
