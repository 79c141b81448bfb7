// The reference: a thread for each output.

__constant__ float filter[FILTER * FILTER];

extern "C" __global__ void plain_convolve(float *out, const float *in,
                                          int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;

    if (x >= width || y >= height)
        return;
    for (int fy = 0; fy < FILTER; fy++)
        for (int fx = 0; fx < FILTER; fx++)
            sum += in[(y + fy) * (width + FILTER - 1) + x + fx] *
                   filter[fy * FILTER + fx];
    out[y * width + x] = sum;
}
