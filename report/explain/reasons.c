#include "report/explain/reasons.h"

#include "core/store/misses.h"
#include "report/explain/changes.h"

#include <string.h>

static const char first_run[] = "new to the store, in this folder's first run";

/* A candidate, and what stood in its place in the run before. */
struct pair {
    const struct inquiry *inquiry;
    struct arena *arena;
    struct job *job;
    const struct candidate *candidate;
    const struct surveyed *earlier;
    const struct value *earlier_config;
    bool was_tried;
};

static const char *why_outside(const struct pair *pair)
{
    const struct space *space = &pair->earlier->job->space;
    uint32_t *point = NEW(pair->arena, uint32_t, space->naxes + 1);

    if (space_point(space, pair->earlier_config, point))
        return space_contains(space, point) ? NULL : "the space now allows it";
    for (size_t p = 0; p < space->naxes; p++) {
        const struct axis *axis = &space->axes[p];
        size_t i = 0;

        while (i < axis->count &&
               value_compare(axis->values[i], pair->earlier_config[p]) != 0)
            i++;
        if (i == axis->count)
            return arena_printf(pair->arena, "%s has a new value", axis->name);
    }
    return NULL;
}

/* Fills `pair`, or says why nothing stood there. */
static const char *why_new(const struct inquiry *inquiry,
                           const struct candidate *candidate, struct pair *pair)
{
    struct job *job = inquiry->subject->job;
    struct bindings config = job_bindings(job, candidate->config);

    *pair = (struct pair){inquiry, inquiry->arena, job, .candidate = candidate};
    if (!inquiry->earlier)
        return first_run;
    if (!(pair->earlier = survey_find(inquiry->earlier, job)))
        return job->track->stage > 0 ? "the stage before has new results"
                                     : "the problem is new";
    pair->earlier_config = job_config(pair->earlier->job, &config);
    if (!pair->earlier_config ||
        pair->earlier->job->stage->space.nparameters != config.count)
        return "a parameter was added or removed";
    pair->was_tried = surveyed_candidate(pair->earlier, &config) != NULL;
    return pair->was_tried ? NULL : why_outside(pair);
}

static const char *near_miss(struct job *job, struct arena *arena,
                             const struct toolchain *tools,
                             const struct binary *binary)
{
    if (!tools->compiles)
        return NULL;
    return compile_why_missed(store_log(job->run->store, tools->key),
                              &job->run->headers, arena, binary->recipe,
                              job->stage->compile_timeout_s);
}

/* Else its near misses are from some older run. */
static bool is_fresh(const struct pair *pair, const struct binary *binary)
{
    const struct events *done = pair->inquiry->done;

    return done ? map_get(&done->by_key, binary->recipe) != NULL
                : !binary->known;
}

static const char *recipe_changes(const struct pair *pair)
{
    struct job *old = pair->earlier->job, *new = pair->job;

    return describe_changes(
        pair->arena,
        trace_recipe(old, pair->arena, &old->track->candidates,
                     pair->earlier_config),
        trace_recipe(new, pair->arena, &new->track->candidates,
                     pair->candidate->config));
}

static const char *task_changes(const struct pair *pair)
{
    const struct job *old = pair->earlier->job, *new = pair->job;
    struct arena *arena = pair->arena;
    const char *method =
        describe_changes(arena, trace_shared(old, arena, "method"),
                         trace_shared(new, arena, "method"));

    if (method)
        return method;
    return describe_changes(
        arena,
        trace_task(old, arena, &old->track->candidates, pair->earlier_config),
        trace_task(new, arena, &new->track->candidates,
                   pair->candidate->config));
}

