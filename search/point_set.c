#include "search/point_set.h"

#include <string.h>

/* The slot that holds `point`, or the empty one where it belongs. */
static uint32_t *find_slot(const struct point_set *set, const uint32_t *point)
{
    size_t size = set->naxes * sizeof *point;

    for (uint64_t at = key_of(point, size).low;; at++) {
        uint32_t *slot = &set->slots[at & (set->nslots - 1)];

        if (!*slot || memcmp(point_at(&set->points, set->naxes, *slot - 1),
                             point, size) == 0)
            return slot;
    }
}

static void grow(struct point_set *set)
{
    const uint32_t *old = set->points.indices;
    size_t count = set->points.count;

    set->nslots = set->nslots ? 4 * set->nslots : 256;
    set->slots = NEW(set->arena, uint32_t, set->nslots);
    set->points.indices =
        NEW(set->arena, uint32_t, set->nslots / 2 * set->naxes + 1);
    if (count)
        memcpy(set->points.indices, old, count * set->naxes * sizeof *old);
    for (size_t i = 0; i < count; i++)
        *find_slot(set, point_at(&set->points, set->naxes, i)) = i + 1;
}

bool point_set_add(struct point_set *set, const uint32_t *point)
{
    if (set->points.count == set->nslots / 2)
        grow(set);

    uint32_t *slot = find_slot(set, point);

    if (*slot)
        return false;
    memcpy(set->points.indices + set->points.count * set->naxes, point,
           set->naxes * sizeof *point);
    *slot = ++set->points.count;
    return true;
}

size_t point_set_find(const struct point_set *set, const uint32_t *point)
{
    uint32_t slot = set->nslots ? *find_slot(set, point) : 0;

    return slot ? slot - 1 : POINT_ABSENT;
}
