#include "core/store/misses.h"

#include <math.h>

static const char *lower_limit(struct arena *arena, const struct record *record,
                               const char *step, double limit_s)
{
    double was_s = json_get_number(record->json, "limit_s", INFINITY);

    if (was_s >= limit_s)
        return NULL;
    return arena_printf(arena, "the %s timeout rose from %g s to %g s", step,
                        was_s, limit_s);
}

const char *compile_why_missed(struct log *log, struct header_cache *cache,
                               struct arena *arena, struct key recipe,
                               double limit_s)
{
    struct record *records;
    const char *why = NULL;

    for (size_t i = log_find(log, arena, recipe, &records); !why && i-- > 0;) {
        struct key headers = {0};

        json_get_key(records[i].json, "headers", &headers);
        why = headers_mismatch(log, cache, headers);
        if (!why)
            why = lower_limit(arena, &records[i], "compile", limit_s);
    }
    return why;
}

const char *timing_why_missed(struct log *log, struct arena *arena,
                              struct key key, struct demand demand)
{
    struct record *records;
    const char *why = NULL;

    for (size_t i = log_find(log, arena, key, &records); !why && i-- > 0;)
        why = json_get_count(records[i].json, "epoch") < demand.epoch
                  ? "--remeasure was given"
                  : lower_limit(arena, &records[i], "run", demand.limit_s);
    return why;
}
