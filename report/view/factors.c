/* How the candidates fare at each value of each parameter. */
#include "report/view/analysis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FACTORS = 1000
};

struct entry {
    struct value value; /* VALUE_NONE if the configuration lacks the name */
    double cost;
    size_t candidate;
};

/* Within one value, the working ones come first, by cost. */
static int by_value_and_cost(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = value_compare(a->value, b->value);

    if (order)
        return order;
    if (isnan(a->cost) || isnan(b->cost))
        return (isnan(a->cost) != 0) - (isnan(b->cost) != 0);
    return (a->cost > b->cost) - (a->cost < b->cost);
}

static struct value value_named(const struct bindings *config, const char *name,
                                size_t usual)
{
    if (usual < config->count && strcmp(config->names[usual], name) == 0)
        return config->values[usual];

    const struct value *value = bindings_get(config, name);

    return value ? *value : (struct value){0};
}

static const char *label_of(struct arena *arena, struct value value)
{
    struct text label = {.arena = arena};

    if (value.kind == VALUE_BOOL)
        return value.integer ? "true" : "false";
    value_print(&label, value);
    return text_string(&label);
}

static struct setting setting_of(struct arena *arena, const struct analysis *a,
                                 const struct entry *entries, size_t count)
{
    struct setting setting = {.value = entries->value,
                              .label = label_of(arena, entries->value),
                              .best = entries->cost,
                              .median = NAN};

    for (size_t i = 0; i < count; i++) {
        enum status status =
            a->problem->candidates[entries[i].candidate].verdict.status;

        setting.working += !isnan(entries[i].cost);
        setting.failed += status != STATUS_OK && status != STATUS_NOT_MEASURED;
    }
    if (setting.working)
        setting.median = entries[setting.working / 2].cost / 2 +
                         entries[(setting.working - 1) / 2].cost / 2;
    return setting;
}

static void measure_factor(struct arena *arena, const struct analysis *a,
                           struct entry *entries, struct factor *factor)
{
    size_t count = a->problem->ncandidates;

    for (size_t i = 0; i < count; i++)
        entries[i] = (struct entry){
            value_named(&a->problem->candidates[i].config, factor->name,
                        (size_t)(factor - a->factors)),
            cost_at(a, i), i};
    qsort(entries, count, sizeof *entries, by_value_and_cost);
    factor->setting_of = NEW(arena, uint32_t, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count &&
               (end == first ||
                value_compare(entries[first].value, entries[end].value) == 0);
             end++)
            factor->setting_of[entries[end].candidate] =
                (uint32_t)factor->nsettings;
        PUSH(arena, factor->settings, factor->nsettings) =
            setting_of(arena, a, entries + first, end - first);
    }
}

static int by_importance(const void *left, const void *right)
{
    const struct factor *a = *(const struct factor *const *)left;
    const struct factor *b = *(const struct factor *const *)right;

    if (a->importance != b->importance)
        return a->importance > b->importance ? -1 : 1;
    return (a > b) - (a < b);
}

void find_factors(struct arena *arena, struct analysis *a)
{
    if (!a->problem->ncandidates)
        return;

    const struct bindings *first = &a->problem->candidates[0].config;
    struct entry *entries = xmalloc(a->problem->ncandidates * sizeof *entries);

    a->nfactors = first->count < MAX_FACTORS ? first->count : MAX_FACTORS;
    a->factors = NEW(arena, struct factor, a->nfactors);
    a->by_importance = NEW(arena, const struct factor *, a->nfactors);
    for (size_t i = 0; i < a->nfactors; i++) {
        a->factors[i].name = first->names[i];
        measure_factor(arena, a, entries, &a->factors[i]);
        if (a->factors[i].nsettings > 1)
            a->by_importance[a->nvarying++] = &a->factors[i];
    }
    find_importance(arena, a);
    qsort(a->by_importance, a->nvarying, sizeof *a->by_importance,
          by_importance);
    free(entries);
}
