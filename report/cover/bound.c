#include "report/cover/bound.h"

#include "core/base/clock.h"

#include <math.h>

enum {
    MAX_STEPS = 1000,
    PATIENCE = 20,
};

struct pricing {
    const struct sets *sets;
    double *prices, *slopes, *direction; /* for each item */
    double *costs;                       /* for each set: 1 less its prices */
};

size_t bound_round(double size)
{
    return size > 0 ? (size_t)ceil(size - 1e-6) : 0;
}

/* No set costs more than 1 at these prices. */
static void start_prices(struct pricing *p)
{
    for (size_t item = 0; item < p->sets->nitems; item++)
        p->prices[item] = 1;
    for (size_t set = 0; set < p->sets->nsets; set++) {
        double share = 1.0 / set_size(p->sets, set);

        EACH_MEMBER (item, p->sets, set)
            if (share < p->prices[*item])
                p->prices[*item] = share;
    }
}

/* The bound that the prices give. Sets the costs and the slopes. */
static double evaluate(struct pricing *p)
{
    double size = 0;

    for (size_t item = 0; item < p->sets->nitems; item++) {
        size += p->prices[item];
        p->slopes[item] = 1;
    }
    for (size_t set = 0; set < p->sets->nsets; set++) {
        double cost = 1;

        EACH_MEMBER (item, p->sets, set)
            cost -= p->prices[*item];
        p->costs[set] = cost;
        if (cost >= 0)
            continue;
        size += cost;
        EACH_MEMBER (item, p->sets, set)
            p->slopes[*item]--;
    }
    return size;
}

/* Keeps most of the last direction, which damps the zigzag of plain steps. */
static void move_prices(struct pricing *p, double gain)
{
    double norm = 0;

    for (size_t item = 0; item < p->sets->nitems; item++) {
        double *way = &p->direction[item];

        *way = 0.7 * *way + p->slopes[item];
        if (p->prices[item] == 0 && *way < 0)
            *way = 0;
        norm += *way * *way;
    }
    for (size_t item = 0; norm > 0 && item < p->sets->nitems; item++)
        p->prices[item] =
            fmax(0, p->prices[item] + gain / norm * p->direction[item]);
}

struct bound bound_find(struct arena *arena, const struct sets *sets,
                        size_t known, double deadline_ms)
{
    struct pricing p = {
        .sets = sets,
        .prices = NEW(arena, double, sets->nitems),
        .slopes = NEW(arena, double, sets->nitems),
        .direction = NEW(arena, double, sets->nitems),
        .costs = NEW(arena, double, sets->nsets),
    };
    struct bound best = {0, NEW(arena, double, sets->nsets)};
    double stride = 1;
    int idle = 0;

    start_prices(&p);
    for (int step = 0; step < MAX_STEPS && stride > 0.002; step++) {
        double size = evaluate(&p);

        if (size > best.size) {
            best.size = size;
            for (size_t set = 0; set < sets->nsets; set++)
                best.penalties[set] = fmax(0, p.costs[set]);
            idle = 0;
        } else if (++idle == PATIENCE) {
            stride /= 2;
            idle = 0;
        }
        if (bound_round(best.size) >= known || clock_ms() > deadline_ms)
            break;
        move_prices(&p, stride * (known - size));
    }
    return best;
}
