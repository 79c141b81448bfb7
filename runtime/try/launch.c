/* One launch in a process of its own, for a debugger, a profiler or printf. */
#include "backends/backends.h"
#include "runtime/try/try.h"
#include "runtime/worker/worker.h"

#include <stdlib.h>

enum {
    ORDER_LIMIT = 64 << 20
};

static bool save_order(struct job *job, const struct value *config,
                       struct error *err)
{
    struct order order = order_for(job, OP_LAUNCH);
    struct candidate candidate;
    struct entry entry;

    order.entries = &entry;
    order.nentries = 1;
    /* A program is stopped at its limit even here, and people take longer. */
    order.timeout_s = 1e6;
    return candidate_look(job, config, &candidate, err) &&
           entry_for(job, &candidate, &entry, err) &&
           file_write(run_path(job->run, "order"),
                      order_encode(job->arena, &order), err);
}

bool try_launch(struct job *job, const struct value *config,
                const struct strings *tool, struct process_result *end,
                struct error *err)
{
    struct arena *arena = job->arena;
    struct pool pool = edge_pool(job->run, job->kind);
    struct strings argv = {0};
    struct lease lease;

    strings_add_all(arena, &argv, tool);
    strings_add(arena, &argv, path_of_sibling(arena, "ctuner-run"));
    strings_add(arena, &argv, "launch");
    strings_add(arena, &argv, job->run->folder);
    strings_add(arena, &argv, arena_printf(arena, "%zu", job->index));
    if (!save_order(job, config, err) || !lease_take(&pool, 0, &lease, err))
        return false;

    bool ok = process_foreground(arena, argv.items, end, err);
    lease_end(&lease);
    return ok;
}

static bool fetch_here(struct worker *worker, struct key key,
                       struct bytes *content, struct error *err)
{
    (void)err;
    *content = job_file(worker->context, worker->arena, key);
    return true;
}

static bool serve_order(struct job *job, const struct order *order,
                        struct error *err)
{
    struct worker worker = {
        .arena = job->arena, .out = -1, .fetch = fetch_here, .context = job};
    struct answer answer;
    bool ok = worker_open(&worker, job->kind->backend, job->kind->devices->uri,
                          job->arena, err) &&
              worker_serve(&worker, order, &answer, err) &&
              (answer.verdict.status == STATUS_OK ||
               error_job(err, "%s", answer.verdict.detail));

    worker_close(&worker);
    return ok;
}

bool launch_main(struct arena *arena, const char *const *argv,
                 struct error *err)
{
    struct run *run = NEW(arena, struct run, 1);
    struct job *job = NEW(arena, struct job, 1);
    struct order order;
    struct bytes text;

    if (!argv[0] || !argv[1])
        return error_input(err, "this command is for ctuner try to run");
    if (!run_open(arena, argv[0], backends, run, err) ||
        !file_read(arena, run_path(run, "order"), ORDER_LIMIT, &text, err) ||
        !order_decode(arena, text, &order, err))
        return false;

    size_t index = strtoull(argv[1], NULL, 10);
    if (index >= run->njobs)
        return error_input(err, "the run has no job %zu", index);
    job_open(run, index, arena, job);
    return serve_order(job, &order, err);
}
