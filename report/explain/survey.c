#include "report/explain/survey.h"

#include "backends/backends.h"
#include "core/run/trail.h"

#include <string.h>

static void index_candidate(struct surveyed *surveyed,
                            const struct candidate *candidate)
{
    struct bindings config = job_bindings(surveyed->job, candidate->config);

    if (candidate->config)
        map_put(&surveyed->candidates, bindings_key(&config),
                (void *)candidate);
}

static void keep_job(void *context, struct job *job,
                     const struct course *course)
{
    struct survey *survey = context;

    PUSH(job->arena, survey->jobs, survey->njobs) =
        (struct surveyed){job, *course, {.arena = job->arena}};
}

static struct key problem_key(const struct job *job)
{
    struct key key = bindings_key(job->problem);

    return (struct key){key.high, key.low + job->track->stage};
}

static struct survey *complete(struct survey *survey, struct error *err)
{
    struct arena *arena = survey->run.arena;
    struct gathering gathering =
        gathering_start(&survey->run, arena, &survey->results);

    gathering.visit = keep_job;
    gathering.context = survey;
    if (!gather_rest(&gathering, err))
        return NULL;
    survey->events = gathering.events;
    survey->by_problem.arena = arena;
    for (size_t j = survey->njobs; j-- > 0;) {
        struct surveyed *it = &survey->jobs[j];

        map_put(&survey->by_problem, problem_key(it->job), it);
        index_candidate(it, &it->course.baseline.candidate);
        for (size_t i = 0; i < it->course.ncandidates; i++)
            index_candidate(it, &it->course.candidates[i]);
    }
    return survey;
}

struct survey *survey_saved(struct arena *arena, const char *folder,
                            const char *copy, struct error *err)
{
    struct survey *survey = NEW(arena, struct survey, 1);
    struct run *run = &survey->run;
    bool ok = strcmp(copy, RUN_FOLDER) == 0
                  ? run_open_settled(arena, folder, backends, run, err)
                  : run_open_copy(arena, folder, copy, backends, run, err);

    return ok ? complete(survey, err) : NULL;
}

struct survey *survey_live(struct arena *arena, const char *folder,
                           struct error *err)
{
    struct survey *survey = NEW(arena, struct survey, 1);
    const char *real = path_real(arena, folder);
    struct request request;
    bool ok = request_load(arena, real ? real : folder, &request, err) &&
              run_read(arena, real, &request, backends, &survey->run, err) &&
              run_find_devices(&survey->run, err) &&
              run_identify(&survey->run, err);

    return ok ? complete(survey, err) : NULL;
}

const struct surveyed *survey_find(const struct survey *survey,
                                   const struct job *like)
{
    struct key key = problem_key(like);
    const struct surveyed *first = map_get(&survey->by_problem, key);
    const struct surveyed *end = survey->jobs + survey->njobs;

    for (const struct surveyed *it = first;
         it && it < end && key_equal(problem_key(it->job), key); it++)
        if (key_equal(device_kind_key(it->job->kind->devices),
                      device_kind_key(like->kind->devices)))
            return it;
    return first;
}

const struct candidate *surveyed_candidate(const struct surveyed *surveyed,
                                           const struct bindings *config)
{
    return map_get(&surveyed->candidates, bindings_key(config));
}

const char *trace_shared(const struct job *job, struct arena *arena,
                         const char *what)
{
    size_t track = job->track - job->run->tracks;
    struct bytes trace;

    if (!inputs_recall(job->run->inputs, run_trace_name(arena, track, what),
                       &trace))
        return "";
    return arena_copy(arena, trace.data, trace.size);
}

const char *trace_recipe(struct job *job, struct arena *arena,
                         const struct toolchain *tools,
                         const struct value *config)
{
    struct text trace = {.arena = arena};
    struct binary binary;
    struct error ignored;

    text_add(&trace,
             trace_shared(job, arena,
                          tools == &job->track->reference ? "reference"
                                                          : "candidates"));
    binary_look(job, tools, config, &trace, &binary, &ignored);
    return text_string(&trace);
}

const char *trace_task(const struct job *job, struct arena *arena,
                       const struct toolchain *tools,
                       const struct value *config)
{
    struct subject subject = job_subject(job, tools, config, arena);
    struct text trace = {.arena = arena};
    struct error ignored;

    task_trace(&subject, &trace, &ignored);
    return text_string(&trace);
}
