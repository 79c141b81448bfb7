#include "runtime/worker/worker.h"

#include <stdlib.h>

void *shelf_get(struct shelf *shelf, struct key key, uint64_t request)
{
    for (size_t i = 0; i < shelf->count; i++) {
        if (key_equal(shelf->slots[i].key, key)) {
            shelf->slots[i].used = request;
            return shelf->slots[i].item;
        }
    }
    return NULL;
}

void shelf_put(struct shelf *shelf, struct shelved thing)
{
    shelf->slots = xrealloc(shelf->slots, (shelf->count + 1) * sizeof thing);
    shelf->slots[shelf->count++] = thing;
}

void *shelf_evict(struct shelf *shelf, uint64_t request, size_t room)
{
    struct shelved *stalest = NULL;
    size_t idle = 0;

    for (size_t i = 0; i < shelf->count; i++) {
        struct shelved *thing = &shelf->slots[i];

        if (thing->used == request)
            continue;
        idle += thing->size + 1;
        if (!stalest || thing->used < stalest->used)
            stalest = thing;
    }
    if (!stalest || idle <= room)
        return NULL;

    void *item = stalest->item;
    *stalest = shelf->slots[--shelf->count];
    if (!shelf->count) {
        free(shelf->slots);
        shelf->slots = NULL;
    }
    return item;
}
