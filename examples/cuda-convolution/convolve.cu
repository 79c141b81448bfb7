// A 2D convolution whose filter lies in constant memory. The input is larger
// than the output by the filter's border.
//
// A block first copies its part of the input to shared memory. A thread then
// computes TILE_X x TILE_Y outputs: adjacent ones down a column, so that a
// value read once serves several of them.

__constant__ float filter[FILTER * FILTER];

#define BORDER (FILTER - 1)
#define WIDE (BLOCK_X * TILE_X)
#define HIGH (BLOCK_Y * TILE_Y)

extern "C" __global__ void __launch_bounds__(BLOCK_X *BLOCK_Y)
    convolve(float *__restrict__ out, const float *__restrict__ in, int width,
             int height)
{
    __shared__ float part[HIGH + BORDER][WIDE + BORDER];
    int left = blockIdx.x * WIDE, top = blockIdx.y * HIGH;
    int x = threadIdx.x, y = threadIdx.y * TILE_Y;
    float sums[TILE_Y][TILE_X] = {};

    for (int i = threadIdx.y; i < HIGH + BORDER; i += BLOCK_Y)
        for (int j = x; j < WIDE + BORDER; j += BLOCK_X)
            if (top + i < height + BORDER && left + j < width + BORDER)
                part[i][j] = in[(top + i) * (width + BORDER) + left + j];
    __syncthreads();

#pragma unroll
    for (int fy = 0; fy < FILTER; fy++)
#pragma unroll
        for (int fx = 0; fx < FILTER; fx++)
#pragma unroll
            for (int i = 0; i < TILE_Y; i++)
#pragma unroll
                for (int j = 0; j < TILE_X; j++)
                    sums[i][j] += part[y + i + fy][x + j * BLOCK_X + fx] *
                                  filter[fy * FILTER + fx];

#pragma unroll
    for (int i = 0; i < TILE_Y; i++)
#pragma unroll
        for (int j = 0; j < TILE_X; j++) {
            int row = top + y + i, column = left + x + j * BLOCK_X;
            if (row < height && column < width)
                out[row * width + column] = sums[i][j];
        }
}
