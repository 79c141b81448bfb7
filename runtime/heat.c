#include "runtime/heat.h"

#include "core/stats.h"

#include <math.h>

bool runner_start(struct job *job, const struct candidate *candidate,
                  struct runner *runner, struct error *err)
{
    *runner = (struct runner){.candidate = candidate,
                              .samples = {.arena = job->arena}};
    return entry_for(job, candidate, &runner->entry, err);
}

void runner_add_sample(struct runner *runner, double ms)
{
    text_printf(&runner->samples, "%s%.5g", runner->nsamples++ ? " " : "", ms);
    runner->spent_ms += ms;
}

void runner_add_heat(struct job *job, struct runner *runner, double ms,
                     double ratio)
{
    size_t count = runner->nheats;

    PUSH(job->arena, runner->times_ms, count) = ms;
    PUSH(job->arena, runner->ratios, runner->nheats) = ratio;
}

void runner_forget_heats(struct runner *runner)
{
    runner->nheats = 0;
}

static double median_of(struct job *job, const double *values, size_t count)
{
    return stats_median(arena_copy(job->arena, values, count * sizeof *values),
                        count);
}

double runner_ms(struct job *job, const struct runner *runner)
{
    return median_of(job, runner->times_ms, runner->nheats);
}

double runner_ratio(struct job *job, const struct runner *runner)
{
    return median_of(job, runner->ratios, runner->nheats);
}

void steps_add(struct job *job, struct steps *steps,
               const struct runner *runner, size_t first, bool paired)
{
    for (size_t i = first + 1; i < runner->nheats; i++)
        PUSH(job->arena, steps->sizes, steps->count) =
            fabs(paired ? runner->ratios[i] - runner->ratios[i - 1]
                        : log(runner->times_ms[i] / runner->times_ms[i - 1]));
}

/* By the mean time of a launch. Short kernels get many rounds, since those are
 * cheap and each is noisy. A new fork finds the CPU's caches cold, and one that
 * is bound by them needs many launches to settle: so a race spreads that cost
 * over more rounds. */
static const struct pace {
    double below_ms;
    size_t rounds[HEAT_USES]; /* without forks, always the first */
    size_t launches_to_warm_a_fork;
} PACES[] = {
    {0.5, {5, 11, 11}, 16}, {3, {3, 3, 9}, 4}, {INFINITY, {1, 1, 1}, 1}};

/* A program is a process of its own each time, so each run is a heat. */
static void plan_rounds(const struct job *job, struct heat_plan plan,
                        struct order *order)
{
    static const double TOO_LONG_TO_WARM_MS = 50;
    const struct driver *driver = job->kind->backend->driver;
    const struct pace *pace = PACES, *slowest = &PACES[COUNT(PACES) - 1];
    size_t count = order->nentries;
    double mean_ms = driver->run ? INFINITY : 0;

    for (size_t i = 0; i < count; i++)
        mean_ms += order->entries[i].usual_ms / (double)count;
    while (pace < slowest && !(mean_ms < pace->below_ms))
        pace++;

    double launches =
        driver->in_process ? (double)pace->launches_to_warm_a_fork : 1;
    bool warms = pace < slowest ||
                 (plan.use != FOR_SCREEN && mean_ms < TOO_LONG_TO_WARM_MS);

    order->warmup = plan.warmup >= 0 ? (size_t)plan.warmup
                    : warms          ? (size_t)ceil(launches / (double)count)
                                     : 0;
    order->warm_if_slow = plan.warmup < 0 && !warms;
    order->rounds =
        plan.rounds >= 0
            ? (size_t)plan.rounds
            : pace->rounds[driver->in_process ? plan.use : FOR_SCREEN];
}

/* `times` has a row of rounds for each runner; the first is the baseline's if
 * they are `paired`. */
static void record_heat(struct job *job, struct runner *const *lineup,
                        size_t count, const double *times, size_t rounds,
                        bool paired)
{
    double *logs = NEW(job->arena, double, count *rounds);
    double *levels = NEW(job->arena, double, count);

    for (size_t i = 0; i < count * rounds; i++) {
        runner_add_sample(lineup[i / rounds], times[i]);
        logs[i] = log(times[i]);
    }
    stats_polish(job->arena, logs, count, rounds, levels);
    for (size_t i = 0; i < count; i++)
        runner_add_heat(job, lineup[i],
                        median_of(job, times + i * rounds, rounds),
                        paired ? levels[i] - levels[0] : 0);
}

static bool ask(struct bench *bench, struct runner *const *lineup, size_t count,
                struct heat_plan plan, struct order *order,
                struct answer *answer, struct error *err)
{
    struct job *job = bench->job;

    *order = order_for(job, OP_HEAT);
    for (size_t i = 0; i < count; i++)
        PUSH(job->arena, order->entries, order->nentries) = lineup[i]->entry;
    plan_rounds(job, plan, order);
    return bench_ask(bench, order, answer, err);
}

/* Kernels in one process can damage each other, so the one that failed may be
 * the victim: then each runs alone, to find who fails by itself. */
static bool assign_blame(struct bench *bench, struct runner *const *lineup,
                         size_t count, struct heat_plan plan,
                         const struct answer *failure, struct error *err)
{
    bool found = false;

    if (count > 1 && failure->verdict.status != STATUS_TIMEOUT &&
        !bench->job->kind->backend->driver->run) {
        for (size_t i = 0; i < count && !found; i++) {
            struct runner *suspect = lineup[(failure->culprit + i) % count];
            struct order order;
            struct answer answer;

            if (!ask(bench, &suspect, 1, plan, &order, &answer, err))
                return false;
            suspect->verdict = answer.verdict;
            found = answer.verdict.status != STATUS_OK;
        }
    }
    if (!found)
        lineup[failure->culprit]->verdict = failure->verdict;
    return true;
}

bool heat_run(struct bench *bench, struct runner *baseline,
              struct runner *const *runners, size_t count,
              struct heat_plan plan, struct error *err)
{
    struct job *job = bench->job;
    struct runner **lineup = NEW(job->arena, struct runner *, count + 1);
    struct order order;
    struct answer answer;
    size_t size;

    for (;;) {
        size = 0;
        if (baseline)
            lineup[size++] = baseline;
        for (size_t i = 0; i < count; i++)
            if (runners[i]->verdict.status == STATUS_OK)
                lineup[size++] = runners[i];
        if (!size)
            return true;
        if (!ask(bench, lineup, size, plan, &order, &answer, err))
            return false;
        if (answer.verdict.status == STATUS_OK)
            break;
        if (!assign_blame(bench, lineup, size, plan, &answer, err))
            return false;
        if (baseline && baseline->verdict.status != STATUS_OK)
            return bench_fault(bench, err, "the baseline failed",
                               baseline->verdict.detail);
    }
    record_heat(job, lineup, size, answer.times_ms, order.rounds,
                baseline != NULL);
    return true;
}
