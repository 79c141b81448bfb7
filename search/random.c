/* Valid points in the order of hash(seed, configuration). */
#include "search/picker.h"

bool pick_random(struct picker *picker, struct error *err)
{
    size_t limit = picker->taken.points.count + picker->size;
    struct points points;

    if (!space_shuffled(picker->arena, picker->space,
                        picker->search->settings->seed, limit, &points, err))
        return false;
    picker_take_all(picker, &points);
    return true;
}
