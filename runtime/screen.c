#include "runtime/screen.h"

#include "core/base/clock.h"
#include "runtime/compile.h"
#include "runtime/sample.h"
#include "runtime/yardstick.h"

#include <stdlib.h>

struct screening {
    const struct candidate *baseline;
    struct candidate *candidates;
    size_t count;
};

static bool run_reference(struct bench *bench, const struct value *config,
                          struct key key, struct error *err)
{
    struct job *job = bench->job;
    struct order order = order_for(job, OP_EXPECT);
    struct answer answer;

    if (!order_reference(job, config, &order, err) ||
        !bench_ask(bench, &order, &answer, err) ||
        !bench_confirm(bench, answer.verdict, err) ||
        !inputs_held_still(job, bench->since_s, err) ||
        !expected_add(job->log, key,
                      job->stage->run_timeout_s * REFERENCE_PATIENCE,
                      &(struct expected_record){answer.verdict, answer.outputs,
                                                answer.warnings},
                      err))
        return false;
    if (answer.verdict.status != STATUS_OK)
        event_add(job->run, EVENT_TIMED, failed_run_key(job, config), NULL);
    return true;
}

bool expectation_ensure(struct bench *bench, const struct value *config,
                        struct error *err)
{
    struct job *job = bench->job;
    const struct expectation *it;

    if (!expectation_look(job, config, &it, err))
        return false;
    if (!it || it->known || key_is_zero(it->key))
        return true;

    struct key key = it->key;
    if (!store_lock(job->run->store, key, err))
        return false;
    job_set_anchor(job, job->anchor);

    bool ok = expectation_look(job, config, &it, err) &&
              (it->known || run_reference(bench, config, key, err));
    store_unlock(job->run->store, key);
    job_set_anchor(job, job->anchor);
    return ok;
}

static int compare_keys(const void *a, const void *b)
{
    return key_compare(((const struct candidate *)a)->key,
                       ((const struct candidate *)b)->key);
}

/* Keeps those with work left, and one of each set of twins. */
static bool look_again(struct job *job, struct screening *it, struct error *err)
{
    size_t kept = 0;

    for (size_t i = 0; i < it->count; i++) {
        struct candidate *candidate = &it->candidates[kept];
        bool is_twin = false;

        if (!candidate_look(job, it->candidates[i].config, candidate, err))
            return false;
        for (size_t j = 0; j < kept && !key_is_zero(candidate->key); j++)
            is_twin |= key_equal(it->candidates[j].key, candidate->key);
        kept += candidate_is_pending(candidate) && !is_twin;
    }
    it->count = kept;
    return true;
}

static bool store_trial(struct bench *bench, struct trial *trial,
                        struct error *err)
{
    struct job *job = bench->job;
    struct key key = trial->runner.candidate->key;
    int64_t asked = job->run->request.epoch;
    int64_t replaced = trial->runner.candidate->timing.epoch;

    trial->record.epoch = asked > replaced ? asked : replaced;
    if (!timing_add(job->log, key,
                    (struct demand){.limit_s = job->stage->run_timeout_s},
                    &trial->record, err))
        return false;
    event_add(job->run, EVENT_TIMED, key, NULL);
    if (trial->leans_on_reading)
        leaner_add(job, bench->lease.device, shift_key(key, &trial->record));
    return true;
}

static bool measure(struct bench *bench, const struct screening *it,
                    struct error *err)
{
    struct job *job = bench->job;
    struct trial *trials = NEW(job->arena, struct trial, it->count);

    for (size_t i = 0; i < it->count; i++) {
        if (key_is_zero(it->candidates[i].key))
            return error_job(err, "a header changed during the run");
        if (!runner_start(job, &it->candidates[i], &trials[i].runner, err))
            return false;
    }
    if (!bench_link(bench, err))
        return false;

    double start_ms = clock_ms();
    if (!sample_trials(bench, it->baseline, trials, it->count, err) ||
        !inputs_held_still(job, bench->since_s, err))
        return false;
    if (!it->baseline && !bench_confirm(bench, trials->record.verdict, err))
        return false;
    if (!it->baseline && trials->record.verdict.status == STATUS_OK) {
        yardstick_note(bench, trials->record.time_ms, clock_ms() - start_ms);
        if (!yardstick_ask_health(bench, err))
            return false;
    }
    for (size_t i = 0; i < it->count; i++)
        if (!store_trial(bench, &trials[i], err))
            return false;
    return true;
}

