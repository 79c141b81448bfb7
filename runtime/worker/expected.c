#include "runtime/worker/expected.h"

#include "runtime/worker/rig.h"

#include <stdlib.h>

struct reference_run {
    struct rig rig;
    struct expected *expected;
};

void expected_free(struct worker *worker, struct expected *expected)
{
    const struct unit *unit = &worker->unit;

    for (size_t i = 0; i < expected->count; i++) {
        const struct output *output = &expected->outputs[i];

        shared_free(output->host, output->size);
        if (output->device)
            unit->driver->release(unit->device, output->device, output->size);
    }
    free(expected->outputs);
    free(expected);
}

static bool allocate_outputs(const struct order *order,
                             struct expected *expected, struct error *err)
{
    const struct task *task = order->reference;

    *expected = (struct expected){
        .outputs = xmalloc(task->narguments * sizeof *expected->outputs)};
    for (size_t i = 0; i < task->narguments; i++) {
        const struct argument *argument = &task->arguments[i];
        struct output *output = &expected->outputs[expected->count++];

        *output = (struct output){
            .size = argument->count * type_size(argument->type),
            .type = argument->type,
            .count = argument->check_count,
        };
        if (argument->check == CHECK_NONE ||
            (order->from_files && key_is_zero(argument->expected_file)))
            continue;
        if (!(output->host = shared_alloc(output->size, err)))
            return false;
    }
    return true;
}

static bool read_files(struct worker *worker, const struct task *task,
                       struct expected *expected, struct error *err)
{
    for (size_t i = 0; i < expected->count; i++) {
        const struct argument *argument = &task->arguments[i];
        size_t least = argument->check == CHECK_SUM ? 1 : argument->check_count;

        if (expected->outputs[i].host &&
            !fill_from_file(worker, argument, argument->expected_file, least,
                            expected->outputs[i].host, err))
            return false;
    }
    return true;
}

static bool run_reference(void *context, struct watch *watch, struct error *err)
{
    struct reference_run *run = context;
    struct rig *rig = &run->rig;
    struct unit *unit = rig->unit;
    double ms;

    if (!rig_load(rig, watch, err) || !rig_sample(rig, watch, &ms, err) ||
        !rig_verify_bounds(rig, watch, err))
        return false;
    for (size_t i = 0; i < run->expected->count; i++) {
        const struct output *output = &run->expected->outputs[i];

        if (output->host && output->size && watch->status == STATUS_OK &&
            !unit->driver->read(unit->device, output->host,
                                buffer_data(rig->buffers[i]), output->size,
                                err))
            return false;
    }
    return true;
}

static bool compute(struct worker *worker, const struct order *order,
                    struct expected *expected, struct answer *answer,
                    struct error *err)
{
    struct reference_run run = {.expected = expected};

    if (order->from_files)
        return read_files(worker, order->reference, expected, err);
    if (!rig_prepare(worker, order->reference, 0, false, &run.rig, err))
        return false;
    run.rig.is_reference = true;
    return guard_run(worker, run.rig.unit, order->reference_timeout_s,
                     run_reference, &run, answer, err);
}

static bool upload(struct unit *unit, struct expected *expected,
                   struct error *err)
{
    for (size_t i = 0; unit->driver->compare && i < expected->count; i++) {
        struct output *output = &expected->outputs[i];

        if (!output->host || !output->size)
            continue;
        /* Without room for a copy, the host compares. */
        if (!unit->driver->allocate(unit->device, output->size, &output->device,
                                    err))
            output->device = NULL;
        else if (!unit->driver->write(unit->device,
                                      (struct place){output->device, 0},
                                      output->host, output->size, err))
            return false;
    }
    return true;
}

static size_t total_size(const struct expected *expected)
{
    size_t size = 0;

    for (size_t i = 0; i < expected->count; i++)
        size += expected->outputs[i].host ? expected->outputs[i].size : 0;
    return size;
}

bool expected_get(struct worker *worker, const struct order *order,
                  const struct expected **found, struct answer *answer,
                  struct error *err)
{
    const struct task *task = order->reference;

    *found = NULL;
    if (!task)
        return true;

    struct key key = {task->key.high ^ task->artifact.high,
                      task->key.low ^ task->artifact.low};
    *found = shelf_get(&worker->expected, key, worker->request);
    if (*found)
        return true;

    struct expected *expected = xmalloc(sizeof *expected);
    bool ok = allocate_outputs(order, expected, err) &&
              compute(worker, order, expected, answer, err);
    if (!ok || answer->verdict.status != STATUS_OK ||
        !(ok = upload(&worker->unit, expected, err))) {
        expected_free(worker, expected);
        return ok;
    }
    expected_describe(expected);
    shelf_put(
        &worker->expected,
        (struct shelved){key, expected, total_size(expected), worker->request});
    *found = expected;
    return true;
}
