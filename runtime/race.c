#include "runtime/race.h"

#include "core/base/clock.h"
#include "core/base/random.h"
#include "core/stats.h"
#include "runtime/yardstick.h"

#include <math.h>
#include <stdlib.h>

/* A test after every heat would find a winner among equals: so we look only
 * after so many, and share the risk among the looks and the finalists. */
static const size_t LOOKS[] = {6, 10, 20, 40, 80, 160};
static const double RISK = 0.01;
/* That a finalist which is reported as tied is in truth the better one. */
static const double RISK_OF_ORDER = 0.05;
/* A smaller gain is not claimed, and a smaller gap is a tie. */
static const double LEAST_GAIN = 0.01;
/* A race that has its answer goes on for a narrower interval, and one that has
 * none goes on for an answer, for so long. */
static const double WIDE = 0.015, NARROW_FOR_MS = 1500, DECIDE_FOR_MS = 20000;
/* Past this many heats it goes on only if they are cheap. */
static const double MANY_HEATS = 40, MANY_HEATS_FOR_MS = 2000;
/* Heats precede a cut of the field until its error is small or time is up. */
static const double CUT_ERROR = 0.007, CUT_FOR_MS = 1500;
/* A lane so many errors behind needs no more heats to be cut. */
static const double ERRORS_TO_BE_CUT = 5;
enum {
    LEAST_BEFORE_A_CUT = 2,
    MOST_BEFORE_A_CUT = 32
};
/* A screened time with this standard error would only mislead a cut. */
static const double DISTURBED = 0.05;
/* What differs between workers and allocations, which one race cannot see. */
static const double UNSEEN = 0.005;
/* So that it never takes more than a part of a gain away. */
static const double MOST_UNREST = 0.25;
/* The error of a mean of equal numbers. */
static const double ROUNDING = 1e-12;

struct lane {
    struct runner runner;
    struct estimate gap; /* to the baseline's cost; below 0 is better */
    bool left;           /* shown to be behind, so it runs no more */
};

struct race {
    struct bench *bench;
    struct job *job;
    struct runner baseline;
    struct lane **lanes; /* best first, after each ranking */
    size_t count;
    struct lane **failed;
    size_t nfailed;
    size_t finalists, heats;
    double unrest; /* of the baseline before the race, from its time in it */
    struct random random;
};

static double gap_at(const struct race *race, const struct runner *runner,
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
        gaps[i] = gap_at(race, runner, runner->ratios[i]);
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

static void rank(struct race *race)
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

/* The statistics reorder what they are given, and the heats' order matters. */
static double *copy_heats(const struct race *race, const double *values,
                          size_t nheats)
{
    return arena_copy(race->job->arena, values, nheats * sizeof *values);
}

static struct estimate estimate_ratio(const struct race *race,
                                      const struct runner *runner)
{
    return stats_trimmed(copy_heats(race, runner->ratios, runner->nheats),
                         runner->nheats);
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
            surprises[known++] = before.ratios[before.nheats] -
                                 estimate_ratio(race, &before).mean;
    }

    double luck = known > HEAT_SIZE / 2 ? stats_median(surprises, known) : 0;
    for (size_t i = 0; i < count; i++)
        if (group[i]->verdict.status == STATUS_OK)
            group[i]->ratios[group[i]->nheats - 1] -= luck;
}

