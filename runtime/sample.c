#include "runtime/sample.h"

#include "core/stats.h"
#include "runtime/yardstick.h"

#include <math.h>

enum {
    MOST_HEATS = 5,
    ENOUGH_HEATS = 3
};

/* The gap to the leader that puts a candidate out after so many heats. The
 * check's times stand alone, unpaired, so theirs is the widest. */
static const double OUT_AFTER[MOST_HEATS] = {0.35, 0.22, 0.15, 0.10, 0.08};
/* Those gaps widen by so many standard errors, and a leader counts as slower by
 * so many, since the least of many times is too good. */
static const double ERRORS_TO_BE_OUT = 3, ERRORS_TO_LEAD = 2;
/* On a CPU a short kernel is easily disturbed and cheap to time, so it has two
 * heats unless it is hopeless. Cold caches alone can make its check ten times
 * too slow. */
static const struct {
    double short_ms, hopeless;
} SHORT_AFTER[] = {{4, 2.7}, {1, 1.5}};
/* Its own time after which a long kernel is left to the race. */
static const double LONG_MS = 30, VERY_LONG_MS = 200;
/* So are those left in a group, if the baseline beside them takes so long,
 * and longer than half of them together: the race's heats are full. */
static const double COSTLY_PACER_MS = 3;
static const double STEADY = 0.002;

struct sampling {
    struct bench *bench;
    struct job *job;
    const struct candidate *baseline;
    struct runner *pacer; /* the baseline, if it runs in each heat */
    double recent_ms;     /* the baseline's time on this device */
    double best;          /* the lowest cost so far */
    double noise;         /* how much one heat errs, as a logarithm */
};

static double own_ms(const struct sampling *s, const struct trial *trial)
{
    return trial->runner.nheats ? runner_ms(s->job, &trial->runner)
                                : trial->first_ms;
}

/* The baseline's time under the conditions that the trial met. */
static double yardstick_ms(const struct sampling *s, const struct trial *trial)
{
    if (!s->baseline)
        return own_ms(s, trial);
    if (s->pacer && trial->runner.nheats)
        return own_ms(s, trial) / exp(runner_ratio(s->job, &trial->runner));
    return s->recent_ms;
}

/* Its cost if its time were off by so many standard errors. */
static double cost_of(const struct sampling *s, const struct trial *trial,
                      double errors)
{
    double heats = fmax((double)trial->runner.nheats, 1);
    double ms = own_ms(s, trial) * exp(errors * s->noise / sqrt(heats));

    if (s->baseline)
        ms *= s->baseline->time_ms / yardstick_ms(s, trial);
    return job_cost(s->job, trial->runner.candidate->config, ms);
}

/* The standard error of a median, from the spread of its heats. */
static double noise_of(const struct sampling *s, const struct runner *runner)
{
    size_t count = runner->nheats;
    double *logs = NEW(s->job->arena, double, count);

    if (count < 2)
        return NAN;
    for (size_t i = 0; i < count; i++)
        logs[i] = s->pacer ? runner->ratios[i] : log(runner->times_ms[i]);
    return stats_trimmed(logs, count).error;
}

static bool is_out(const struct sampling *s, const struct trial *trial)
{
    size_t heats = trial->runner.nheats;
    /* A program's check is its first heat. */
    size_t paired = heats - (heats && s->job->kind->backend->driver->run);
    double gap = cost_gap(cost_of(s, trial, -ERRORS_TO_BE_OUT), s->best);

    if (s->pacer && heats < COUNT(SHORT_AFTER) &&
        own_ms(s, trial) < SHORT_AFTER[heats].short_ms)
        return gap > SHORT_AFTER[heats].hopeless;
    return gap > OUT_AFTER[paired];
}

static const char *why_stop(const struct sampling *s, const struct trial *trial)
{
    const struct runner *runner = &trial->runner;
    size_t heats = runner->nheats;

    if (heats >= MOST_HEATS)
        return "all heats";
    if (s->baseline && is_out(s, trial))
        return "out of the running";
    if (heats &&
        runner->spent_ms > (heats < ENOUGH_HEATS ? VERY_LONG_MS : LONG_MS) &&
        (!s->job->kind->backend->driver->run || heats >= ENOUGH_HEATS))
        return "long enough";
    if (!s->pacer && heats >= 2 && noise_of(s, runner) < STEADY)
        return "steady";
    return NULL;
}