static const char *reference_changes(const struct pair *pair)
{
    struct job *old = pair->earlier->job, *new = pair->job;
    const struct expectation *was, *is;
    struct arena *arena = pair->arena;
    struct error ignored;

    if (old->stage->reference.kind != new->stage->reference.kind)
        return "the reference was replaced";
    if (!expectation_look(old, pair->earlier_config, &was, &ignored) ||
        !expectation_look(new, pair->candidate->config, &is, &ignored) ||
        !was || !is || !is->tools)
        return NULL;

    const char *why = describe_changes(
        arena, trace_recipe(old, arena, was->tools, was->config),
        trace_recipe(new, arena, is->tools, is->config));
    if (!why)
        why = describe_changes(arena,
                               trace_task(old, arena, was->tools, was->config),
                               trace_task(new, arena, is->tools, is->config));
    if (!why && is_fresh(pair, &is->binary))
        why = near_miss(new, arena, is->tools, &is->binary);
    if (!why)
        return NULL;
    if (new->stage->reference.kind != REFERENCE_BASELINE)
        return arena_printf(arena, "for the reference, %s", why);
    return "the baseline changed, and its outputs are the reference";
}

static const char *search_changes(struct arena *arena, const struct job *old,
                                  const struct job *new)
{
    const struct search_settings *was = &old->stage->search;
    const struct search_settings *is = &new->stage->search;

    if (was->strategy != is->strategy)
        return arena_printf(arena, "the strategy changed from %s to %s",
                            strategy_name(was->strategy),
                            strategy_name(is->strategy));
    if (was->seed != is->seed)
        return "the seed changed";
    if (!key_equal(space_key(&old->space), space_key(&new->space)))
        return "the space changed, and so did the search's picks";
    if (old->budget < new->budget)
        return arena_printf(arena, "the budget rose from %zu to %zu",
                            old->budget, new->budget);
    if (was->patience != is->patience || was->time_limit_s != is->time_limit_s)
        return "a limit of the search changed";
    return NULL;
}

/* For a step whose key is as it was. */
static const char *why_absent(const struct pair *pair)
{
    const struct job *old = pair->earlier->job;
    const char *store = old->run->store->roots.items[0];
    const char *why =
        pair->was_tried ? NULL : search_changes(pair->arena, old, pair->job);

    if (why)
        return why;
    if (strcmp(store, pair->job->run->store->roots.items[0]) != 0)
        return arena_printf(pair->arena, "the run before used the store %s",
                            path_folder(pair->arena, store));
    if (!pair->inquiry->earlier_has_ended)
        return "the run before had not got to it";
    if (!pair->was_tried)
        return "the search had not picked it before";
    return "its record was removed or damaged, or could not be made";
}

const char *why_compiled(const struct inquiry *inquiry,
                         const struct candidate *candidate)
{
    struct job *job = inquiry->subject->job;
    struct pair pair;
    const char *why = near_miss(job, inquiry->arena, &job->track->candidates,
                                &candidate->binary);

    if (why || (why = why_new(inquiry, candidate, &pair)) ||
        (why = recipe_changes(&pair)))
        return why;
    return why_absent(&pair);
}

static const char *binary_changes(const struct pair *pair)
{
    const struct binary *binary = &pair->candidate->binary;
    const char *why = NULL;

    if (is_fresh(pair, binary))
        why = near_miss(pair->job, pair->arena, &pair->job->track->candidates,
                        binary);
    return why || !pair->earlier_config ? why : recipe_changes(pair);
}

const char *why_timed(const struct inquiry *inquiry,
                      const struct candidate *candidate)
{
    struct job *job = inquiry->subject->job;
    struct demand demand = {job->stage->run_timeout_s, job->run->request.epoch};
    const char *why =
        timing_why_missed(job->log, inquiry->arena, candidate->key, demand);
    struct pair pair;

    if (why)
        return why;
    if ((why = why_new(inquiry, candidate, &pair))) {
        const char *header = why == first_run ? binary_changes(&pair) : NULL;

        return header ? header : why;
    }
    if ((why = task_changes(&pair)) || (why = binary_changes(&pair)) ||
        (why = reference_changes(&pair)))
        return why;
    return why_absent(&pair);
}

const char *why_searched(const struct inquiry *inquiry)
{
    const struct candidate *baseline =
        &inquiry->subject->course.baseline.candidate;
    struct pair pair;
    const char *why;

    if (candidate_is_pending(baseline))
        return why_timed(inquiry, baseline);
    if ((why = why_new(inquiry, baseline, &pair)))
        return why;
    pair.was_tried = false;
    return why_absent(&pair);
}
