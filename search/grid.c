/* Every valid point, by sorted names and values. */
#include "search/picker.h"

bool pick_grid(struct picker *picker, struct error *err)
{
    size_t limit = picker->taken.points.count + picker->size;
    struct points points;

    if (!space_first(picker->arena, picker->space, limit, &points, err))
        return false;
    picker_take_all(picker, &points);
    return true;
}
