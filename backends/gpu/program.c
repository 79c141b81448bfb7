/* Loading a candidate on a GPU, launching it and timing it. */
#include "backends/gpu/gpu.h"
#include "backends/gpu/names.h"
#include "core/base/file.h"

#include <stdlib.h>
#include <string.h>

enum {
    ARTIFACT_LIMIT = 1 << 30,
    /* A launch into a full queue would wait for the stream that we hold. */
    MAX_HELD_LAUNCHES = 256,
    /* HIP reports only the L2, and a larger cache may stand behind it. */
    MIN_SWEEP_SIZE = 64 << 20,
};

struct kernel {
    const char *name;
    void *function;
    bool has_run;
};

struct module {
    struct arena arena; /* holds the image, which HIP does not copy */
    void *handle;
    struct code_names names;
    struct kernel **kernels;
    size_t nkernels;
};

/* A call as the driver takes it. */
struct step {
    const struct call *call;
    struct kernel *kernel;
    void **parameters;
};

bool gpu_load(struct device *device, const char *artifact,
              struct program **program, struct verdict *verdict,
              struct error *err)
{
    struct gpu *gpu = (struct gpu *)device;
    struct module *module = xmalloc(sizeof *module);
    struct bytes image;
    bool ok;

    *module = (struct module){0};
    *program = NULL;
    ok = file_read(&module->arena, artifact, ARTIFACT_LIMIT, &image, err) &&
         names_read(&module->arena, image, &module->names, err);
    if (ok) {
        int status = gpu->api->load(&module->handle, image.data);

        if (status == GPU_OK) {
            *program = (struct program *)module;
            return true;
        }
        ok =
            gpu_judge(gpu, status, "the driver refused the code", verdict, err);
    }
    arena_free(&module->arena);
    free(module);
    return ok;
}

void gpu_unload(struct device *device, struct program *program)
{
    struct gpu *gpu = (struct gpu *)device;
    struct module *module = (struct module *)program;

    if (!module)
        return;
    gpu->api->unload(module->handle);
    arena_free(&module->arena);
    free(module);
}

bool gpu_set_symbol(struct device *device, struct program *program,
                    const char *name, struct place from, size_t size,
                    struct verdict *verdict, struct error *err)
{
    struct gpu *gpu = (struct gpu *)device;
    struct module *module = (struct module *)program;
    uint64_t address = 0;
    size_t room = 0;
    int status = gpu->api->variable(&address, &room, module->handle,
                                    names_lowered(&module->names, name));

    if (status == GPU_NOT_FOUND) {
        gpu_blame(gpu, verdict, "the code has no device variable '%s'", name);
        return true;
    }
    if (status != GPU_OK)
        return gpu_judge(gpu, status, name, verdict, err);
    if (size > room) {
        gpu_blame(gpu, verdict,
                  "'%s' holds %zu bytes, and its argument has %zu", name, room,
                  size);
        return true;
    }
    status = gpu->api->copy(address, gpu_address(from), size, gpu->stream);
    if (status == GPU_OK)
        status = gpu->api->stream_wait(gpu->stream);
    return gpu_check(gpu->vendor, status, "set a device variable", err);
}

static int find_kernel(struct gpu *gpu, struct module *module, const char *name,
                       struct kernel **kernel)
{
    void *function = NULL;
    int status;

    for (size_t i = 0; i < module->nkernels; i++) {
        *kernel = module->kernels[i];
        if (strcmp((*kernel)->name, name) == 0)
            return GPU_OK;
    }
    status = gpu->api->function(&function, module->handle,
                                names_lowered(&module->names, name));
    if (status != GPU_OK)
        return status;
    *kernel = NEW(&module->arena, struct kernel, 1);
    **kernel = (struct kernel){.name = arena_strdup(&module->arena, name),
                               .function = function};
    PUSH(&module->arena, module->kernels, module->nkernels) = *kernel;
    return GPU_OK;
}

static void **parameters_of(struct arena *arena, const struct call *call)
{
    void **parameters = NEW(arena, void *, call->narguments + 1);
    uint64_t *values = NEW(arena, uint64_t, call->narguments + 1);

    for (size_t i = 0; i < call->narguments; i++) {
        const struct call_argument *argument = &call->arguments[i];

        if (argument->place.memory)
            values[i] = gpu_address(argument->place);
        else
            memcpy(&values[i], argument->scalar, type_size(argument->type));
        parameters[i] = &values[i];
    }
    return parameters;
}

/* Stops at the first step that sets the verdict. */
static bool prepare(struct gpu *gpu, struct module *module,
                    const struct sequence *sequence, struct step *steps,
                    struct verdict *verdict, struct error *err)
{
    for (size_t i = 0; i < sequence->ncalls; i++) {
        const struct call *call = &sequence->calls[i];
        struct step *step = &steps[i];
        int status = find_kernel(gpu, module, call->kernel, &step->kernel);

        if (status != GPU_OK)
            return gpu_judge(gpu, status,
                             arena_printf(&gpu->launch,
                                          "cannot load the kernel '%s'",
                                          call->kernel),
                             verdict, err);
        if (gpu->vendor->prepare &&
            !gpu->vendor->prepare(gpu, step->kernel->function, call, verdict))
            break;
        step->call = call;
        step->parameters = parameters_of(&gpu->launch, call);
    }
    return true;
}

