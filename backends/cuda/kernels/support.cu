// The kernels that ctuner itself runs. After an edit here, make-ptx.sh renews
// ../assets/support.ptx, which the driver compiles for whatever card it has.
#include "compare.cuh"

static __device__ bits now_ns()
{
    bits ns;

    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

// Keeps the stream busy until the host has queued all that is to be timed.
extern "C" __global__ void ctuner_hold(support_flags *flags, bits patience_ns)
{
    bits start = now_ns();

    while (!flags->let_go)
        if (now_ns() - start > patience_ns) {
            flags->gave_up = 1;
            return;
        }
}

extern "C" __global__ void ctuner_compare(support_flags *flags, const char *got,
                                          const char *want, bits bytes,
                                          int type, unsigned size,
                                          double relative, double absolute)
{
    int ok = part_passes(got, want, bytes, type, size, relative, absolute,
                         blockIdx.x * blockDim.x + threadIdx.x,
                         gridDim.x * blockDim.x);

    // One write a block: each crosses the bus.
    if (!__syncthreads_and(ok) && threadIdx.x == 0)
        flags->mismatch = 1;
}
