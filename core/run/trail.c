#include "core/run/trail.h"

#include "core/base/clock.h"
#include "core/run/gather.h"
#include "core/store/use.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define STARTED_FILE "started"

void trail_enter(struct run *run)
{
    struct key *logs = NULL;
    size_t count = 0;

    for (size_t i = 0; i < run->ntracks; i++) {
        PUSH(run->arena, logs, count) = run->tracks[i].candidates.key;
        PUSH(run->arena, logs, count) = run->tracks[i].reference.key;
    }
    for (size_t i = 0; i < run->njobs; i++) {
        struct arena arena = {0};
        struct job job;

        job_open(run, i, &arena, &job);
        PUSH(run->arena, logs, count) = job.key;
        arena_free(&arena);
    }
    store_enter(run->store, run_owner(run->folder), logs, count);
}

/* A link will do, since these files are replaced and never changed. */
static void keep_file(const struct run *run, const char *name)
{
    struct arena *arena = run->arena;
    const char *from =
        arena_printf(arena, "%s/" RUN_FOLDER "/%s", run->folder, name);
    const char *to =
        arena_printf(arena, "%s/" TRAIL_LAST "/%s", run->folder, name);
    struct error ignored;
    struct bytes content;

    if (folder_make(path_folder(arena, to), &ignored) && link(from, to) != 0 &&
        file_map(arena, from, &content))
        file_write(to, content, &ignored);
}

void trail_keep(const struct run *run)
{
    const char *last = path_join(run->arena, run->folder, TRAIL_LAST);
    const char *before = path_join(run->arena, run->folder, TRAIL_BEFORE);
    struct error ignored;

    tree_remove(before);
    rename(last, before);
    keep_file(run, RUN_PLAN_NAME);
    keep_file(run, RUN_INPUTS_NAME);
    file_write(run_path(run, STARTED_FILE), bytes_of(""), &ignored);
}

struct artifacts {
    struct key *keys;
    size_t count;
};

static void add_artifact(struct arena *arena, struct artifacts *list,
                         const struct binary *binary)
{
    if (!key_is_zero(binary->record.artifact))
        PUSH(arena, list->keys, list->count) = binary->record.artifact;
}

static void list_artifacts(void *list, struct job *job,
                           const struct course *course)
{
    add_artifact(job->arena, list, &course->baseline.candidate.binary);
    for (size_t i = 0; i < course->ncandidates; i++)
        add_artifact(job->arena, list, &course->candidates[i].binary);
    for (size_t i = 0; i < job->expectations.capacity; i++) {
        const struct expectation *it = job->expectations.entries[i].value;

        if (it)
            add_artifact(job->arena, list, &it->binary);
    }
}

bool trail_gather(struct run *run, struct results *results, struct error *err)
{
    struct gathering gathering = gathering_start(run, run->arena, results);
    struct artifacts artifacts = {0};

    gathering.visit = list_artifacts;
    gathering.context = &artifacts;

    bool ok = gather_rest(&gathering, err);
    store_note_artifacts(run->store, artifacts.keys, artifacts.count);
    return ok;
}

static const char *end_path(struct arena *arena, const char *folder,
                            const char *trail)
{
    return arena_printf(arena, "%s/%s/" FINISHED_FILE, folder, trail);
}

bool trail_end(const struct run *run, struct error *err)
{
    store_leave(run->store, run->owner);
    return file_write(end_path(run->arena, run->folder, TRAIL_LAST),
                      bytes_of(""), err);
}

bool trail_has_ended(struct arena *arena, const char *folder, const char *trail)
{
    return file_exists(end_path(arena, folder, trail));
}

static double date_of(const char *path)
{
    struct stat info;

    if (stat(path, &info) != 0)
        return NAN;
    return (double)info.st_mtime + 1e-9 * info.st_mtim.tv_nsec;
}

enum run_phase run_phase(const struct run *run, double *elapsed_s)
{
    /* In this order, a ninja that ends meanwhile is not taken for killed. */
    bool alive = process_alive(run->owner);
    double started_s = date_of(run_path(run, STARTED_FILE));
    double finished_s = date_of(run_path(run, FINISHED_FILE));

    *elapsed_s = finished_s - started_s;
    if (!isnan(finished_s))
        return RUN_FINISHED;
    /* Nor is one that has started since the run was opened. */
    if (!alive && run_owner(run->folder).pid == run->owner.pid)
        return isnan(started_s) ? RUN_PLANNED : RUN_INTERRUPTED;
    *elapsed_s = fmax(clock_date_s() - started_s, 0);
    return RUN_RUNNING;
}

bool run_open_settled(struct arena *arena, const char *folder,
                      const struct backend *const *backends, struct run *run,
                      struct error *err)
{
    const char *inputs =
        arena_printf(arena, "%s/" RUN_FOLDER "/" RUN_INPUTS_NAME, folder);

    for (int tries = 3;; tries--) {
        while (!file_exists(inputs) && process_alive(run_owner(folder)))
            sleep_ms(20);
        if (run_open(arena, folder, backends, run, err))
            return true;
        if (!tries)
            break;
    }
    if (err->status != EXIT_BAD_INPUT && !file_exists(inputs))
        return error_input(
            err, "the last plan in '%s' was not completed: run ninja there",
            folder);
    return false;
}
