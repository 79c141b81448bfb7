#include "runtime/edge.h"

#include "backends/backends.h"

#include <stdlib.h>

bool edge_numbers(const char *const *argv, size_t count, size_t *numbers,
                  struct error *err)
{
    process_follow_ninja();
    for (size_t i = 0; i < count; i++) {
        char *end = NULL;

        numbers[i] = argv[i] ? strtoull(argv[i], &end, 10) : 0;
        if (!end || *end)
            return error_input(err, "this command is for ninja to run");
    }
    return true;
}

struct job *edge_job(struct arena *arena, size_t index, bool listed,
                     struct error *err)
{
    struct run *run = NEW(arena, struct run, 1);
    struct job *job = NEW(arena, struct job, 1);

    if (!run_open(arena, ".", backends, run, err))
        return NULL;
    if (index >= run->njobs) {
        (void)error_job(err, "the plan has changed; run ninja again");
        return NULL;
    }
    if (listed)
        return job_load(run, index, arena, job, err) ? job : NULL;
    job_open(run, index, arena, job);
    return job;
}

struct pool edge_pool(const struct run *run, const struct kind *kind)
{
    return (struct pool){
        .arena = run->arena,
        .backend = kind->backend->name,
        .devices = kind->devices,
        .ndevices = kind->ndevices,
        .state_folder = path_join(run->arena, run->folder, RUN_STATE),
        .owner = run->owner,
        .inputs = run->inputs,
    };
}

void edge_halt(const struct job *job)
{
    struct error ignored;

    file_write(run_path(job->run, "halt%zu", job->index), bytes_of(""),
               &ignored);
}

bool edge_is_halted(struct arena *arena, size_t job)
{
    return file_exists(arena_printf(arena, RUN_STATE "/halt%zu", job));
}

void edge_trouble(const struct job *job, const struct value *config,
                  const struct error *err)
{
    event_add(job->run, EVENT_TROUBLE, trouble_key(job, config), err->text);
}
