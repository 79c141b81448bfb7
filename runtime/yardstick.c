#include "runtime/yardstick.h"

#include "core/base/clock.h"
#include "core/stats.h"

#include <math.h>

enum {
    MOST_HEATS = 5
};

static const double ENOUGH_MS = 30;
/* It is taken again after this long, and never costs over a twentieth. */
static const double FRESH_MS = 250, SHARE = 0.05;
/* A device that changes by so much while the others hold is set aside. */
static const double DRIFT_TO_SET_ASIDE = 0.25;
/* A smaller change between readings is left to the race's usual margins. */
static const double LEAST_SHIFT = 0.05;

struct readings {
    const struct note *first, *last, *before_last;
};

static struct readings readings_of(const struct job *job, size_t device)
{
    struct readings readings = {0};
    const struct note *notes;
    size_t count = notes_read(job, &notes);

    for (size_t i = 0; i < count; i++) {
        if (notes[i].kind != NOTE_BASELINE || notes[i].device != device)
            continue;
        readings.first = readings.first ? readings.first : &notes[i];
        readings.before_last = readings.last;
        readings.last = &notes[i];
    }
    return readings;
}

bool yardstick_was_taken(const struct job *job, size_t device)
{
    return readings_of(job, device).last != NULL;
}

double yardstick_unrest(const struct bench *bench, double ms)
{
    const struct note *notes;
    size_t nnotes = notes_read(bench->job, &notes), count = 0;
    double *gaps = NULL;

    for (size_t i = 0; i < nnotes; i++)
        if (notes[i].kind == NOTE_BASELINE &&
            notes[i].device == bench->lease.device)
            PUSH(bench->job->arena, gaps, count) =
                fabs(log(notes[i].value / ms));
    return count ? stats_median(gaps, count) : 0;
}

static double drift_to(const struct readings *readings, const struct note *note)
{
    return note ? fabs(note->value / readings->first->value - 1) : 0;
}

static bool another_holds(const struct job *job, double drift)
{
    for (size_t i = 0; i < job->kind->ndevices; i++) {
        struct readings other = readings_of(job, i);

        if (other.before_last && drift_to(&other, other.last) < drift / 4)
            return true;
    }
    return false;
}

/* Looks at them all, since any reading may be the one that shows a device to
 * be alone in its drift. */
static void watch_drift(struct bench *bench)
{
    const struct job *job = bench->job;

    for (size_t i = 0; i < job->kind->ndevices; i++) {
        struct readings its = readings_of(job, i);
        double drift =
            fmin(drift_to(&its, its.last), drift_to(&its, its.before_last));

        if (drift > DRIFT_TO_SET_ASIDE && another_holds(job, drift))
            pool_set_aside(bench->lease.pool, i,
                           arena_printf(job->arena,
                                        "its baseline drifted by %.0f%%",
                                        100 * drift));
    }
}

/* The timings since the last reading came before the change or after it, and
 * nobody knows which: the race will tell. */
static void mark_shift(struct bench *bench, double ms)
{
    const struct job *job = bench->job;
    const struct note *last = readings_of(job, bench->lease.device).last;
    const struct key *keys;
    size_t count = leaners_take(job, bench->lease.device, &keys);
    struct error ignored;

    if (last && fabs(log(ms / last->value)) > LEAST_SHIFT)
        for (size_t i = 0; i < count; i++)
            shift_add(job->log, keys[i], ms / last->value, &ignored);
}

void yardstick_note(struct bench *bench, double ms, double took_ms)
{
    mark_shift(bench, ms);
    note_add(bench->job, (struct note){.kind = NOTE_BASELINE,
                                       .device = (uint32_t)bench->lease.device,
                                       .value = ms,
                                       .took_ms = took_ms});
    if (bench->job->kind->ndevices > 1)
        watch_drift(bench);
}

static bool is_enough(const struct job *job, const struct runner *runner,
                      double took_ms)
{
    const double *times = runner->times_ms;

    if (job->stage->measure.samples >= 0)
        return runner->nsamples >= (size_t)job->stage->measure.samples ||
               runner->nheats >= MOST_HEATS;
    return runner->nheats >= MOST_HEATS || took_ms > 5 * ENOUGH_MS ||
           (runner->nheats >= 3 && took_ms > ENOUGH_MS) ||
           (runner->nheats == 2 && times[0] == times[1]);
}

static bool take_reading(struct bench *bench, const struct candidate *baseline,
                         double *ms, struct error *err)
{
    struct job *job = bench->job;
    struct runner runner;

    /* Starting a worker is no part of what a reading costs. */
    if (!runner_start(job, baseline, &runner, err) || !bench_link(bench, err))
        return false;

    double start_ms = clock_ms();
    do {
        if (!heat_run(bench, &runner, NULL, 0,
                      (struct heat_plan){-1, -1, FOR_SCREEN}, err)) {
            bench->is_to_blame = bench->device_failed;
            return false;
        }
    } while (!is_enough(job, &runner, clock_ms() - start_ms));
    *ms = runner_ms(job, &runner);
    yardstick_note(bench, *ms, clock_ms() - start_ms);
    return true;
}

bool yardstick_take(struct bench *bench, const struct candidate *baseline,
                    double *ms, struct error *err)
{
    if (!take_reading(bench, baseline, ms, err))
        return false;

    /* One reading is too little to set a device aside for. */
    struct readings own = readings_of(bench->job, bench->lease.device);
    return bench->job->kind->ndevices == 1 ||
           drift_to(&own, own.last) <= DRIFT_TO_SET_ASIDE ||
           drift_to(&own, own.before_last) > DRIFT_TO_SET_ASIDE ||
           take_reading(bench, baseline, ms, err);
}

bool yardstick_recent(struct bench *bench, const struct candidate *baseline,
                      double *ms, struct error *err)
{
    struct readings readings = readings_of(bench->job, bench->lease.device);
    const struct note *last = readings.last;

    if (!last)
        return yardstick_ask_health(bench, err) &&
               yardstick_take(bench, baseline, ms, err);

    /* Long runs space them out, to keep the notes short. */
    double fresh_ms = fmax(fmax(FRESH_MS, last->took_ms / SHARE),
                           (last->at_ms - readings.first->at_ms) / 200);
    *ms = last->value;
    /* After a failure, it tells a dead device from a deadly candidate. */
    return (clock_ms() - last->at_ms < fresh_ms && !bench->is_retry) ||
           yardstick_take(bench, baseline, ms, err);
}

bool yardstick_ask_health(struct bench *bench, struct error *err)
{
    const struct job *job = bench->job;
    struct order order = order_for(job, OP_HEALTH);
    struct answer answer;

    if (!job->kind->backend->driver->health)
        return true;
    if (!bench_ask(bench, &order, &answer, err))
        return false;
    for (size_t i = 0; i < answer.warnings.count; i++)
        event_add(job->run, EVENT_WARNING, (struct key){0},
                  arena_printf(job->arena, "%s: %s", bench_device(bench)->uri,
                               answer.warnings.items[i]));
    return true;
}
