/* The edges that measure: start, time and recheck. */
#include "runtime/screen.h"
#include "runtime/yardstick.h"

#include <math.h>
#include <stdio.h>

/* Marks a configuration that failed as the default baseline. It has its
 * verdict, though perhaps no measurement key, and must not run again. */
static const char *tried_path(const struct job *job, const struct value *config)
{
    struct bindings bindings = job_bindings(job, config);
    struct key_hex hex = key_hex(bindings_key(&bindings));

    return run_path(job->run, "tried%zu.%s", job->index, hex.text);
}

static bool mark_tried(struct job *job, const struct baseline_search *search,
                       struct error *err)
{
    for (size_t i = 0; i < search->next; i++) {
        const uint32_t *point = search->order.indices + i * job->space.naxes;

        if (!file_write(tried_path(job, job_config_at(job, point)),
                        bytes_of(""), err))
            return false;
    }
    return true;
}

/* A GPU's driver takes as long to start as the first baseline to compile. */
static void warm_up(struct job *job)
{
    struct pool pool = edge_pool(job->run, job->kind);
    struct baseline_search search = {0};
    struct error later;

    if (job->index == 0 && !job->kind->backend->driver->run &&
        baseline_look(job, &search, &later) && !search.failure &&
        !search.candidate.binary.known)
        pool_warm_up(&pool);
}

static bool settle_baseline(struct job *job, struct baseline_search *search,
                            struct error *err)
{
    warm_up(job);
    if (!baseline_settle(job, search, err))
        return false;
    if (search->failure)
        return true;
    return mark_tried(job, search, err) &&
           batch_write(job, BASELINE_ROUND, &search->candidate.config, 1, err);
}

/* ninja shows what an edge prints, so this is the run's progress. */
static void announce(struct job *job, const struct value *const *configs,
                     size_t count, double best_before)
{
    static const double WORTH_A_LINE = 0.02;
    struct candidate candidate, best = {.cost = INFINITY};
    struct text line = {.arena = job->arena};
    struct error ignored;

    for (size_t i = 0; i < count; i++)
        if (candidate_look(job, configs[i], &candidate, &ignored) &&
            candidate.cost < best.cost)
            best = candidate;
    if (!best.config || (isfinite(best_before) &&
                         cost_gap(best_before, best.cost) < WORTH_A_LINE))
        return;

    struct bindings config = job_bindings(job, best.config);
    text_time_or_rate(&line, best.time_ms, job->stage->is_rate);
    printf("best so far: %s, %s%s%s\n", line.data,
           bindings_describe(job->arena, &config),
           *job_describe(job) ? " for " : "", job_describe(job));
}

bool start_main(struct arena *arena, const char *const *argv, struct error *err)
{
    struct baseline_search search = {0};
    struct job *job;
    size_t index;

    if (!edge_numbers(argv, 1, &index, err) ||
        !(job = edge_job(arena, index, true, err)))
        return false;
    if (job->skipped || (!job->budget && !job->named_baseline)) {
        edge_halt(job);
        return true;
    }
    if (!settle_baseline(job, &search, err)) {
        edge_trouble(job, NULL, err);
        edge_halt(job);
    } else if (search.failure) {
        edge_halt(job);
    } else if (search.candidate.cost <= notes_best(job)) {
        announce(job, &search.candidate.config, 1, INFINITY);
    }
    return true;
}

/* Opens the job with the baseline that its start edge settled on. `*job` stays
 * NULL if there is nothing to do. */
static bool open_started(struct arena *arena, size_t index, struct job **job,
                         struct candidate *baseline, struct error *err)
{
    const cJSON *values;

    *job = NULL;
    if (!batch_read(arena, ".", index, BASELINE_ROUND, 0, &values))
        return true;
    if (!(*job = edge_job(arena, index, false, err)))
        return false;
    *baseline = (struct candidate){.config = batch_config(*job, values)};
    job_set_anchor(*job, baseline->config);
    return baseline->config || error_job(err, "the plan is damaged");
}

bool time_main(struct arena *arena, const char *const *argv, struct error *err)
{
    enum {
        JOB,
        ROUND,
        FIRST,
        SLOTS,
        NUMBERS
    };
    size_t at[NUMBERS], count = 0;
    const struct value **configs = NULL;
    const cJSON *values;
    struct candidate baseline;
    struct job *job;

    if (!edge_numbers(argv, NUMBERS, at, err))
        return false;
    if (!batch_read(arena, ".", at[JOB], (int)at[ROUND], at[FIRST], &values))
        return true;
    if (!open_started(arena, at[JOB], &job, &baseline, err))
        return false;
    for (size_t i = at[FIRST]; job && i < at[FIRST] + at[SLOTS]; i++) {
        const struct value *config =
            batch_read(arena, ".", at[JOB], (int)at[ROUND], i, &values)
                ? batch_config(job, values)
                : NULL;

        if (config && !file_exists(tried_path(job, config)))
            PUSH(arena, configs, count) = config;
    }
    if (!count)
        return true;

    double best_before = notes_best(job);
    /* Programs gain nothing from a shared heat: each takes a lease of its own,
     * and is stored as soon as it is timed. */
    size_t heat = job->kind->backend->driver->run ? 1 : count;
    for (size_t i = 0; i < count; i += heat)
        screen(job, &baseline, configs + i, heat, err);
    if (notes_best(job) < best_before)
        announce(job, configs, count, best_before);
    return true;
}

static bool recheck(struct bench *bench, void *baseline, struct error *err)
{
    double ms;

    return yardstick_take(bench, baseline, &ms, err) &&
           yardstick_ask_health(bench, err);
}

bool recheck_main(struct arena *arena, const char *const *argv,
                  struct error *err)
{
    enum {
        JOB,
        DEVICE,
        NUMBERS
    };
    size_t at[NUMBERS];
    struct candidate baseline;
    struct job *job;

    if (!edge_numbers(argv, NUMBERS, at, err) ||
        !open_started(arena, at[JOB], &job, &baseline, err))
        return false;
    if (!job || !yardstick_was_taken(job, at[DEVICE]))
        return true;

    /* A reading is not worth a wait in a queue, and its loss is no failure. */
    struct pool pool = edge_pool(job->run, job->kind);
    if (!pool_is_out_of_reach(&pool, at[DEVICE]) &&
        baseline_ensure(job, baseline.config, &baseline, err))
        with_bench(job, (int)at[DEVICE], recheck, &baseline, err);
    return true;
}
