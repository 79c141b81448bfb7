#include "search/picker.h"

enum {
    LEAST_BATCH = 8,
    /* There a round takes as long as its slowest compile, on many cores. */
    USUAL_GPU_BATCH = 16,
    /* A batch is this share of what was seen, so that the number of rounds
     * grows with the logarithm of the budget. */
    BATCH_DIVISOR = 8,
    MOST_BATCH = 1024, /* unless the spec asks for more */
};

static strategy_fn *const strategies[] = {
    [STRATEGY_GRID] = pick_grid,
    [STRATEGY_RANDOM] = pick_random,
    [STRATEGY_GENETIC] = pick_genetic,
    [STRATEGY_MODEL] = pick_model,
};

size_t search_batch_size(const struct search_settings *settings, size_t seen)
{
    size_t size = settings->batch;
    size_t least = settings->on_gpu ? USUAL_GPU_BATCH : LEAST_BATCH;

    if (!size && settings->strategy == STRATEGY_GENETIC)
        size = settings->population;
    if (size)
        return size > LEAST_BATCH ? size : LEAST_BATCH;
    size = seen / BATCH_DIVISOR / LEAST_BATCH * LEAST_BATCH;
    return size < least ? least : size < MOST_BATCH ? size : MOST_BATCH;
}

/* Those that this problem's space lacks are passed over. */
static void take_first(struct picker *picker)
{
    const struct search_settings *settings = picker->search->settings;
    const struct space *space = picker->space;
    uint32_t *point = NEW(picker->arena, uint32_t, space->naxes + 1);

    for (size_t i = 0; i < settings->nfirst; i++)
        if (space_point(space, settings->first + i * space->naxes, point) &&
            space_contains(space, point))
            picker_take(picker, point);
}

bool search_propose(struct arena *arena, const struct search *search,
                    struct points *batch, struct error *err)
{
    const struct space *space = search->space;
    size_t seen = search->seen.points.count;
    size_t size = search_batch_size(search->settings, seen);

    if (space->listed && seen + size > space->points.count)
        size = seen < space->points.count ? space->points.count - seen : 0;

    struct picker picker = picker_new(arena, search, size);
    strategy_fn *strategy =
        picker.nfree ? strategies[search->settings->strategy] : pick_grid;

    take_first(&picker);
    if (!picker_full(&picker) && !strategy(&picker, err))
        return false;
    if (!picker_full(&picker) && !pick_random(&picker, err))
        return false;
    *batch = picker.batch;
    return true;
}
