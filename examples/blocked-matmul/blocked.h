/* C = A B, all row-major. Threads divide M, K and N; each walks its share in
 * blocks that suit the cache, and each block in tiles that suit the registers.
 */
#pragma once

#include <pthread.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

enum {
    ROWS = 4, /* of a tile, summed at once */
    MAX_TILE = 32,
};

struct split {
    int threads, block, tile;
};

/* Constant wherever it is used, so the loops below are compiled for it. */
struct blocking {
    struct split m, k, n;
};

struct range {
    int start, end;
};

struct product {
    float *c;
    const float *a, *b;
    float *partials; /* an m by n sum for each of K's threads but the first */
    int m, n, k;
};

/* One thread's work. */
struct share {
    struct product product; /* `c` is where this thread sums */
    struct range m, k, n;
};

INLINE struct range piece(int start, int size, struct range within)
{
    return (struct range){start, start + size < within.end ? start + size
                                                           : within.end};
}

/* Tiles are whole in M and N; only K may end early. */
INLINE void add_tile(struct blocking by, const struct product *p, int row,
                     int column, struct range k)
{
    for (int i = row; i < row + by.m.tile; i += ROWS) {
        const float *a = p->a + (size_t)i * p->k;
        float *c = p->c + (size_t)i * p->n + column;
        float sums[ROWS][MAX_TILE] = {{0}};

        for (int l = k.start; l < k.end; l++) {
            const float *b = p->b + (size_t)l * p->n + column;

            for (int r = 0; r < ROWS; r++)
                for (int j = 0; j < by.n.tile; j++)
                    sums[r][j] += a[r * p->k + l] * b[j];
        }
        for (int r = 0; r < ROWS; r++)
            for (int j = 0; j < by.n.tile; j++)
                c[r * p->n + j] += sums[r][j];
    }
}

INLINE void add_block(struct blocking by, const struct product *p,
                      struct range m, struct range k, struct range n)
{
    for (int i = m.start; i < m.end; i += by.m.tile)
        for (int j = n.start; j < n.end; j += by.n.tile)
            for (int l = k.start; l < k.end; l += by.k.tile)
                add_tile(by, p, i, j, piece(l, by.k.tile, k));
}

INLINE void *run_share(struct blocking by, const struct share *s)
{
    const struct product *p = &s->product;

    for (int i = s->m.start; i < s->m.end; i++)
        memset(p->c + (size_t)i * p->n + s->n.start, 0,
               (s->n.end - s->n.start) * sizeof *p->c);
    for (int i = s->m.start; i < s->m.end; i += by.m.block)
        for (int j = s->n.start; j < s->n.end; j += by.n.block)
            for (int l = s->k.start; l < s->k.end; l += by.k.block)
                add_block(by, p, piece(i, by.m.block, s->m),
                          piece(l, by.k.block, s->k),
                          piece(j, by.n.block, s->n));
    return NULL;
}

/* A thread's tiles of one dimension. */
INLINE struct range portion(struct split split, int size, int thread)
{
    int tiles = (size + split.tile - 1) / split.tile;
    int start = tiles * thread / split.threads * split.tile;
    int end = tiles * (thread + 1) / split.threads * split.tile;

    return piece(start, end - start, (struct range){0, size});
}

/* `worker` calls run_share with the same blocking. */
INLINE void blocked_matmul(struct blocking by, void *(*worker)(void *),
                           struct product p)
{
    int count = by.m.threads * by.k.threads * by.n.threads, started = 0;
    size_t size = (size_t)p.m * p.n;
    struct share shares[count];
    pthread_t threads[count];

    for (int t = 0; t < count; t++) {
        int in_k = t / (by.m.threads * by.n.threads);

        shares[t] = (struct share){
            p, portion(by.m, p.m, t % by.m.threads), portion(by.k, p.k, in_k),
            portion(by.n, p.n, t / by.m.threads % by.n.threads)};
        if (in_k)
            shares[t].product.c = p.partials + (in_k - 1) * size;
        if (t + 1 < count &&
            !pthread_create(&threads[started], NULL, worker, &shares[t]))
            started++;
        else
            worker(&shares[t]);
    }
    while (started)
        pthread_join(threads[--started], NULL);
    for (int t = 1; t < by.k.threads; t++)
        for (size_t i = 0; i < size; i++)
            p.c[i] += p.partials[(t - 1) * size + i];
}
