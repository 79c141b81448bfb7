// A 2D convolution. The input is larger than the output by the filter's border.
//
// A work-item computes TILE_Y outputs down a column, so that a value read once
// serves several of them. With LOCAL, a group first copies its part of the
// input to local memory.

#define BORDER (FILTER - 1)
#define HIGH (BLOCK_Y * TILE_Y)

__kernel __attribute__((reqd_work_group_size(BLOCK_X, BLOCK_Y, 1))) void
convolve(__global float *restrict out, __global const float *restrict in,
         __constant float *filter, int width, int height)
{
    int pitch = width + BORDER;
    int left = get_group_id(0) * BLOCK_X, top = get_group_id(1) * HIGH;
    int x = get_local_id(0), y = get_local_id(1) * TILE_Y;
    float sums[TILE_Y] = {0};

    in += top * pitch + left;
#if LOCAL
    __local float part[HIGH + BORDER][BLOCK_X + BORDER];

    for (int i = get_local_id(1); i < HIGH + BORDER; i += BLOCK_Y)
        for (int j = x; j < BLOCK_X + BORDER; j += BLOCK_X)
            part[i][j] = in[i * pitch + j];
    barrier(CLK_LOCAL_MEM_FENCE);
#define INPUT(row, column) part[row][column]
#else
#define INPUT(row, column) in[(row) * pitch + (column)]
#endif

#pragma unroll
    for (int fy = 0; fy < FILTER; fy++)
#pragma unroll
        for (int fx = 0; fx < FILTER; fx++)
#pragma unroll
            for (int i = 0; i < TILE_Y; i++)
                sums[i] += INPUT(y + i + fy, x + fx) * filter[fy * FILTER + fx];

#pragma unroll
    for (int i = 0; i < TILE_Y; i++)
        out[(top + y + i) * width + left + x] = sums[i];
}
