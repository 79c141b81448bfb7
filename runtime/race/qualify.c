#include "runtime/race/qualify.h"

#include "core/base/clock.h"

#include <math.h>

/* Heats precede a cut of the field until its error is small or time is up. */
static const double CUT_ERROR = 0.007, CUT_FOR_MS = 1500;
/* While no gain shows, a cut could drop the only one: so a large field gets
 * this long for each lane. */
static const double BLIND_CUT_FOR_MS = 120;
/* A lane so many errors behind needs no more heats to be cut. */
static const double ERRORS_TO_BE_CUT = 5;
enum {
    LEAST_BEFORE_A_CUT = 2,
    MOST_BEFORE_A_CUT = 32
};
/* A screened time with this standard error would only mislead a cut. */
static const double DISTURBED = 0.05;

/* The screen counts as a heat or two, unless it was disturbed. */
static void carry_screen(struct race *race, struct runner *runner)
{
    const struct candidate *candidate = runner->candidate;
    double ratio = field_screened_ratio(race, runner);

    if (candidate->shifted_cost != candidate->cost ||
        candidate->timing.noise > DISTURBED)
        return;
    for (int i = 0; i < (isnan(candidate->timing.noise) ? 1 : 2); i++)
        runner_add_heat(race->job, runner, candidate->time_ms, ratio);
}

/* The standard error of a lane's time, by its latest `heats`. */
static double lane_error(const struct race *race, size_t heats)
{
    struct steps steps = {0};

    for (size_t i = 0; i < race->count; i++) {
        const struct runner *runner = &race->lanes[i]->runner;

        if (runner->nheats >= heats)
            steps_add(race->job, &steps, runner, runner->nheats - heats, true);
    }
    return stats_scatter(steps.sizes, steps.count) / sqrt((double)heats + 2);
}

/* Against the second lane, since the first may have been lucky. */
static bool is_clear_loser(const struct race *race, double gap, double error)
{
    return race->count > 1 && gap - race->lanes[1]->gap.mean >
                                  LEAST_GAIN + ERRORS_TO_BE_CUT * error;
}

static size_t count_contenders(const struct race *race, double error)
{
    size_t count = race->count;

    while (count &&
           is_clear_loser(race, race->lanes[count - 1]->gap.mean, error))
        count--;
    return count;
}

static bool has_time_for_cut(struct race *race, double elapsed_ms, double error)
{
    if (elapsed_ms <= CUT_FOR_MS)
        return true;
    if (is_clear_loser(race, 0, error)) /* the baseline */
        return false;
    race->use = FOR_CLOSE_RACE;
    return elapsed_ms <= BLIND_CUT_FOR_MS * (double)race->count;
}

/* Leaves half of the field, or fewer if the others are clear losers. */
static bool cut_field(struct race *race, size_t *heats, struct error *err)
{
    double start_ms = clock_ms();
    size_t half = race->count / 2;
    size_t places = half > race->finalists ? half : race->finalists;
    size_t contenders = race->count;

    for (size_t i = 1; i <= MOST_BEFORE_A_CUT; i++) {
        if (!field_run_heats(race, true, err))
            return false;
        field_rank(race);

        double error = lane_error(race, ++*heats);
        contenders = count_contenders(race, error);
        if (i >= LEAST_BEFORE_A_CUT &&
            (contenders <= places || error <= CUT_ERROR ||
             !has_time_for_cut(race, clock_ms() - start_ms, error)))
            break;
    }
    if (contenders < places)
        places = contenders > race->finalists ? contenders : race->finalists;
    if (places < race->count)
        race->count = places;
    return true;
}

bool qualify(struct race *race, struct error *err)
{
    size_t heats = 0;

    for (size_t i = 0; i < race->count; i++)
        carry_screen(race, &race->lanes[i]->runner);
    while (race->count > race->finalists)
        if (!cut_field(race, &heats, err))
            return false;
    for (size_t i = 0; i < race->count; i++)
        runner_forget_heats(&race->lanes[i]->runner);
    runner_forget_heats(&race->baseline);
    return true;
}
