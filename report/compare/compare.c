#include "report/compare/compare.h"

#include <math.h>
#include <string.h>

/* Standard errors in a 99% interval, to each side. */
static const double ERRORS = 2.576;

/* The old run's problems of one set of values: one for each kind of device. */
struct entry {
    const struct problem_result *problem;
    bool taken;
    struct entry *next;
};

bool has_winner(const struct problem_result *problem)
{
    return problem && problem->has_best && problem->raced &&
           problem->best.time_ms > 0;
}

/* The race gives a baseline that stays no interval, so its screen must. */
static double screen_margin(const struct problem_result *problem)
{
    struct key best = bindings_key(&problem->best.config);

    for (size_t i = 0; i < problem->ncandidates; i++)
        if (key_equal(bindings_key(&problem->candidates[i].config), best))
            return ERRORS * problem->candidates[i].noise;
    return NAN;
}

/* How far the machine's speed moved during the run, by its baseline. */
static double unsteadiness(const struct problem_result *problem)
{
    double widest = log1p(fmax(problem->drift, 0));

    for (size_t t = 0; t < problem->ntracks; t++) {
        const struct baseline_track *track = &problem->tracks[t];

        for (size_t i = 0; i < track->count; i++)
            widest = fmax(widest,
                          fabs(log(track->times_ms[i] / track->times_ms[0])));
    }
    return widest;
}

static double race_margin(const struct problem_result *problem)
{
    return fmax(log(problem->best.high / problem->best.low) / 2, 0);
}

/* How far the log of the winner's time may be off. The race's interval is of a
 * ratio to the baseline, and so blind to what moved both. */
static double time_margin(const struct problem_result *problem)
{
    double own = race_margin(problem);

    return hypot(own > 0 ? own : fmax(screen_margin(problem), 0),
                 unsteadiness(problem));
}

static bool share_baseline(const struct problem_result *old,
                           const struct problem_result *new)
{
    return !key_is_zero(old->baseline_key) &&
           key_equal(old->baseline_key, new->baseline_key) &&
           old->baseline_ms > 0 && new->baseline_ms > 0;
}

static void judge(struct change *change, struct criteria criteria)
{
    const struct problem_result *old = change->old, *new = change->new;
    double threshold = criteria.threshold;
    double margin = hypot(time_margin(old), time_margin(new));

    change->ratio = new->best.time_ms / old->best.time_ms;
    if (share_baseline(old, new))
        change->baseline_ratio = new->baseline_ms / old->baseline_ms;
    change->by_baseline =
        criteria.by_baseline && !isnan(change->baseline_ratio);
    if (change->by_baseline) {
        change->ratio /= change->baseline_ratio;
        margin = hypot(race_margin(old), race_margin(new));
    }
    change->low = change->ratio * exp(-margin);
    change->high = change->ratio * exp(margin);
    if (change->low > 1 && change->ratio > 1 + threshold)
        change->outcome = OUTCOME_SLOWER;
    else if (change->high < 1 && 1 / change->ratio > 1 + threshold)
        change->outcome = OUTCOME_FASTER;
    else
        change->outcome = OUTCOME_SAME;
}

static struct change compare(const struct problem_result *old,
                             const struct problem_result *new,
                             struct criteria criteria)
{
    struct change change = {old, new, OUTCOME_NEW, NAN, NAN, NAN, NAN, false};

    if (!new || (new->skipped && !has_winner(old)))
        change.outcome = OUTCOME_REMOVED;
    else if (!has_winner(old))
        change.outcome = OUTCOME_NEW;
    else if (!has_winner(new))
        change.outcome = OUTCOME_LOST;
    else if (!criteria.any_device && strcmp(old->device, new->device) != 0)
        change.outcome = OUTCOME_OTHER_DEVICE;
    else
        judge(&change, criteria);
    return change;
}

static const struct problem_result *take(const struct map *index,
                                         const struct problem_result *like,
                                         bool same_device)
{
    struct entry *entry = map_get(index, bindings_key(&like->problem));

    for (; entry; entry = entry->next) {
        if (entry->taken ||
            (same_device && strcmp(entry->problem->device, like->device) != 0))
            continue;
        entry->taken = true;
        return entry->problem;
    }
    return NULL;
}

static void add(struct arena *arena, struct comparison *comparison,
                struct change change)
{
    comparison->outcomes[change.outcome]++;
    PUSH(arena, comparison->changes, comparison->count) = change;
}

struct comparison compare_stages(struct arena *arena,
                                 const struct stage_result *old,
                                 const struct stage_result *new,
                                 struct criteria criteria)
{
    struct entry *entries = NEW(arena, struct entry, old->nproblems + 1);
    const struct problem_result **matches =
        NEW(arena, const struct problem_result *, new->nproblems + 1);
    struct map index = {.arena = arena};
    struct comparison comparison = {0};

    for (size_t i = old->nproblems; i-- > 0;) {
        struct key key = bindings_key(&old->problems[i].problem);

        entries[i] =
            (struct entry){&old->problems[i], false, map_get(&index, key)};
        map_put(&index, key, &entries[i]);
    }
    for (size_t i = 0; i < new->nproblems; i++)
        matches[i] = take(&index, &new->problems[i], true);
    for (size_t i = 0; i < new->nproblems; i++) {
        if (!matches[i])
            matches[i] = take(&index, &new->problems[i], false);
        add(arena, &comparison,
            compare(matches[i], &new->problems[i], criteria));
    }
    for (size_t i = 0; i < old->nproblems; i++)
        if (!entries[i].taken)
            add(arena, &comparison,
                compare(entries[i].problem, NULL, criteria));
    return comparison;
}
