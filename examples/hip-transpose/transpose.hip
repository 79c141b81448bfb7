// Transposes a row-major matrix by way of tiles in shared memory, so that both
// the reads and the writes run along rows. A block has Tile x Rows threads.

template <int Tile, int Rows, int Padding>
__global__ void __launch_bounds__(Tile *Rows)
    transpose(float *__restrict__ out, const float *__restrict__ in, int rows,
              int columns)
{
    // Without padding, a column of the tile lies in one bank.
    __shared__ float tile[Tile][Tile + Padding];
    int top = blockIdx.y * Tile, left = blockIdx.x * Tile;
    int x = threadIdx.x;

    for (int y = threadIdx.y; y < Tile; y += Rows)
        if (top + y < rows && left + x < columns)
            tile[y][x] = in[(size_t)(top + y) * columns + left + x];
    __syncthreads();
    for (int y = threadIdx.y; y < Tile; y += Rows)
        if (left + y < columns && top + x < rows)
            out[(size_t)(left + y) * rows + top + x] = tile[x][y];
}