static bool is_live(const struct trial *trial)
{
    return !trial->stopped && trial->runner.verdict.status == STATUS_OK;
}

static void stop_stragglers(const struct sampling *s, struct trial *trials,
                            size_t count)
{
    double pacer_ms = s->pacer ? s->pacer->entry.usual_ms : 0, live_ms = 0;

    for (size_t i = 0; i < count; i++)
        if (is_live(&trials[i]))
            live_ms +=
                trials[i].runner.nheats < 2 ? INFINITY : own_ms(s, &trials[i]);
    for (size_t i = 0; i < count; i++)
        if (is_live(&trials[i]) &&
            pacer_ms > fmax(COSTLY_PACER_MS, live_ms / 2))
            trials[i].stopped = "left to the race";
}

static bool check(struct sampling *s, struct trial *trial, struct error *err)
{
    struct job *job = s->job;
    struct runner *runner = &trial->runner;
    struct order order = order_for(job, OP_CHECK);
    struct answer answer;

    order.entries = &runner->entry;
    order.nentries = 1;
    if (s->baseline && !job->stage->objective &&
        job->stage->measure.samples < 0)
        order.cutoff_ms =
            s->best * exp(OUT_AFTER[0]) * s->recent_ms / s->baseline->time_ms;
    if (!order_reference(job, runner->candidate->config, &order, err) ||
        !bench_ask(s->bench, &order, &answer, err))
        return false;
    runner->verdict = answer.verdict;
    trial->first_ms = INFINITY;
    for (size_t i = 0; i < answer.ntimes; i++) {
        trial->first_ms = fmin(trial->first_ms, answer.times_ms[i]);
        runner_add_sample(runner, answer.times_ms[i]);
    }
    runner->entry.usual_ms = trial->first_ms;
    if (job->kind->backend->driver->run && job->stage->measure.warmup <= 0)
        runner_add_heat(job, runner, trial->first_ms, 0);
    return true;
}

static bool run_live(struct sampling *s, struct trial *trials, size_t count,
                     struct heat_plan plan, bool *ran, struct error *err)
{
    struct runner **runners = NEW(s->job->arena, struct runner *, count);
    size_t live = 0;

    for (size_t i = 0; i < count; i++)
        if (is_live(&trials[i]))
            runners[live++] = &trials[i].runner;
    *ran = live > 0;
    return !live || heat_run(s->bench, s->pacer, runners, live, plan, err);
}

/* The spec's own counts: a kernel's samples make one heat, a program's a heat
 * each. */
static bool sample_as_told(struct sampling *s, struct trial *trials,
                           size_t count, struct error *err)
{
    const struct measure_settings *measure = &s->job->stage->measure;
    struct heat_plan plan = {measure->warmup, measure->samples, FOR_SCREEN};
    int heats = 1;
    bool ran;

    if (s->job->kind->backend->driver->run) {
        heats = measure->samples - (measure->warmup <= 0);
        plan = (struct heat_plan){measure->warmup - 1, 1, FOR_SCREEN};
    }
    for (size_t i = 0; i < count; i++) {
        struct runner *runner = &trials[i].runner;

        if (!runner->nheats) {
            text_clear(&runner->samples);
            runner->nsamples = 0;
        }
    }
    for (int i = 0; i < heats; i++, plan.warmup = 0)
        if (!run_live(s, trials, count, plan, &ran, err))
            return false;
    return true;
}

static double noted_noise(const struct job *job)
{
    const struct note *notes;

    for (size_t i = notes_read(job, &notes); i-- > 0;)
        if (notes[i].kind == NOTE_NOISE)
            return notes[i].value;
    return 0;
}

/* Blends what these trials show with what earlier ones did. */
static double blend_noise(const struct sampling *s, const struct trial *trials,
                          size_t count, double earlier)
{
    static const double WORTH_IN_STEPS = 8;
    struct steps steps = {0};

    for (size_t i = 0; i < count; i++)
        steps_add(s->job, &steps, &trials[i].runner, 0, s->pacer != NULL);
    if (!steps.count)
        return earlier;

    double share = (double)steps.count / ((double)steps.count + WORTH_IN_STEPS);
    return earlier +
           share * (stats_scatter(steps.sizes, steps.count) - earlier);
}