static int sweep_cache(struct gpu *gpu)
{
    if (!gpu->sweep) {
        int size = 0;
        int status =
            gpu->api->attribute(&size, gpu->vendor->cache_size, gpu->handle);

        gpu->sweep_size = 2 * (size_t)size;
        if (gpu->sweep_size < MIN_SWEEP_SIZE)
            gpu->sweep_size = MIN_SWEEP_SIZE;
        if (status == GPU_OK)
            status = gpu->api->allocate(&gpu->sweep, gpu->sweep_size);
        if (status != GPU_OK)
            return status;
    }
    return gpu->api->fill(gpu->sweep, 0, gpu->sweep_size, gpu->stream);
}

static int enqueue(struct gpu *gpu, const struct step *step)
{
    const struct call *call = step->call;

    if (call->shared > UINT32_MAX)
        return GPU_INVALID_VALUE;
    return gpu->api->launch(
        step->kernel->function, call->grid[0], call->grid[1], call->grid[2],
        call->block[0], call->block[1], call->block[2], (unsigned)call->shared,
        gpu->stream, step->parameters, NULL);
}

/* A kernel's first launch may wait for the device to fall idle, to load code or
 * to grow the stacks, so the stream must not be held then. */
static bool can_hold(const struct gpu *gpu, const struct step *steps,
                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!steps[i].kernel->has_run)
            return false;
    return gpu->vendor->hold != NULL;
}

/* Queues the launches between the two events. Sets `*refused` to the step that
 * the driver would not take. */
static int enqueue_all(struct gpu *gpu, const struct sequence *sequence,
                       const struct step *steps, const struct step **refused)
{
    bool held = can_hold(gpu, steps, sequence->ncalls);
    size_t total = sequence->repeats * sequence->ncalls;
    int status = held ? gpu->vendor->hold(gpu) : GPU_OK;

    if (status == GPU_OK)
        status = gpu->api->event_record(gpu->start, gpu->stream);
    for (size_t i = 0; status == GPU_OK && i < total; i++) {
        const struct step *step = &steps[i % sequence->ncalls];

        if (held && i == MAX_HELD_LAUNCHES)
            gpu->vendor->let_go(gpu);
        status = enqueue(gpu, step);
        if (status == GPU_OK)
            step->kernel->has_run = true;
        else
            *refused = step;
    }
    if (status == GPU_OK)
        status = gpu->api->event_record(gpu->stop, gpu->stream);
    if (held)
        gpu->vendor->let_go(gpu);
    return status;
}

/* The driver's own words seldom say which limit was passed. */
static const char *describe_refusal(struct gpu *gpu, const struct step *step)
{
    const struct call *call = step->call;
    struct text text = {.arena = &gpu->launch};
    int threads = 0;

    text_printf(&text,
                "the driver refused to launch '%s' with block %ux%ux%u, grid "
                "%ux%ux%u and %zu shared bytes",
                call->kernel, call->block[0], call->block[1], call->block[2],
                call->grid[0], call->grid[1], call->grid[2], call->shared);
    if (gpu->api->function_attribute(&threads, GPU_FUNCTION_MAX_THREADS,
                                     step->kernel->function) == GPU_OK &&
        (double)call->block[0] * call->block[1] * call->block[2] > threads)
        text_printf(&text, " (it allows %d threads a block)", threads);
    return text_string(&text);
}

bool gpu_launch(struct device *device, struct program *program,
                const struct sequence *sequence, double *ms,
                struct verdict *verdict, struct error *err)
{
    struct gpu *gpu = (struct gpu *)device;
    const struct step *refused = NULL;
    struct step *steps;
    float elapsed = 0;
    int queued, ran;

    arena_reset(&gpu->launch);
    steps = NEW(&gpu->launch, struct step, sequence->ncalls + 1);
    if (!prepare(gpu, (struct module *)program, sequence, steps, verdict, err))
        return false;
    if (verdict->status != STATUS_OK)
        return true;
    if (sequence->cold_cache &&
        !gpu_check(gpu->vendor, sweep_cache(gpu), "empty the cache", err))
        return false;

    queued = enqueue_all(gpu, sequence, steps, &refused);
    /* A fault also fails the launches behind it, so it is looked at first. */
    ran = gpu->api->stream_wait(gpu->stream);
    if (ran != GPU_OK)
        return gpu_judge(gpu, ran, "the kernel faulted", verdict, err);
    if (refused)
        return gpu_judge(gpu, queued, describe_refusal(gpu, refused), verdict,
                         err);
    if (queued == GPU_OK)
        queued = gpu->api->event_elapsed(&elapsed, gpu->start, gpu->stop);
    *ms = elapsed;
    return gpu_check(gpu->vendor, queued, "time a launch", err);
}
