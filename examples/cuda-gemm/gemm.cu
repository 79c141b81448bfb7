// C = A * B in single precision, all row-major.
//
// A block computes BLOCK_M x BLOCK_N of C, and steps along K by BLOCK_K through
// shared memory. A thread keeps THREAD_M x THREAD_N sums in registers, as 4 x 4
// patches spread over the block, so that every access is 16 bytes wide and a
// warp's reads of shared memory do not collide.
//
// M, N and K must be multiples of the block's sizes.

constexpr int ROWS = BLOCK_M / THREAD_M; // of threads
constexpr int COLUMNS = BLOCK_N / THREAD_N;
constexpr int THREADS = ROWS * COLUMNS;
constexpr int LOADS_A = BLOCK_M * BLOCK_K / 4 / THREADS;
constexpr int LOADS_B = BLOCK_K * BLOCK_N / 4 / THREADS;

// A is kept transposed; the padding spreads those stores over the banks.
struct Stage {
    float a[BLOCK_K][BLOCK_M + 4];
    float b[BLOCK_K][BLOCK_N];
};

// A thread's share of one stage, on its way from global to shared memory.
struct Share {
    float4 a[LOADS_A], b[LOADS_B];
};

__device__ __forceinline__ void fetch(Share &share, const float *a,
                                      const float *b, int n, int k)
{
#pragma unroll
    for (int i = 0; i < LOADS_A; i++) {
        int at = threadIdx.x + i * THREADS;
        int row = at / (BLOCK_K / 4), column = at % (BLOCK_K / 4) * 4;
        share.a[i] = *(const float4 *)&a[row * k + column];
    }
#pragma unroll
    for (int i = 0; i < LOADS_B; i++) {
        int at = threadIdx.x + i * THREADS;
        int row = at / (BLOCK_N / 4), column = at % (BLOCK_N / 4) * 4;
        share.b[i] = *(const float4 *)&b[row * n + column];
    }
}

__device__ __forceinline__ void stash(Stage &stage, const Share &share)
{
#pragma unroll
    for (int i = 0; i < LOADS_A; i++) {
        int at = threadIdx.x + i * THREADS;
        int row = at / (BLOCK_K / 4), column = at % (BLOCK_K / 4) * 4;
        stage.a[column + 0][row] = share.a[i].x;
        stage.a[column + 1][row] = share.a[i].y;
        stage.a[column + 2][row] = share.a[i].z;
        stage.a[column + 3][row] = share.a[i].w;
    }
#pragma unroll
    for (int i = 0; i < LOADS_B; i++) {
        int at = threadIdx.x + i * THREADS;
        int row = at / (BLOCK_N / 4), column = at % (BLOCK_N / 4) * 4;
        *(float4 *)&stage.b[row][column] = share.b[i];
    }
}

__device__ __forceinline__ void multiply(float (&sums)[THREAD_M][THREAD_N],
                                         const Stage &stage, int y, int x)
{
#pragma unroll
    for (int step = 0; step < BLOCK_K; step++) {
        __align__(16) float a[THREAD_M], b[THREAD_N];
#pragma unroll
        for (int i = 0; i < THREAD_M; i += 4)
            *(float4 *)&a[i] = *(const float4 *)&stage.a[step][i * ROWS + 4 * y];
#pragma unroll
        for (int j = 0; j < THREAD_N; j += 4)
            *(float4 *)&b[j] =
                *(const float4 *)&stage.b[step][j * COLUMNS + 4 * x];
#pragma unroll
        for (int i = 0; i < THREAD_M; i++)
#pragma unroll
            for (int j = 0; j < THREAD_N; j++)
                sums[i][j] += a[i] * b[j];
    }
}

// Leaving room for MIN_BLOCKS blocks on a multiprocessor caps the registers.
extern "C" __global__ void __launch_bounds__(THREADS, MIN_BLOCKS)
    gemm(float *__restrict__ c, const float *__restrict__ a,
         const float *__restrict__ b, int m, int n, int k)
{
    extern __shared__ float4 memory[];
    Stage *stages = (Stage *)memory;

    // A warp covers WARP_COLUMNS columns of threads, and 32 / WARP_COLUMNS rows.
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    int across = COLUMNS / WARP_COLUMNS;
    int x = warp % across * WARP_COLUMNS + lane % WARP_COLUMNS;
    int y = warp / across * (32 / WARP_COLUMNS) + lane / WARP_COLUMNS;

    a += (size_t)blockIdx.y * BLOCK_M * k;
    b += blockIdx.x * BLOCK_N;
    c += (size_t)blockIdx.y * BLOCK_M * n + blockIdx.x * BLOCK_N;

    float sums[THREAD_M][THREAD_N] = {};
    Share share;

    fetch(share, a, b, n, k);
    for (int done = BLOCK_K, turn = 0; done <= k; done += BLOCK_K) {
        stash(stages[turn], share);
        __syncthreads();
        // The next stage's loads are in flight during this one's arithmetic.
        if (done < k)
            fetch(share, a + done, b + (size_t)done * n, n, k);
        multiply(sums, stages[turn], y, x);
#if STAGES == 2
        turn ^= 1;
#else
        __syncthreads();
#endif
    }

#pragma unroll
    for (int i = 0; i < THREAD_M; i++) {
        int row = i / 4 * 4 * ROWS + 4 * y + i % 4;
#pragma unroll
        for (int j = 0; j < THREAD_N; j += 4)
            *(float4 *)&c[(size_t)row * n + j * COLUMNS + 4 * x] = make_float4(
                sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]);
    }
}
