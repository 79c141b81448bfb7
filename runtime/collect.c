/* The last edge: ends the workers, writes results.json and the summary. */
#include "backends/backends.h"
#include "core/run/seal.h"
#include "core/run/trail.h"
#include "core/summary.h"
#include "runtime/compile.h"
#include "runtime/edge.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static void shut_down(struct run *run)
{
    compiles_clean_up(run);
    for (size_t k = 0; k < run->nkinds; k++) {
        struct pool pool = edge_pool(run, &run->kinds[k]);

        pool_shut_down(&pool);
        for (size_t i = 0; i < pool.ndevices; i++) {
            const char *why = pool_why_aside(&pool, i);

            if (why)
                event_add(run, EVENT_WARNING, (struct key){0},
                          arena_printf(run->arena, "%s was set aside: %s",
                                       pool.devices[i].uri, why));
        }
    }
}

/* Gives each problem without a winner an error, and counts them. */
static size_t mark_failures(const struct run *run, struct results *results)
{
    size_t count = 0;

    for (size_t s = 0; s < run->spec.nstages; s++) {
        for (size_t i = 0; i < results->stages[s].nproblems; i++) {
            struct problem_result *problem = &results->stages[s].problems[i];

            if (!problem->error && !problem->raced && !problem->skipped &&
                !run->spec.stages[s]->compile_only)
                problem->error =
                    "its work could not be finished: a file changed "
                    "during the run, another run on this store timed its "
                    "candidates anew, or the store or the build "
                    "folder cannot be written; run ninja again";
            problem->has_best &= !problem->error;
            count += problem->error != NULL;
        }
    }
    return count;
}

/* Replacing a file waits for the disk, so an equal one is only dated anew. */
static bool write_results(struct bytes content, struct error *err)
{
    static const char path[] = "results.json";

    return (file_holds(path, content) &&
            utimensat(AT_FDCWD, path, NULL, 0) == 0) ||
           file_write(path, content, err);
}

bool collect_main(struct arena *arena, const char *const *argv,
                  struct error *err)
{
    struct run *run = NEW(arena, struct run, 1);
    struct text file = {.arena = arena}, summary = {.arena = arena};
    struct results results;

    if (!edge_numbers(argv, 0, NULL, err) ||
        !run_open(arena, ".", backends, run, err))
        return false;
    shut_down(run);
    if (!trail_gather(run, &results, err))
        return false;
    if (results.complete)
        seal_write_done(run);

    size_t failures = mark_failures(run, &results);
    const struct backend *backend = run->spec.backend;
    results_print(&file, &results);
    summary_print(&summary, &results);

    bool ok = write_results(text_bytes(&file), err) &&
              file_write(run_path(run, FINISHED_FILE), bytes_of(""), err) &&
              trail_end(run, err) &&
              (!backend->finish || backend->finish(&run->spec, &results,
                                                   run->folder, &summary, err));
    fputs(text_string(&summary), stdout);
    return ok &&
           (!failures || error_job(err, "%zu problem%s no winner", failures,
                                   failures == 1 ? " has" : "s have"));
}