static bool sample_as_needed(struct sampling *s, struct trial *trials,
                             size_t count, struct error *err)
{
    struct heat_plan plan = {s->job->stage->measure.warmup, -1, FOR_SCREEN};
    static const double WORTH_A_NOTE = 0.002;
    double noted = s->best, noise = noted_noise(s->job);

    for (bool ran = true; ran;) {
        s->noise = blend_noise(s, trials, count, noise);
        /* A leader of this heat counts once it has two heats to show. */
        s->best = noted;
        for (size_t i = 0; i < count; i++)
            if (trials[i].runner.verdict.status == STATUS_OK &&
                trials[i].runner.nheats >= 2)
                s->best = fmin(s->best, cost_of(s, &trials[i], ERRORS_TO_LEAD));
        for (size_t i = 0; i < count; i++)
            if (is_live(&trials[i]))
                trials[i].stopped = why_stop(s, &trials[i]);
        stop_stragglers(s, trials, count);
        if (!run_live(s, trials, count, plan, &ran, err))
            return false;
        if (s->job->kind->backend->driver->run)
            plan.warmup = 0;
    }
    if (fabs(s->noise - noise) > WORTH_A_NOTE)
        note_add(s->job, (struct note){.kind = NOTE_NOISE, .value = s->noise});
    return true;
}

static void write_record(struct sampling *s, struct trial *trial)
{
    const struct runner *runner = &trial->runner;

    trial->record = (struct timing_record){.verdict = runner->verdict};
    if (runner->verdict.status != STATUS_OK)
        return;
    trial->record.time_ms = own_ms(s, trial);
    trial->record.noise = noise_of(s, runner);
    trial->record.samples = text_string(&runner->samples);
    trial->record.stopped = trial->stopped ? trial->stopped : "as told";
    trial->record.yardstick =
        s->baseline ? s->baseline->key : runner->candidate->key;
    trial->record.yardstick_ms = yardstick_ms(s, trial);
    trial->leans_on_reading = s->baseline && !(s->pacer && runner->nheats);

    double cost = cost_of(s, trial, ERRORS_TO_LEAD);
    if (s->baseline && cost <= s->best)
        note_add(s->job, (struct note){.kind = NOTE_BEST, .value = cost});
}

/* A device that has died fails every candidate, and the baseline too. */
static bool clear_device(struct sampling *s, const struct trial *trials,
                         size_t count, struct error *err)
{
    const struct kind *kind = s->job->kind;
    struct runner baseline;
    bool failed = false;

    for (size_t i = 0; i < count; i++)
        failed |= trials[i].runner.verdict.status == STATUS_RUN_FAILED ||
                  trials[i].runner.verdict.status == STATUS_TIMEOUT;
    if (!failed || !s->baseline ||
        (kind->ndevices == 1 && kind->backend->driver->in_process))
        return true;
    return runner_start(s->job, s->baseline, &baseline, err) &&
           heat_run(s->bench, &baseline, NULL, 0,
                    (struct heat_plan){0, 1, FOR_SCREEN}, err);
}

bool sample_trials(struct bench *bench, const struct candidate *baseline,
                   struct trial *trials, size_t count, struct error *err)
{
    struct job *job = bench->job;
    struct sampling s = {.bench = bench, .job = job, .baseline = baseline};
    struct runner pacer;

    if (baseline) {
        s.best = fmin(notes_best(job), baseline->cost);
        if (!yardstick_recent(bench, baseline, &s.recent_ms, err))
            return false;
    }
    /* A CPU's speed changes from one moment and one fork to the next. */
    if (baseline && bench_device(bench)->is_cpu &&
        !job->kind->backend->driver->run) {
        if (!runner_start(job, baseline, &pacer, err))
            return false;
        s.pacer = &pacer;
    }
    for (size_t i = 0; i < count; i++)
        if (!check(&s, &trials[i], err))
            return false;
    if (!(job->stage->measure.samples >= 0 ? sample_as_told : sample_as_needed)(
            &s, trials, count, err) ||
        !clear_device(&s, trials, count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        write_record(&s, &trials[i]);
    return true;
}
