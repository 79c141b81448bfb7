/* Jacobi steps of the five-point heat stencil; the border stays as it is.
 *
 * One step a sweep is bound by memory. So a sweep here makes FUSED steps at
 * once, each a row behind the one before, and the steps in between live in
 * rings of three rows that stay in the cache. A tile is TILE_Y by TILE_X, and
 * works out again the halo that it shares with its neighbours, so that tiles
 * are independent and OpenMP may hand them out. */
#include <stddef.h>
#include <string.h>

#define PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(count) PRAGMA(GCC unroll count)

struct span {
    int start, end;
};

struct sweep {
    float *to;
    const float *from;
    int height, width, steps;
};

static struct span widen(struct span span, int by, int size)
{
    return (struct span){span.start - by < 0 ? 0 : span.start - by,
                         span.end + by > size ? size : span.end + by};
}

/* Each pointer is at column `x.start` of its row. */
static void step_row(float *restrict to, const float *above, const float *row,
                     const float *below, struct span x, int width)
{
    ptrdiff_t count = x.end - x.start;
    ptrdiff_t first = x.start == 0, last = count - (x.end == width);

    to[0] = row[0];
    to[count - 1] = row[count - 1];
    UNROLL_BY(UNROLL)
    for (ptrdiff_t i = first; i < last; i++)
        to[i] = 0.2F * (row[i] + row[i - 1] + row[i + 1] + above[i] + below[i]);
}

static void sweep_tile(const struct sweep *s, struct span rows,
                       struct span columns)
{
    /* Column `columns.start` of a ring starts a cache line. */
    enum {
        HALO = (FUSED + 15) / 16 * 16
    };
    _Alignas(64) float rings[FUSED][3][HALO + TILE_X + HALO];

    for (int front = rows.start - s->steps; front < rows.end + s->steps;
         front++) {
        for (int step = 1; step <= s->steps; step++) {
            struct span ys = widen(rows, s->steps - step, s->height);
            struct span xs = widen(columns, s->steps - step, s->width);
            int y = front - step, at = HALO + xs.start - columns.start;
            const float *near[3];
            float *to;

            if (y < ys.start || y >= ys.end)
                continue;
            to = step == s->steps ? s->to + (size_t)y * s->width + xs.start
                                  : &rings[step][y % 3][at];
            for (int i = 0; i < 3; i++) {
                int row = y == 0 || y == s->height - 1 ? y : y + i - 1;

                near[i] = step == 1
                              ? s->from + (size_t)row * s->width + xs.start
                              : &rings[step - 1][row % 3][at];
            }
            if (near[0] == near[1])
                memcpy(to, near[1], (xs.end - xs.start) * sizeof *to);
            else
                step_row(to, near[0], near[1], near[2], xs, s->width);
        }
    }
}

static void sweep(struct sweep s)
{
#pragma omp parallel for collapse(2) schedule(static)
    for (int y = 0; y < s.height; y += TILE_Y)
        for (int x = 0; x < s.width; x += TILE_X)
            sweep_tile(&s, widen((struct span){y, y + TILE_Y}, 0, s.height),
                       widen((struct span){x, x + TILE_X}, 0, s.width));
}

/* `steps` is 1 or more, and `spare` is as large as the grid. */
void heat(float *out, const float *in, float *spare, int height, int width,
          int steps)
{
    for (int left = (steps + FUSED - 1) / FUSED; left > 0; left--) {
        float *to = left % 2 ? out : spare;
        int now = steps < FUSED ? steps : FUSED;

        sweep((struct sweep){to, in, height, width, now});
        in = to;
        steps -= now;
    }
}
