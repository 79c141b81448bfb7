/* Conway's Life from a random soup. Prints the census of each generation. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SIDE = 256
};

/* With a border of dead cells. */
typedef uint8_t board[SIDE + 2][SIDE + 2];

static void sow(board cells)
{
    uint32_t state = 1;

    for (int y = 1; y <= SIDE; y++) {
        for (int x = 1; x <= SIDE; x++) {
            state = state * 1664525 + 1013904223;
            cells[y][x] = state >> 31;
        }
    }
}

static long advance(board from, board to)
{
    long alive = 0;

    for (int y = 1; y <= SIDE; y++) {
        const uint8_t *above = from[y - 1], *row = from[y];
        const uint8_t *below = from[y + 1];

        for (int x = 1; x <= SIDE; x++) {
            uint8_t around = above[x - 1] + above[x] + above[x + 1] +
                             row[x - 1] + row[x + 1] + below[x - 1] + below[x] +
                             below[x + 1];

            to[y][x] = (around | row[x]) == 3;
            alive += to[y][x];
        }
    }
    return alive;
}

int main(int argc, char **argv)
{
    static board boards[2];
    long generations = argc > 1 ? strtol(argv[1], NULL, 10) : 100;

    sow(boards[0]);
    for (long i = 0; i < generations; i++)
        printf("%ld\n", advance(boards[i % 2], boards[(i + 1) % 2]));
    return 0;
}
