/* Distinct points, numbered in the order in which they came. */
#pragma once

#include "core/space/space.h"

#define POINT_ABSENT SIZE_MAX

/* Starts as {.arena = ..., .naxes = ...}. */
struct point_set {
    struct arena *arena;
    size_t naxes;
    struct points points;
    uint32_t *slots; /* a point's number plus one, or 0 */
    size_t nslots;
};

/* Copies `point`. False if it is there already. */
bool point_set_add(struct point_set *set, const uint32_t *point);
/* Its number, or POINT_ABSENT. */
size_t point_set_find(const struct point_set *set, const uint32_t *point);

static inline const uint32_t *point_at(const struct points *points,
                                       size_t naxes, size_t index)
{
    return points->indices + index * naxes;
}
