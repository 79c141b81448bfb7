/* What may make a job's results less than they seem. */
#include "core/run/gather.h"

#include "core/run/limits.h"

#include <string.h>

static const double DRIFT_LIMIT = 0.03;

PRINTF_LIKE(3, 4)
static void warn(struct gathering *gathering, const struct job *job,
                 const char *format, ...)
{
    struct text text = {.arena = gathering->arena};
    const char *about = job_describe(job);
    va_list args;

    if (*about)
        text_printf(&text, "%s: ", about);
    va_start(args, format);
    text_vprintf(&text, format, args);
    va_end(args);
    if (!strings_contain(&gathering->results->warnings, text.data))
        strings_add(gathering->arena, &gathering->results->warnings, text.data);
}

/* Marks the parameters in which twins differ, and counts the twins. */
static size_t find_twins(struct job *job, const struct course *course,
                         bool *idle)
{
    struct map firsts = {.arena = &job->scratch};
    size_t count = 0;

    for (size_t i = 0; i < course->ncandidates; i++) {
        struct candidate *candidate = &course->candidates[i];
        if (key_is_zero(candidate->key))
            continue;

        const struct candidate *first = map_get(&firsts, candidate->key);
        if (!first) {
            map_put(&firsts, candidate->key, candidate);
            continue;
        }
        count++;
        for (size_t p = 0; p < job->def.nparameters; p++)
            idle[p] |=
                value_compare(first->config[p], candidate->config[p]) != 0;
    }
    arena_reset(&job->scratch);
    return count;
}

static void warn_of_twins(struct gathering *gathering, struct job *job,
                          const struct course *course)
{
    bool *idle = NEW(job->arena, bool, job->def.nparameters);
    size_t count = find_twins(job, course, idle);
    struct text names = {.arena = job->arena};

    if (!count)
        return;
    for (size_t p = 0; p < job->def.nparameters; p++)
        if (idle[p])
            text_printf(&names, "%s%s", names.size ? ", " : "",
                        job->stage->space.parameter_names[p]);
    warn(gathering, job,
         "%zu of %zu candidates are the same experiment as another (identical "
         "binary and launch): %s had no effect there",
         count, course->ncandidates, text_string(&names));
}

static void warn_of_references(struct gathering *gathering,
                               const struct job *job)
{
    for (size_t i = 0; i < job->expectations.capacity; i++) {
        const struct expectation *it = job->expectations.entries[i].value;

        for (size_t j = 0; it && j < it->record.warnings.count; j++)
            warn(gathering, job, "%s", it->record.warnings.items[j]);
    }
}

static void warn_of_gaps(struct gathering *gathering, const struct job *job,
                         const struct problem_result *result)
{
    const char *cause = NULL;
    size_t count = 0;

    for (size_t i = 0; i < result->ncandidates; i++) {
        const struct verdict *verdict = &result->candidates[i].verdict;

        if (verdict->status == STATUS_NOT_MEASURED && !count++)
            cause = verdict->detail;
    }
    if (cause && result->raced)
        warn(gathering, job,
             "%zu of the candidates could not be measured, and the next run "
             "tries again: %.*s",
             count, (int)strcspn(cause, "\n"), cause);
}

void add_job_warnings(struct gathering *gathering, struct job *job,
                      const struct course *course,
                      const struct problem_result *result)
{
    if (job->misfit)
        warn(gathering, job,
             "the baseline does not fit this problem (%s), so the first valid "
             "configuration that works stands in",
             job->misfit);
    if (result->drift > DRIFT_LIMIT)
        warn(gathering, job,
             "the baseline drifted by %.1f%% during the run; times are "
             "corrected for it, but the machine was not steady",
             100 * result->drift);
    if (search_has_default_budget(&job->stage->search) &&
        course->ncandidates == DEFAULT_BUDGET && result->valid > DEFAULT_BUDGET)
        warn(gathering, job,
             "the search ended at the default budget of %d candidates; a "
             "higher --budget goes on from there",
             DEFAULT_BUDGET);
    warn_of_twins(gathering, job, course);
    warn_of_references(gathering, job);
    warn_of_gaps(gathering, job, result);
}
