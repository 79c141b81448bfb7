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

/* Short kernels get many rounds, since those are cheap and each is noisy. A
 * program is a process of its own each time, so each run is a heat. */
static void plan_rounds(const struct job *job, struct heat_plan plan,
                        struct order *order)
{
    static const double SHORT_MS = 0.5, MIDDLING_MS = 3, LONG_MS = 50;
    double mean_ms = 0;

    for (size_t i = 0; i < order->nentries; i++)
        mean_ms += order->entries[i].usual_ms / (double)order->nentries;
    if (job->kind->backend->driver->run)
        mean_ms = INFINITY;
    order->warmup = plan.warmup >= 0
                        ? plan.warmup
                        : mean_ms < (plan.is_race ? LONG_MS : MIDDLING_MS);
    order->warm_if_slow = plan.warmup < 0 && !order->warmup;
    order->rounds = plan.rounds >= 0        ? plan.rounds
                    : mean_ms < SHORT_MS    ? 5
                    : mean_ms < MIDDLING_MS ? 3
                                            : 1;
}

/* `against` holds the baseline's rounds, or is NULL. */
static void record_heat(struct job *job, struct runner *runner,
                        const double *times, const double *against,
                        size_t rounds)
{
    double *ratios = NEW(job->arena, double, rounds);

    for (size_t i = 0; i < rounds; i++) {
        runner_add_sample(runner, times[i]);
        ratios[i] = against ? log(times[i] / against[i]) : 0;
    }
    runner_add_heat(job, runner, median_of(job, times, rounds),
                    stats_median(ratios, rounds));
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
    for (size_t i = 0; i < size; i++)
        record_heat(job, lineup[i], answer.times_ms + i * order.rounds,
                    baseline ? answer.times_ms : NULL, order.rounds);
    return true;
}
