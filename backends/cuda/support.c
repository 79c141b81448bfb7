#include "backends/cuda/support.h"

#include "backends/cuda/kernels/flags.h"
#include "core/base/assets.h"

#include <stdatomic.h>

enum {
    HOLD_PATIENCE_NS = 500 * 1000 * 1000,
    /* In a row. One may be a host that was busy. */
    MAX_FAILED_HOLDS = 2,
    COMPARE_THREADS = 256,
    COMPARE_BLOCKS_PER_CORE = 8,
};

_Static_assert(TYPE_I64 == 3 && TYPE_F16 == 8 && TYPE_BF16 == 9 &&
                   TYPE_F64 == 11,
               "kernels/compare.cuh numbers the types alike");

struct support {
    void *module, *hold, *compare;
    struct support_flags *flags;
    uint64_t flags_address;
    int failed_holds;
};

int support_open(struct gpu *gpu, const struct cuda_api *cuda)
{
    struct support *own = gpu->own = NEW(&gpu->arena, struct support, 1);
    void *flags = NULL;
    int status =
        cuda->host_allocate(&flags, sizeof *own->flags, CUDA_HOST_MAPPED);

    if (status != GPU_OK)
        return status;
    own->flags = flags;
    *own->flags = (struct support_flags){0};
    status = cuda->host_address(&own->flags_address, flags, 0);
    if (status == GPU_OK)
        status = gpu->api->load(&own->module,
                                asset("backends/cuda/assets/support.ptx").data);
    if (status == GPU_OK)
        status = gpu->api->function(&own->hold, own->module, "ctuner_hold");
    if (status == GPU_OK)
        status =
            gpu->api->function(&own->compare, own->module, "ctuner_compare");
    return status;
}

void support_close(struct gpu *gpu, const struct cuda_api *cuda)
{
    struct support *own = gpu->own;

    if (own->module)
        gpu->api->unload(own->module);
    if (own->flags)
        cuda->host_release(own->flags);
}

bool support_can_hold(const struct gpu *gpu)
{
    const struct support *own = gpu->own;

    return own->failed_holds < MAX_FAILED_HOLDS;
}

int support_hold(struct gpu *gpu)
{
    struct support *own = gpu->own;
    uint64_t patience_ns = HOLD_PATIENCE_NS;
    void *parameters[] = {&own->flags_address, &patience_ns};

    if (support_can_hold(gpu))
        own->failed_holds = own->flags->gave_up ? own->failed_holds + 1 : 0;
    if (!support_can_hold(gpu))
        return GPU_OK;
    own->flags->gave_up = own->flags->let_go = 0;
    atomic_thread_fence(memory_order_seq_cst);
    return gpu->api->launch(own->hold, 1, 1, 1, 1, 1, 1, 0, gpu->stream,
                            parameters, NULL);
}

void support_let_go(struct gpu *gpu)
{
    struct support *own = gpu->own;

    atomic_thread_fence(memory_order_seq_cst);
    own->flags->let_go = 1;
}

bool support_compare(struct device *device, const struct comparison *comparison,
                     bool *passes, struct error *err)
{
    struct gpu *gpu = (struct gpu *)device;
    struct support *own = gpu->own;
    uint64_t got = gpu_address(comparison->got);
    uint64_t want = gpu_address(comparison->want);
    int type = (int)comparison->type;
    unsigned size = (unsigned)type_size(comparison->type);
    uint64_t bytes = (uint64_t)comparison->count * size;
    double relative = comparison->relative, absolute = comparison->absolute;
    void *parameters[] = {
        &own->flags_address, &got,     &want, &bytes, &type, &size,
        &relative,           &absolute};
    uint64_t blocks = bytes / 16 / COMPARE_THREADS + 1;
    uint64_t most = (uint64_t)gpu->info.cores * COMPARE_BLOCKS_PER_CORE;
    int status;

    own->flags->mismatch = 0;
    atomic_thread_fence(memory_order_seq_cst);
    status = gpu->api->launch(own->compare, blocks < most ? blocks : most, 1, 1,
                              COMPARE_THREADS, 1, 1, 0, gpu->stream, parameters,
                              NULL);
    if (status == GPU_OK)
        status = gpu->api->stream_wait(gpu->stream);
    *passes = !own->flags->mismatch;
    return gpu_check(gpu->vendor, status, "compare outputs", err);
}
