#include "search/prior.h"

#include "search/picker.h"

#include <math.h>

/* Scores are relative to the rest, so the best must stay a small share. */
enum {
    BEST_KEPT = 200,
    OTHERS_KEPT = 10000,
};

static const double farthest_ratio = 1.5;

struct prior prior_new(struct arena *arena, const struct space *space,
                       const struct value *defaults)
{
    struct prior_rows none = {.set = {.arena = arena, .naxes = space->naxes}};

    return (struct prior){space, defaults,
                          NEW(arena, uint32_t, space->naxes + 1), none, none};
}

/* Of the larger to the smaller; infinite unless both are above 0. */
static double ratio_of(struct value a, struct value b)
{
    if (!value_is_number(a) || !value_is_number(b))
        return INFINITY;

    double x = value_to_double(a), y = value_to_double(b);

    return x > 0 && y > 0 ? fmax(x / y, y / x) : INFINITY;
}

static bool find_close(const struct axis *axis, struct value value,
                       uint32_t *index, bool *moved)
{
    size_t low = 0, high = axis->count;

    if (!high)
        return false;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;

        *(value_compare(axis->values[middle], value) <= 0 ? &low : &high) =
            middle;
    }
    *index = low;
    if (value_compare(axis->values[low], value) == 0)
        return true;
    if (high < axis->count && ratio_of(axis->values[high], value) <
                                  ratio_of(axis->values[low], value))
        *index = high;
    *moved = true;
    return ratio_of(axis->values[*index], value) <= farthest_ratio;
}

static void add_row(struct prior_rows *rows, const uint32_t *point, double cost)
{
    size_t count = rows->set.points.count;

    if (point_set_add(&rows->set, point)) {
        PUSH(rows->set.arena, rows->costs, count) = cost;
    } else {
        double *known = &rows->costs[point_set_find(&rows->set, point)];

        *known = fmin(*known, cost);
    }
}

void prior_add(struct prior *prior, const struct bindings *config, double cost)
{
    bool moved = false;

    for (size_t i = 0; i < prior->space->naxes; i++) {
        const struct axis *axis = &prior->space->axes[i];
        const struct value *value = bindings_get(config, axis->name);

        if (!value && prior->defaults)
            value = &prior->defaults[i];
        prior->point[i] = 0;
        if (value && find_close(axis, *value, &prior->point[i], &moved))
            continue;
        if (axis->count != 1)
            return;
        moved |= value != NULL;
    }
    add_row(moved ? &prior->moved : &prior->exact, prior->point, cost);
}

size_t prior_next_kept(size_t rank, size_t count)
{
    return rank + 1 +
           (rank < BEST_KEPT ? 0 : (count - BEST_KEPT - 1) / OTHERS_KEPT);
}

static struct observations thin(const struct prior_rows *rows)
{
    const struct point_set *set = &rows->set;
    const size_t *ranked = observations_rank(
        set->arena, &(struct observations){set->points, rows->costs});
    struct prior_rows kept = {
        .set = {.arena = set->arena, .naxes = set->naxes}};
    size_t count = set->points.count;

    for (size_t i = 0; i < count; i = prior_next_kept(i, count))
        add_row(&kept, point_at(&set->points, set->naxes, ranked[i]),
                rows->costs[ranked[i]]);
    return (struct observations){kept.set.points, kept.costs};
}

struct observations prior_finish(struct prior *prior)
{
    const struct point_set *moved = &prior->moved.set;

    for (size_t i = 0; i < moved->points.count; i++) {
        const uint32_t *point = point_at(&moved->points, moved->naxes, i);

        if (point_set_find(&prior->exact.set, point) == POINT_ABSENT)
            add_row(&prior->exact, point, prior->moved.costs[i]);
    }
    return thin(&prior->exact);
}
