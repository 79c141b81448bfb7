#include "runtime/race/race.h"

#include "core/base/clock.h"
#include "runtime/race/qualify.h"
#include "runtime/yardstick.h"

#include <math.h>

/* A test after every heat would find a winner among equals: so we look only
 * after so many, and share the risk among the looks and the finalists. */
static const size_t LOOKS[] = {6, 10, 20, 40, 80, 160};
static const double RISK = 0.01;
/* That a finalist which is reported as tied is in truth the better one. */
static const double RISK_OF_ORDER = 0.05;
/* A race that has its answer goes on for a narrower interval, and one that has
 * none goes on for an answer, for so long. */
static const double WIDE = 0.015, NARROW_FOR_MS = 1500, DECIDE_FOR_MS = 20000;
/* Past this many heats it goes on only if they are cheap. */
static const double MANY_HEATS = 40, MANY_HEATS_FOR_MS = 2000;
/* What differs between workers and allocations, which one race cannot see. */
static const double UNSEEN = 0.005;
/* So that it never takes more than a part of a gain away. */
static const double MOST_UNREST = 0.25;
/* A speed-up may yet move so many times as far as it did since the screen. */
static const double SCREEN_GAPS = 3;
/* The error of a mean of equal numbers. */
static const double ROUNDING = 1e-12;

static bool has_gain(const struct lane *lane)
{
    return lane->gap.mean < -log1p(LEAST_GAIN);
}

static bool beats_baseline(const struct race *race, const struct lane *lane)
{
    size_t looks = COUNT(LOOKS);
    double risk = RISK / (double)race->finalists / (double)looks;

    return has_gain(lane) && lane->gap.mean + stats_margin(lane->gap, risk) < 0;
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
        gaps[i] = field_gap_at(race, runner, runner->ratios[i]) -
                  field_gap_at(race, &leader->runner, leader->runner.ratios[i]);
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

/* Rather than end without a winner, the better half of those that look like one
 * go on. Few lanes are quick to time, and share more of the noise. */
static bool keep_promising(struct race *race)
{
    size_t running = 0, kept = 0;

    for (size_t i = 0; i < race->count; i++)
        running += !race->lanes[i]->left;
    for (size_t i = 0; i < race->count; i++) {
        struct lane *lane = race->lanes[i];

        lane->left |= 2 * kept >= running || !has_gain(lane);
        kept += !lane->left;
    }
    race->use = FOR_CLOSE_RACE;
    return kept > 0;
}

/* Drops the lanes that are behind for sure. True if the race is over. */
static bool look(struct race *race, double elapsed_ms)
{
    const struct lane *winner;
    bool open = false;

    field_rank(race);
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
        return elapsed_ms > MANY_HEATS_FOR_MS &&
               (winner || elapsed_ms > DECIDE_FOR_MS || !keep_promising(race));
    if (open)
        return elapsed_ms > DECIDE_FOR_MS && race->heats > LOOKS[0];

    double width =
        winner ? stats_margin(field_ratio(race, &winner->runner), RISK / 2) : 0;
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
            if (!field_run_heats(race, false, err))
                return false;
        if (look(race, clock_ms() - start_ms))
            break;
    }
    return true;
}

static double trimmed_ms(const struct race *race, const struct runner *runner)
{
    return stats_trimmed(
               field_copy_heats(race, runner->times_ms, runner->nheats),
               runner->nheats)
        .mean;
}

/* How far the lanes' ratios have moved since the screen, at the median. */
static double gap_to_screen(const struct race *race)
{
    double *gaps = NEW(race->job->arena, double, race->count);

    for (size_t i = 0; i < race->count; i++) {
        const struct runner *runner = &race->lanes[i]->runner;

        gaps[i] = fabs(field_ratio(race, runner).mean -
                       field_screened_ratio(race, runner));
    }
    return stats_median(gaps, race->count);
}

/* Heats that are close in time share the machine's state, and a speed-up
 * follows that state. More heats do not average it out, so it is added: as seen
 * in the race, and as the baseline showed it before. The more two kernels'
 * speeds differ, the less alike they take a change of state; unless the screen
 * found the same speed-ups at another time. */
static double interval_margin(const struct race *race,
                              const struct runner *runner,
                              struct estimate ratio)
{
    double *ratios = field_copy_heats(race, runner->ratios, runner->nheats);
    double unrest = fmin(race->unrest * fmin(fabs(ratio.mean), 1),
                         SCREEN_GAPS * race->moved);
    double state = hypot(stats_wander(ratios, runner->nheats), unrest);
    double margin = hypot(stats_margin(ratio, RISK / 2), state);

    return margin > 0 ? hypot(margin, UNSEEN) : 0;
}

static struct race_entry describe(const struct race *race,
                                  const struct lane *winner,
                                  const struct lane *lane, double baseline_ms)
{
    const struct runner *runner = &lane->runner;
    struct estimate ratio = field_ratio(race, runner);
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
        .use = FOR_RACE,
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
    race.moved = gap_to_screen(&race);
    write_record(&race, record);
    return true;
}
