// A batched half-precision GEMM on the tensor cores: C[g] = A[g] * B[g], summed
// in single precision. All are row-major; with TRANS_B, B is stored as N x K.
//
// A block computes BLOCK_M x BLOCK_N of C with WARPS_M x WARPS_N warps. STAGES
// slices of K are in shared memory or on their way there. M, N and K must be
// multiples of the block's sizes.
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;

constexpr int THREADS = 32 * WARPS_M * WARPS_N;
constexpr int TILES_M = BLOCK_M / WARPS_M / 16; // of one warp
constexpr int TILES_N = BLOCK_N / WARPS_N / 16;

// Rows are padded by 16 bytes, which spreads them over the banks.
template <int Rows, int Columns> struct Slice {
    static constexpr int PITCH = Columns + 8;
    half at[Rows][PITCH];

    __device__ void fetch(const half *from, int pitch)
    {
#pragma unroll
        for (int done = 0; done < Rows * Columns; done += 8 * THREADS) {
            int i = done + 8 * threadIdx.x;
            int row = i / Columns, column = i % Columns;

            if (i < Rows * Columns)
                asm volatile(
                    "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(
                        (unsigned)__cvta_generic_to_shared(&at[row][column])),
                    "l"(from + (size_t)row * pitch + column)
                    : "memory");
        }
    }
};

struct Stage {
    Slice<BLOCK_M, BLOCK_K> a;
#if TRANS_B
    Slice<BLOCK_N, BLOCK_K> b;
#else
    Slice<BLOCK_K, BLOCK_N> b;
#endif
};

typedef fragment<accumulator, 16, 16, 16, float> Sums;

__device__ __forceinline__ void multiply(Sums (&sums)[TILES_M][TILES_N],
                                         const Stage &stage, int top, int left)
{
#pragma unroll
    for (int step = 0; step < BLOCK_K; step += 16) {
        fragment<matrix_a, 16, 16, 16, half, row_major> a[TILES_M];
#pragma unroll
        for (int i = 0; i < TILES_M; i++)
            load_matrix_sync(a[i], &stage.a.at[top + 16 * i][step],
                             stage.a.PITCH);
#pragma unroll
        for (int j = 0; j < TILES_N; j++) {
#if TRANS_B
            fragment<matrix_b, 16, 16, 16, half, col_major> b;
            load_matrix_sync(b, &stage.b.at[left + 16 * j][step], stage.b.PITCH);
#else
            fragment<matrix_b, 16, 16, 16, half, row_major> b;
            load_matrix_sync(b, &stage.b.at[step][left + 16 * j], stage.b.PITCH);
#endif
#pragma unroll
            for (int i = 0; i < TILES_M; i++)
                mma_sync(sums[i][j], a[i], b, sums[i][j]);
        }
    }
}

// A fragment's layout is not specified, so it is rounded by way of `scratch`.
__device__ __forceinline__ void store(half *to, int pitch, const Sums &sums,
                                      float *scratch)
{
    int lane = threadIdx.x % 32;
    __align__(16) half rounded[8];

    store_matrix_sync(scratch, sums, 16, mem_row_major);
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 8; i++)
        rounded[i] = __float2half(scratch[8 * lane + i]);
    *(uint4 *)&to[(size_t)(lane / 2) * pitch + lane % 2 * 8] = *(uint4 *)rounded;
    __syncwarp();
}

extern "C" __global__ void __launch_bounds__(THREADS)
    half_gemm(half *c, const half *a, const half *b, int g, int m, int n, int k)
{
    extern __shared__ __align__(32) char memory[];
    Stage *stages = (Stage *)memory;
    int warp = threadIdx.x / 32, slices = k / BLOCK_K;
    int top = warp / WARPS_N * TILES_M * 16, left = warp % WARPS_N * TILES_N * 16;
    size_t row = (size_t)blockIdx.z * m + blockIdx.y * BLOCK_M;
    size_t column = blockIdx.x * BLOCK_N;
    Sums sums[TILES_M][TILES_N];

    a += row * k;
    b += (size_t)blockIdx.z * n * k + (TRANS_B ? column * k : column);
    c += (row + top) * n + column + left;

    auto fetch = [&](int slice) {
        if (slice < slices) {
            size_t done = slice * BLOCK_K;
            stages[slice % STAGES].a.fetch(a + done, k);
            stages[slice % STAGES].b.fetch(b + (TRANS_B ? done : done * n),
                                           TRANS_B ? k : n);
        }
        asm volatile("cp.async.commit_group;" ::: "memory");
    };

#pragma unroll
    for (int i = 0; i < TILES_M * TILES_N; i++)
        fill_fragment(sums[i / TILES_N][i % TILES_N], 0.0f);
    for (int slice = 0; slice < STAGES - 1; slice++)
        fetch(slice);
    for (int slice = 0; slice < slices; slice++) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
        fetch(slice + STAGES - 1);
        multiply(sums, stages[slice % STAGES], top, left);
    }
    __syncthreads();

#pragma unroll
    for (int i = 0; i < TILES_M; i++)
#pragma unroll
        for (int j = 0; j < TILES_N; j++)
            store(c + (size_t)16 * i * n + 16 * j, n, sums[i][j],
                  (float *)memory + 256 * warp);
}