/* Keys are locked after the device, and in order, so that no two edges can wait
 * for each other. */
static bool screen_on(struct bench *bench, void *context, struct error *err)
{
    struct screening *it = context;
    struct job *job = bench->job;
    struct store *store = job->run->store;

    for (size_t i = 0; i < it->count; i++)
        if (!expectation_ensure(bench, it->candidates[i].config, err))
            return false;
    if (!look_again(job, it, err))
        return false;
    qsort(it->candidates, it->count, sizeof *it->candidates, compare_keys);

    struct key *locked = NEW(job->arena, struct key, it->count);
    size_t nlocked = 0;
    bool ok = true;
    for (; ok && nlocked < it->count; nlocked++) {
        locked[nlocked] = it->candidates[nlocked].key;
        ok = store_lock(store, locked[nlocked], err);
    }
    ok = ok && look_again(job, it, err) &&
         (!it->count || measure(bench, it, err));
    while (nlocked > 0)
        store_unlock(store, locked[--nlocked]);
    return ok;
}

/* A stored timing needs no artifact, so one is rebuilt only if it must run. */
static bool prepare(struct job *job, const struct value *config,
                    struct candidate *candidate, struct error *err)
{
    if (!binary_ensure(job, &job->track->candidates, config, false,
                       &candidate->binary, err) ||
        !candidate_look(job, config, candidate, err))
        return false;
    return !candidate_is_pending(candidate) ||
           (binaries_ensure(job, config, err) &&
            candidate_look(job, config, candidate, err));
}

static bool screen_all(struct job *job, struct screening *it, struct error *err)
{
    struct candidate baseline;

    if (it->baseline) {
        if (!baseline_ensure(job, it->baseline->config, &baseline, err))
            return false;
        it->baseline = &baseline;
    }

    bool ok = with_bench(job, ANY_DEVICE, screen_on, it, err);
    it->baseline = NULL;
    return ok;
}

bool screen(struct job *job, const struct candidate *baseline,
            const struct value *const *configs, size_t count, struct error *err)
{
    struct screening it = {baseline, NEW(job->arena, struct candidate, count),
                           0};
    bool ok = true;

    for (size_t i = 0; i < count; i++) {
        if (prepare(job, configs[i], &it.candidates[it.count], err)) {
            it.count += candidate_is_pending(&it.candidates[it.count]);
        } else {
            edge_trouble(job, configs[i], err);
            ok = false;
        }
    }
    if (!it.count || screen_all(job, &it, err))
        return ok;
    /* One candidate that kills its worker must not cost the others. */
    for (size_t i = 0; i < it.count; i++) {
        const struct value *config = it.candidates[i].config;

        if (it.count > 1)
            screen(job, baseline, &config, 1, err);
        else
            edge_trouble(job, config, err);
    }
    return false;
}

bool baseline_ensure(struct job *job, const struct value *config,
                     struct candidate *baseline, struct error *err)
{
    job_set_anchor(job, config);
    if (!binaries_ensure(job, config, err) ||
        !candidate_look(job, config, baseline, err))
        return false;
    if (candidate_is_pending(baseline) &&
        (!screen(job, NULL, &config, 1, err) ||
         !candidate_look(job, config, baseline, err)))
        return false;
    return baseline->verdict.status == STATUS_OK ||
           error_job(err, "the baseline no longer works: %s",
                     baseline->verdict.detail ? baseline->verdict.detail
                                              : "its record is lost");
}

bool baseline_settle(struct job *job, struct baseline_search *search,
                     struct error *err)
{
    for (size_t tried = SIZE_MAX;;) {
        if (!baseline_look(job, search, err))
            return false;
        if (search->failure || !candidate_is_pending(&search->candidate))
            return true;
        if (search->next == tried)
            return error_job(err, "the store lost the baseline's record");
        tried = search->next;
        if (!screen(job, NULL, &search->candidate.config, 1, err))
            return false;
    }
}
