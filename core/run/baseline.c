/* Which configuration a job must beat. */
#include "core/run/job.h"

/* Under a small budget, a few failures at the start must not end the job. */
enum {
    LEAST_TRIES = 64
};

static const char *explain(struct job *job, const char *what,
                           const struct value *config, struct verdict verdict)
{
    struct bindings bindings = job_bindings(job, config);

    return arena_printf(
        job->arena, "%s%s%s%s failed (%s): %s", what, config ? " (" : "",
        config ? bindings_describe(job->arena, &bindings) : "",
        config ? ")" : "", status_name(verdict.status), verdict.detail);
}

/* Sets `failure` if a reference of its own has failed: no candidate can pass.
 */
static bool look_at(struct job *job, const struct value *config,
                    struct baseline_search *search, struct error *err)
{
    const struct expectation *expectation;

    job_set_anchor(job, config);
    if (!candidate_look(job, config, &search->candidate, err) ||
        !expectation_look(job, config, &expectation, err))
        return false;
    if (expectation && job->stage->reference.kind != REFERENCE_BASELINE &&
        expectation->known && expectation->record.verdict.status != STATUS_OK)
        search->failure =
            explain(job, "the reference", NULL, expectation->record.verdict);
    return true;
}

static bool has_failed(const struct candidate *candidate)
{
    return candidate->verdict.status != STATUS_OK &&
           candidate->verdict.status != STATUS_NOT_MEASURED;
}

static bool look_at_named(struct job *job, struct baseline_search *search,
                          struct error *err)
{
    if (!look_at(job, job->named_baseline, search, err))
        return false;
    if (!search->failure && has_failed(&search->candidate))
        search->failure = explain(job, "the baseline", job->named_baseline,
                                  search->candidate.verdict);
    return true;
}

/* Takes more of the space only when the first ones have failed. */
static bool extend_order(struct job *job, struct baseline_search *search,
                         struct error *err)
{
    size_t limit = job->budget > LEAST_TRIES ? job->budget : LEAST_TRIES;
    size_t wanted = search->next ? 8 * search->next : 1;

    return search->next < search->order.count || search->next >= limit ||
           space_first(job->arena, &job->space, wanted < limit ? wanted : limit,
                       &search->order, err);
}

bool baseline_look(struct job *job, struct baseline_search *search,
                   struct error *err)
{
    search->failure = NULL;
    if (job->named_baseline)
        return look_at_named(job, search, err);
    for (;; search->next++) {
        if (!extend_order(job, search, err))
            return false;
        if (search->next >= search->order.count)
            break;

        const uint32_t *point =
            search->order.indices + search->next * job->space.naxes;
        if (!look_at(job, job_config_at(job, point), search, err))
            return false;
        if (search->failure || !has_failed(&search->candidate))
            return true;
    }
    search->exhausted = true;
    search->failure = "no candidate works";
    return true;
}
