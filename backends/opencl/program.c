/* Loading a candidate on an OpenCL device, launching it and timing it. */
#include "backends/opencl/opencl.h"
#include "backends/opencl/queue.h"
#include "core/base/file.h"

#include <string.h>

enum {
    ARTIFACT_LIMIT = 1 << 30,
};

/* One launch of a sequence. */
struct run {
    struct queue *queue;
    const struct sequence *sequence;
    cl_kernel *kernels; /* one a call, since each keeps its arguments */
    cl_event *events;
    size_t nevents;
    struct verdict *verdict;
};

/* Blames the candidate for `what` and gives true, or the machine. */
static bool judge(struct queue *queue, cl_int status, const char *what,
                  struct verdict *verdict, struct error *err)
{
    const char *name = opencl_status_name(&queue->scratch, status);

    if (status == CL_OUT_OF_HOST_MEMORY || status == CL_DEVICE_NOT_AVAILABLE ||
        status == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        return error_job(err, "%s: %s", what, name);
    *verdict = (struct verdict){
        STATUS_RUN_FAILED, arena_printf(&queue->scratch, "%s: %s", what, name)};
    return true;
}

/* Sets `*options` if the artifact is source. */
static cl_program create(const struct queue *queue, struct bytes artifact,
                         const char **options, cl_int *status)
{
    const unsigned char *binary = (const unsigned char *)artifact.data;
    const char *source;

    if (!starts_with(artifact.data, OPENCL_SOURCE_MARK) ||
        strlen(artifact.data) == artifact.size)
        return cl.CreateProgramWithBinary(queue->context, 1, &queue->id,
                                          &artifact.size, &binary, NULL,
                                          status);
    *options = artifact.data + strlen(OPENCL_SOURCE_MARK);
    source = *options + strlen(*options) + 1;
    return cl.CreateProgramWithSource(queue->context, 1, &source, NULL, status);
}

bool queue_load(struct device *device, const char *artifact,
                struct program **program, struct verdict *verdict,
                struct error *err)
{
    struct queue *queue = (struct queue *)device;
    const char *options = NULL, *log = "";
    struct bytes content;
    cl_program created;
    cl_int status;

