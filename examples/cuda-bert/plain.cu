// The reference: a thread for each element of C.
#include <cuda_fp16.h>

extern "C" __global__ void plain_half_gemm(half *c, const half *a, const half *b,
                                           int g, int m, int n, int k)
{
    size_t row = (size_t)blockIdx.z * m + blockIdx.y * blockDim.y + threadIdx.y;
    size_t column = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;

    b += (size_t)blockIdx.z * n * k;
    for (size_t i = 0; i < k; i++)
        sum += __half2float(a[row * k + i]) *
               __half2float(b[TRANS_B ? column * k + i : i * n + column]);
    c[row * n + column] = __float2half(sum);
}
