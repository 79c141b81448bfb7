#include "runtime/race/field.h"

#include <math.h>
#include <stdlib.h>

double field_gap_at(const struct race *race, const struct runner *runner,
                    double ratio)
{
    const struct candidate *baseline = race->baseline.candidate;

    if (!race->job->stage->objective)
        return ratio;
    return cost_gap(job_cost(race->job, runner->candidate->config,
                             baseline->time_ms * exp(ratio)),
                    baseline->cost);
}

static struct estimate estimate_gap(const struct race *race,
                                    const struct runner *runner)
{
    double *gaps = NEW(race->job->arena, double, runner->nheats);

    for (size_t i = 0; i < runner->nheats; i++)
        gaps[i] = field_gap_at(race, runner, runner->ratios[i]);
    return stats_trimmed(gaps, runner->nheats);
}

static int compare_lanes(const void *left, const void *right)
{
    const struct lane *a = *(struct lane *const *)left;
    const struct lane *b = *(struct lane *const *)right;

    if (a->gap.mean != b->gap.mean)
        return a->gap.mean < b->gap.mean ? -1 : 1;
    return (a > b) - (a < b);
}

void field_rank(struct race *race)
{
    size_t kept = 0;

    for (size_t i = 0; i < race->count; i++) {
        struct lane *lane = race->lanes[i];

        if (lane->runner.verdict.status != STATUS_OK) {
            PUSH(race->job->arena, race->failed, race->nfailed) = lane;
            continue;
        }
        lane->gap = estimate_gap(race, &lane->runner);
        race->lanes[kept++] = lane;
    }
    race->count = kept;
    qsort(race->lanes, kept, sizeof *race->lanes, compare_lanes);
}

double *field_copy_heats(const struct race *race, const double *values,
                         size_t nheats)
{
    return arena_copy(race->job->arena, values, nheats * sizeof *values);
}

struct estimate field_ratio(const struct race *race,
                            const struct runner *runner)
{
    return stats_trimmed(field_copy_heats(race, runner->ratios, runner->nheats),
                         runner->nheats);
}

double field_screened_ratio(const struct race *race,
                            const struct runner *runner)
{
    return log(runner->candidate->time_ms / race->baseline.candidate->time_ms);
}

/* The baseline's luck in a heat moves all its ratios alike, and the next group
 * has other luck. It shows in how far they are from what each had before, and
 * is taken out: so a cut compares lanes with the field, not with one sample. */
static void level_heat(const struct race *race, struct runner *const *group,
                       size_t count)
{
    double surprises[HEAT_SIZE + 1] = {0}; /* the baseline's own is first */
    size_t known = 1;

    for (size_t i = 0; i < count; i++) {
        struct runner before = *group[i];

        if (before.verdict.status == STATUS_OK && --before.nheats > 0)
            surprises[known++] =
                before.ratios[before.nheats] - field_ratio(race, &before).mean;
    }

    double luck = known > HEAT_SIZE / 2 ? stats_median(surprises, known) : 0;
    for (size_t i = 0; i < count; i++)
        if (group[i]->verdict.status == STATUS_OK)
            group[i]->ratios[group[i]->nheats - 1] -= luck;
}

bool field_run_heats(struct race *race, bool levelled, struct error *err)
{
    struct arena *arena = race->job->arena;
    struct runner **runners = NEW(arena, struct runner *, race->count);
    size_t *turns = NEW(arena, size_t, race->count), count = 0, done = 0;
    struct heat_plan plan = {-1, -1, race->use};

    if (!race->job->kind->backend->driver->run)
        plan.warmup = race->job->stage->measure.warmup;
    for (size_t i = 0; i < race->count; i++)
        if (!race->lanes[i]->left)
            turns[count++] = i;
    random_shuffle(&race->random, turns, count);
    for (size_t i = 0; i < count; i++)
        runners[i] = &race->lanes[turns[i]]->runner;
    for (size_t groups = count ? (count - 1) / HEAT_SIZE + 1 : 1; groups > 0;
         groups--) {
        size_t size = (count - done) / groups;

        if (!heat_run(race->bench, &race->baseline, runners + done, size, plan,
                      err))
            return false;
        if (levelled)
            level_heat(race, runners + done, size);
        done += size;
    }
    return true;
}
