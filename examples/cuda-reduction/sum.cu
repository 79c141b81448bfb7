// The sum of an array in two launches: each block sums a part, then one block
// sums the parts. Unlike atomics, that gives the same answer every time.

// Thread 0 gets the sum of the block's values.
template <int Threads> __device__ float sum_of_block(float value)
{
    __shared__ float of_warp[32];

    for (int apart = 16; apart > 0; apart /= 2)
        value += __shfl_down_sync(~0u, value, apart);
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = threadIdx.x < Threads / 32 ? of_warp[threadIdx.x] : 0;
    for (int apart = 16; apart > 0; apart /= 2)
        value += __shfl_down_sync(~0u, value, apart);
    return value;
}

template <int Width> struct __align__(4 * Width) Floats {
    float at[Width];
};

// A thread keeps Loads loads of Width floats in flight.
template <int Threads, int Width, int Loads>
__global__ void __launch_bounds__(Threads)
    sum_parts(float *parts, const float *__restrict__ x, int n)
{
    const Floats<Width> *vectors = (const Floats<Width> *)x;
    size_t count = n / Width, stride = (size_t)gridDim.x * Threads;
    size_t first = (size_t)blockIdx.x * Threads + threadIdx.x, i = first;
    float sum = 0;

    for (; i + (Loads - 1) * stride < count; i += Loads * stride) {
        Floats<Width> loaded[Loads];
#pragma unroll
        for (int load = 0; load < Loads; load++)
            loaded[load] = vectors[i + load * stride];
#pragma unroll
        for (int load = 0; load < Loads; load++)
#pragma unroll
            for (int j = 0; j < Width; j++)
                sum += loaded[load].at[j];
    }
    for (; i < count; i += stride) {
        Floats<Width> loaded = vectors[i];
#pragma unroll
        for (int j = 0; j < Width; j++)
            sum += loaded.at[j];
    }
    if (first < n % Width)
        sum += x[count * Width + first];

    sum = sum_of_block<Threads>(sum);
    if (threadIdx.x == 0)
        parts[blockIdx.x] = sum;
}

__global__ void sum_total(float *total, const float *parts, int nparts)
{
    float sum = 0;

    for (int i = threadIdx.x; i < nparts; i += 256)
        sum += parts[i];
    sum = sum_of_block<256>(sum);
    if (threadIdx.x == 0)
        *total = sum;
}
