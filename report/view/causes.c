/* Groups failures by their cause. */
#include "report/view/analysis.h"

#include "core/cause.h"

#include <stdlib.h>

struct cluster {
    struct cause cause;
    bool *varies; /* for each factor */
    size_t place;
};

static struct cluster *new_cluster(struct arena *arena,
                                   const struct analysis *a, size_t candidate,
                                   const char *line)
{
    struct cluster *cluster = NEW(arena, struct cluster, 1);

    cluster->cause = (struct cause){
        .status = a->problem->candidates[candidate].verdict.status,
        .text = *line ? line : "no cause was given",
        .example = candidate};
    cluster->varies = NEW(arena, bool, a->nfactors);
    return cluster;
}

static void join(const struct analysis *a, struct cluster *cluster,
                 size_t candidate)
{
    cluster->cause.count++;
    for (size_t i = 0; i < a->nfactors; i++)
        cluster->varies[i] |= a->factors[i].setting_of[candidate] !=
                              a->factors[i].setting_of[cluster->cause.example];
}

static const char *shared_settings(struct arena *arena,
                                   const struct analysis *a,
                                   const struct cluster *cluster)
{
    struct text text = {.arena = arena};

    for (size_t i = 0; i < a->nfactors; i++) {
        const struct factor *factor = &a->factors[i];

        if (factor->nsettings > 1 && !cluster->varies[i])
            text_printf(
                &text, "%s%s=%s", text.size ? " " : "", factor->name,
                factor->settings[factor->setting_of[cluster->cause.example]]
                    .label);
    }
    return text_string(&text);
}

static int by_count(const void *left, const void *right)
{
    const struct cause *a = &(*(struct cluster *const *)left)->cause;
    const struct cause *b = &(*(struct cluster *const *)right)->cause;

    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return (a->example > b->example) - (a->example < b->example);
}

void find_causes(struct arena *arena, struct analysis *a)
{
    size_t count = a->problem->ncandidates;
    struct cluster **owners = NEW(arena, struct cluster *, count);
    struct cluster **clusters = NEW(arena, struct cluster *, count);
    struct map by_key = {.arena = arena};

    for (size_t i = 0; i < count; i++) {
        struct verdict verdict = a->problem->candidates[i].verdict;

        if (verdict.status == STATUS_OK)
            continue;

        const char *line = cause_of_failure(arena, verdict);
        struct key key = cause_key(verdict.status, line);

        owners[i] = map_get(&by_key, key);
        if (!owners[i]) {
            owners[i] = clusters[a->ncauses++] = new_cluster(arena, a, i, line);
            map_put(&by_key, key, owners[i]);
        }
        join(a, owners[i], i);
    }
    qsort(clusters, a->ncauses, sizeof *clusters, by_count);
    a->causes = NEW(arena, struct cause, a->ncauses);
    for (size_t i = 0; i < a->ncauses; i++) {
        clusters[i]->place = i;
        a->causes[i] = clusters[i]->cause;
        a->causes[i].shared = shared_settings(arena, a, clusters[i]);
    }
    a->cause_of = NEW(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        a->cause_of[i] = owners[i] ? (uint32_t)owners[i]->place : 0;
}