/* One heat for each lane that still runs, in even groups drawn at random. */
static bool run_heats(struct race *race, bool levelled, struct error *err)
{
    struct arena *arena = race->job->arena;
    struct runner **runners = NEW(arena, struct runner *, race->count);
    size_t *turns = NEW(arena, size_t, race->count), count = 0, done = 0;
    struct heat_plan plan = {-1, -1, true};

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

/* The screen counts as a heat or two, unless it was disturbed. */
static void carry_screen(struct race *race, struct runner *runner)
{
    const struct candidate *candidate = runner->candidate;
    double ratio = log(candidate->time_ms / race->baseline.candidate->time_ms);

    if (candidate->shifted_cost != candidate->cost ||
        candidate->timing.noise > DISTURBED)
        return;
    for (int i = 0; i < (isnan(candidate->timing.noise) ? 1 : 2); i++)
        runner_add_heat(race->job, runner, candidate->time_ms, ratio);
}

/* The standard error of a lane's time, by its latest `heats`. */
static double field_error(const struct race *race, size_t heats)
{
    struct steps steps = {0};

    for (size_t i = 0; i < race->count; i++) {
        const struct runner *runner = &race->lanes[i]->runner;

        if (runner->nheats >= heats)
            steps_add(race->job, &steps, runner, runner->nheats - heats, true);
    }
    return stats_scatter(steps.sizes, steps.count) / sqrt((double)heats + 2);
}

/* How many of the ranked lanes may yet be the best. They are measured against
 * the second, since the first may have been lucky. */
static size_t count_contenders(const struct race *race, double error)
{
    size_t count = race->count;

    while (count > 2 &&
           race->lanes[count - 1]->gap.mean - race->lanes[1]->gap.mean >
               LEAST_GAIN + ERRORS_TO_BE_CUT * error)
        count--;
    return count;
}

/* Leaves half of the field, or fewer if the others are clear losers. */
static bool cut_field(struct race *race, size_t *heats, struct error *err)
{
    double end_ms = clock_ms() + CUT_FOR_MS;
    size_t half = race->count / 2;
    size_t places = half > race->finalists ? half : race->finalists;
    size_t contenders = race->count;

    for (size_t i = 1; i <= MOST_BEFORE_A_CUT; i++) {
        if (!run_heats(race, true, err))
            return false;
        rank(race);

        double error = field_error(race, ++*heats);
        contenders = count_contenders(race, error);
        if (i >= LEAST_BEFORE_A_CUT &&
            (contenders <= places || error <= CUT_ERROR || clock_ms() > end_ms))
            break;
    }
    if (contenders < places)
        places = contenders > race->finalists ? contenders : race->finalists;
    if (places < race->count)
        race->count = places;
    return true;
}

/* Cuts a large field down, with more heats before each cut. This also tops up
 * those that stopped early against a leader who is not in this race. */
static bool qualify(struct race *race, struct error *err)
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

static bool beats_baseline(const struct race *race, const struct lane *lane)
{
    size_t looks = COUNT(LOOKS);
    double risk = RISK / (double)race->finalists / (double)looks;

    return lane->gap.mean < -log1p(LEAST_GAIN) &&
           lane->gap.mean + stats_margin(lane->gap, risk) < 0;
}

/* The gap from `leader` to `lane`, in the heats that they shared; a NULL leader
 * is the baseline. */
static struct estimate gap_between(const struct race *race,
                                   const struct lane *leader,
                                   const struct lane *lane)
{
    const struct runner *runner = &lane->runner;

    if (!leader)
        return lane->gap;

    size_t count = runner->nheats < leader->runner.nheats
                       ? runner->nheats
                       : leader->runner.nheats;
    double *gaps = NEW(race->job->arena, double, count);
    for (size_t i = 0; i < count; i++)
        gaps[i] = gap_at(race, runner, runner->ratios[i]) -
                  gap_at(race, &leader->runner, leader->runner.ratios[i]);
    return stats_trimmed(gaps, count);
}

static double least_gap(struct estimate gap)
{
    return gap.mean - stats_margin(gap, RISK / 2);
}

/* The best lane that is shown to beat the baseline, or NULL. */
static struct lane *find_winner(const struct race *race)
{
    for (size_t i = 0; i < race->count; i++)
        if (beats_baseline(race, race->lanes[i]))
            return race->lanes[i];
    return NULL;
}

/* Drops the lanes that are behind for sure. True if the race is over. */
static bool look(struct race *race, double elapsed_ms)
{
    const struct lane *winner;
    bool open = false;

    rank(race);
    winner = find_winner(race);
    for (size_t i = 0; i < race->count; i++) {
        struct lane *lane = race->lanes[i];
        if (lane == winner || lane->left)
            continue;

        struct estimate gap = gap_between(race, winner, lane);
        lane->left = least_gap(gap) > 0;
        open |=
            gap.mean - stats_margin(gap, winner ? RISK_OF_ORDER : RISK / 2) <
            -LEAST_GAIN;
    }
    if (open && (double)race->heats >= MANY_HEATS)
        return elapsed_ms > MANY_HEATS_FOR_MS;
    if (open)
        return elapsed_ms > DECIDE_FOR_MS && race->heats > LOOKS[0];

    double width =
        winner ? stats_margin(estimate_ratio(race, &winner->runner), RISK / 2)
               : 0;
    if (elapsed_ms > NARROW_FOR_MS || (double)race->heats >= MANY_HEATS)
        return true;
    /* So few heats settle a race only if they are costly, or all agree. */
    return race->heats > LOOKS[0]
               ? width < WIDE || 2 * elapsed_ms > NARROW_FOR_MS
               : !race->count || race->lanes[0]->gap.error < ROUNDING;
}

static bool run_final(struct race *race, struct error *err)
{
    double start_ms = clock_ms();

    for (size_t i = 0; i < COUNT(LOOKS); i++) {
        for (; race->heats < LOOKS[i]; race->heats++)
            if (!run_heats(race, false, err))
                return false;
        if (look(race, clock_ms() - start_ms))
            break;
    }
    return true;
}

static double trimmed_ms(const struct race *race, const struct runner *runner)
{
    return stats_trimmed(copy_heats(race, runner->times_ms, runner->nheats),
                         runner->nheats)
        .mean;
}

/* Heats that are close in time share the machine's state, and a speed-up
 * follows that state. More heats do not average it out, so it is added: as seen
 * in the race, and as the baseline showed it before. The more two kernels'
 * speeds differ, the less alike they take a change of state. */
static double interval_margin(const struct race *race,
                              const struct runner *runner,
                              struct estimate ratio)
{
    double *ratios = copy_heats(race, runner->ratios, runner->nheats);
    double state = hypot(stats_wander(ratios, runner->nheats),
                         race->unrest * fmin(fabs(ratio.mean), 1));
    double margin = hypot(stats_margin(ratio, RISK / 2), state);

    return margin > 0 ? hypot(margin, UNSEEN) : 0;
}

static struct race_entry describe(const struct race *race,
                                  const struct lane *winner,
                                  const struct lane *lane, double baseline_ms)
{
    const struct runner *runner = &lane->runner;
    struct estimate ratio = estimate_ratio(race, runner);
    struct estimate behind = gap_between(race, winner, lane);
    struct text samples = {.arena = race->job->arena};
    double margin = interval_margin(race, runner, ratio);

    for (size_t i = 0; i < runner->nheats; i++)
        text_printf(&samples, "%s%.5g", i ? " " : "", runner->times_ms[i]);
    return (struct race_entry){
        .key = runner->candidate->key,
        .time_ms = baseline_ms * exp(ratio.mean),
        .speedup = exp(-ratio.mean),
        .low = exp(-ratio.mean - margin),
        .high = exp(-ratio.mean + margin),
        .tied = lane != winner &&
                (least_gap(behind) <= 0 || behind.mean < LEAST_GAIN),
        .samples = text_string(&samples),
    };
}

static void write_record(const struct race *race, struct race_record *record)
{
    struct arena *arena = race->job->arena;
    const struct lane *winner = find_winner(race);

    *record = (struct race_record){
        .baseline_ms = trimmed_ms(race, &race->baseline),
        .heats = race->heats,
        .beaten = winner != NULL,
    };
    if (winner)
        PUSH(arena, record->entries, record->nentries) =
            describe(race, winner, winner, record->baseline_ms);
    for (size_t i = 0; i < race->count; i++)
        if (race->lanes[i] != winner)
            PUSH(arena, record->entries, record->nentries) =
                describe(race, winner, race->lanes[i], record->baseline_ms);
    for (size_t i = 0; i < race->nfailed; i++)
        PUSH(arena, record->entries, record->nentries) =
            (struct race_entry){.key = race->failed[i]->runner.candidate->key,
                                .verdict = race->failed[i]->runner.verdict};
}

bool race_run(struct bench *bench, const struct course *course,
              struct race_record *record, struct error *err)
{
    struct job *job = bench->job;
    struct lane *lanes = NEW(job->arena, struct lane, course->nentrants);
    struct race race = {
        .bench = bench,
        .job = job,
        .lanes = NEW(job->arena, struct lane *, course->nentrants),
        .count = course->nentrants,
        .finalists = job->stage->search.finalists,
        .random = {bench->seed},
    };

    for (size_t i = 0; i < race.count; i++) {
        race.lanes[i] = &lanes[i];
        if (!runner_start(job, course->entrants[i], &lanes[i].runner, err))
            return false;
    }
    if (!runner_start(job, &course->baseline.candidate, &race.baseline, err) ||
        !bench_link(bench, err) || !qualify(&race, err) ||
        !run_final(&race, err))
        return false;
    race.unrest =
        fmin(yardstick_unrest(bench, trimmed_ms(&race, &race.baseline)),
             MOST_UNREST);
    write_record(&race, record);
    return true;
}