    *program = NULL;
    arena_reset(&queue->scratch);
    if (!file_read(&queue->scratch, artifact, ARTIFACT_LIMIT, &content, err))
        return false;
    created = create(queue, content, &options, &status);
    if (status == CL_SUCCESS)
        status = cl.BuildProgram(created, 1, &queue->id, options, NULL, NULL);
    if (status == CL_SUCCESS) {
        *program = (struct program *)created;
        return true;
    }
    if (created) {
        log = opencl_build_log(&queue->scratch, created, queue->id);
        cl.ReleaseProgram(created);
    }
    if (!judge(queue, status, "the driver refused the code", verdict, err))
        return false;
    verdict->detail =
        arena_printf(&queue->scratch, "%s\n%s", verdict->detail, log);
    if (options)
        verdict->status = STATUS_COMPILE_FAILED;
    return true;
}

void queue_unload(struct device *device, struct program *program)
{
    (void)device;
    if (program)
        cl.ReleaseProgram((cl_program)program);
}

/* Dynamic shared memory is one more parameter, the last. */
static bool set_arguments(struct run *run, cl_kernel kernel,
                          const struct call *call, struct error *err)
{
    struct arena *arena = &run->queue->scratch;
    size_t total = call->narguments + (call->shared > 0);
    cl_uint count = 0;
    cl_int status = CL_SUCCESS;
    size_t i = 0;

    cl.GetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    /* OpenCL refuses a size of 0, and takes this for nothing but __local. */
    if (call->shared == 0 && count == total + 1 &&
        cl.SetKernelArg(kernel, total, 1, NULL) == CL_SUCCESS)
        count--;
    if (count != total)
        return judge(run->queue, CL_INVALID_KERNEL_ARGS,
                     arena_printf(arena,
                                  "'%s' has %u parameters, and the spec passes "
                                  "%zu",
                                  call->kernel, count, total),
                     run->verdict, err);
    for (; status == CL_SUCCESS && i < total; i++) {
        const struct call_argument *argument = &call->arguments[i];
        cl_mem view;

        if (i == call->narguments)
            status = cl.SetKernelArg(kernel, i, call->shared, NULL);
        else if (!argument->place.memory)
            status = cl.SetKernelArg(kernel, i, type_size(argument->type),
                                     argument->scalar);
        else if (queue_view(argument->place, &view, err))
            status = cl.SetKernelArg(kernel, i, sizeof(cl_mem), &view);
        else
            return false;
    }
    return status == CL_SUCCESS ||
           judge(run->queue, status,
                 arena_printf(arena,
                              "parameter %zu of '%s' does not fit the spec", i,
                              call->kernel),
                 run->verdict, err);
}

static bool prepare(struct run *run, cl_program program, struct error *err)
{
    for (size_t i = 0;
         run->verdict->status == STATUS_OK && i < run->sequence->ncalls; i++) {
        const struct call *call = &run->sequence->calls[i];
        cl_int status;

        run->kernels[i] = cl.CreateKernel(program, call->kernel, &status);
        if (status != CL_SUCCESS)
            return judge(run->queue, status,
                         arena_printf(&run->queue->scratch,
                                      "cannot load the kernel '%s'",
                                      call->kernel),
                         run->verdict, err);
        if (!set_arguments(run, run->kernels[i], call, err))
            return false;
    }
    return true;
}

static cl_int enqueue(struct run *run, size_t index)
{
    const struct call *call = &run->sequence->calls[index];
    size_t global[3], local[3];
    cl_uint dimensions = 1;
    cl_int status;

    for (cl_uint i = 0; i < 3; i++) {
        local[i] = call->block[i];
        global[i] = local[i] * call->grid[i];
        if (global[i] != 1)
            dimensions = i + 1;
    }
    status = cl.EnqueueNDRangeKernel(run->queue->commands, run->kernels[index],
                                     dimensions, NULL, global, local, 0, NULL,
                                     &run->events[run->nevents]);
    run->nevents += status == CL_SUCCESS;
    return status;
}

/* The kernels' own times, without the gaps between them. */
static cl_int add_times(const struct run *run, double *ms)
{
    cl_int status = CL_SUCCESS;

    *ms = 0;
    for (size_t i = 0; status == CL_SUCCESS && i < run->nevents; i++) {
        cl_event event = run->events[i];
        cl_ulong start = 0, end = 0;

        /* CL_COMPLETE equals CL_SUCCESS, and a failure is an error code. */
        cl.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                        &status, NULL);
        if (status == CL_SUCCESS)
            status = cl.GetEventProfilingInfo(event, CL_PROFILING_COMMAND_START,
                                              sizeof start, &start, NULL);
        if (status == CL_SUCCESS)
            status = cl.GetEventProfilingInfo(event, CL_PROFILING_COMMAND_END,
                                              sizeof end, &end, NULL);
        *ms += (double)(end - start) / 1e6;
    }
    return status;
}

static bool execute(struct run *run, double *ms, struct error *err)
{
    const struct sequence *sequence = run->sequence;
    struct queue *queue = run->queue;
    const struct call *call;
    cl_int queued = CL_SUCCESS, ran;

    if (sequence->cold_cache && !queue_sweep_cache(queue, err))
        return false;
    while (queued == CL_SUCCESS &&
           run->nevents < sequence->repeats * sequence->ncalls)
        queued = enqueue(run, run->nevents % sequence->ncalls);
    ran = cl.Finish(queue->commands);
    if (ran == CL_SUCCESS)
        ran = add_times(run, ms);
    queue->is_spoiled |= ran != CL_SUCCESS;
    if (ran != CL_SUCCESS)
        return judge(queue, ran, "the kernel faulted", run->verdict, err);
    if (queued == CL_SUCCESS)
        return true;
    call = &sequence->calls[run->nevents % sequence->ncalls];
    return judge(queue, queued,
                 arena_printf(&queue->scratch,
                              "the driver refused to launch '%s' with block "
                              "%ux%ux%u and %zu shared bytes",
                              call->kernel, call->block[0], call->block[1],
                              call->block[2], call->shared),
                 run->verdict, err);
}

bool queue_launch(struct device *device, struct program *program,
                  const struct sequence *sequence, double *ms,
                  struct verdict *verdict, struct error *err)
{
    struct queue *queue = (struct queue *)device;
    struct run run = {.queue = queue, .sequence = sequence, .verdict = verdict};
    bool ok;

    arena_reset(&queue->scratch);
    run.kernels = NEW(&queue->scratch, cl_kernel, sequence->ncalls + 1);
    run.events = NEW(&queue->scratch, cl_event,
                     sequence->repeats * sequence->ncalls + 1);
    ok = prepare(&run, (cl_program)program, err) &&
         (verdict->status != STATUS_OK || execute(&run, ms, err));
    for (size_t i = 0; i < run.nevents; i++)
        cl.ReleaseEvent(run.events[i]);
    for (size_t i = 0; run.kernels[i]; i++)
        cl.ReleaseKernel(run.kernels[i]);
    return ok;
}
