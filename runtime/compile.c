#include "runtime/compile.h"

#include "core/base/clock.h"
#include "runtime/server.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#define SHARED_FOLDER "shared"

enum {
    LOG_KEPT = 8 << 10,
    PAST_A_TICK_MS = 15, /* so that an edit spoils one try, not two */
    TRIES = 3,           /* while files keep changing under the compiler */
};

static const char *clip(struct arena *arena, const char *log)
{
    if (!log || strnlen(log, LOG_KEPT) < LOG_KEPT)
        return log;
    return arena_printf(arena, "%.*s\n[...]", LOG_KEPT, log);
}

/* Until the file's last change is in the past, by the file system's clock. */
static void await_tick(const char *path)
{
    for (int i = 0; i < 1000 && file_exists(path) &&
                    file_changed_since(path, clock_date_s());
         i++)
        sleep_ms(2);
}

bool inputs_held_still(const struct job *job, double since_s, struct error *err)
{
    const char *name = inputs_changed(job->run->inputs, since_s);

    return !name || error_job(err, "'%s' changed during the run", name);
}

bool inputs_were_only_touched(const struct job *job, double since_s)
{
    const struct inputs *inputs = job->run->inputs;
    const char *name = inputs_changed(inputs, since_s);

    if (!name || inputs_changed(inputs, INFINITY))
        return false;
    await_tick(path_join(job->arena, inputs_folder(inputs), name));
    return true;
}

/* A header saved just before ninja began would look as if it had been edited
 * during the first compiles, until the file system's clock has ticked. */
static double settled_date_s(const struct run *run)
{
    await_tick(path_join(run->arena, run->folder, RUN_OWNER));
    return clock_date_s();
}

static bool run_compiler(const struct subject *subject, struct build *build,
                         struct error *err)
{
    if (!folder_make(build->folder, err) || !cores_enter(err))
        return false;

    bool ok = subject->code->backend->compile(subject, build, err);
    cores_leave();
    if (ok && build->verdict.status == STATUS_OK && !file_exists(build->output))
        build->verdict = (struct verdict){STATUS_COMPILE_FAILED,
                                          "the compiler wrote no artifact"};
    return ok;
}

static bool store_build(struct job *job, const struct toolchain *tools,
                        struct key recipe, const struct build *build,
                        double since_s, bool *unsettled, struct error *err)
{
    struct run *run = job->run;
    struct log *log = store_log(run->store, tools->key);
    struct compile_record record = {.verdict = build->verdict,
                                    .resources = build->resources};
    bool built = build->verdict.status == STATUS_OK;

    if (built)
        record.log = clip(job->arena, build->log);
    else if (build->log && *build->log &&
             !strstr(build->verdict.detail, build->log))
        record.verdict.detail = arena_printf(job->arena, "%s\n%s",
                                             build->verdict.detail, build->log);
    record.verdict.detail = clip(job->arena, record.verdict.detail);
    return inputs_held_still(job, since_s, err) &&
           headers_add(log, &run->headers, &build->headers, &build->absent,
                       since_s, &record.headers, unsettled, err) &&
           (!built || store_put_artifact(run->store, build->output,
                                         &record.artifact, err)) &&
           compile_add(log, recipe, build->timeout_s, &record, err);
}

/* Only ninja's edges get one, since its last edge removes them. */
static const char *shared_folder(const struct run *run,
                                 const struct toolchain *tools)
{
    struct key_hex hex = key_hex(tools->key);

    return run->owner.pid == getppid()
               ? run_path(run, SHARED_FOLDER "/%s", hex.text)
               : NULL;
}

void compiles_clean_up(const struct run *run)
{
    servers_shut_down(run);
    tree_remove(run_path(run, SHARED_FOLDER));
}

static bool compile(struct job *job, const struct toolchain *tools,
                    const struct value *config, struct key recipe,
                    struct error *err)
{
    struct subject subject = job_subject(job, tools, config, job->arena);
    const char *folder = run_path(job->run, "tmp%d", (int)getpid());
    bool ok = false, unsettled = true;

    for (int i = 0; i < TRIES && unsettled; i++) {
        struct build build = {.folder = folder,
                              .output =
                                  path_join(job->arena, folder, "artifact"),
                              .timeout_s = job->stage->compile_timeout_s};

        if (i > 0)
            sleep_ms(PAST_A_TICK_MS);

        double since_s = settled_date_s(job->run);

        build.shared = shared_folder(job->run, tools);
        server_offer(job->run, subject.code->backend, &build);
        unsettled = false;
        ok = inputs_held_still(job, since_s, err) &&
             run_compiler(&subject, &build, err) &&
             store_build(job, tools, recipe, &build, since_s, &unsettled, err);
        unsettled |= !ok && inputs_were_only_touched(job, since_s);
        tree_remove(folder);
    }
    return ok;
}

static bool suffices(struct job *job, const struct binary *binary,
                     bool need_file)
{
    struct key artifact = binary->record.artifact;

    return binary->known &&
           (!need_file || key_is_zero(artifact) ||
            store_find_artifact(job->run->store, job->arena, artifact));
}

bool binary_ensure(struct job *job, const struct toolchain *tools,
                   const struct value *config, bool need_file,
                   struct binary *binary, struct error *err)
{
    struct store *store = job->run->store;

    if (!binary_look(job, tools, config, NULL, binary, err))
        return false;
    if (suffices(job, binary, need_file))
        return true;

    struct key recipe = binary->recipe;
    if (!store_lock(store, recipe, err))
        return false;

    bool ok = binary_look(job, tools, config, NULL, binary, err);
    if (ok && !suffices(job, binary, need_file)) {
        bool is_new = !binary->known;

        ok = compile(job, tools, config, recipe, err) &&
             binary_look(job, tools, config, NULL, binary, err) &&
             (binary->known || error_job(err, "the store lost a record"));
        if (ok && is_new)
            event_add(job->run, EVENT_COMPILED, recipe, NULL);
    }
    store_unlock(store, recipe);
    return ok;
}

static bool reference_ensure(struct job *job, const struct value *config,
                             struct error *err)
{
    const struct expectation *expectation;
    struct binary binary;

    return expectation_look(job, config, &expectation, err) &&
           (!expectation || !expectation->tools ||
            binary_ensure(job, expectation->tools, expectation->config, true,
                          &binary, err));
}

bool binaries_ensure(struct job *job, const struct value *config,
                     struct error *err)
{
    struct binary binary;

    if (!binary_ensure(job, &job->track->candidates, config, true, &binary,
                       err))
        return false;
    if (binary.record.verdict.status != STATUS_OK)
        return true;
    if (!reference_ensure(job, config, err))
        return false;
    job_set_anchor(job, job->anchor);
    return true;
}

bool compile_main(struct arena *arena, const char *const *argv,
                  struct error *err)
{
    enum {
        JOB,
        ROUND,
        SLOT,
        NUMBERS
    };
    size_t at[NUMBERS];
    const cJSON *values;
    struct binary binary;

    if (!edge_numbers(argv, NUMBERS, at, err))
        return false;
    if (!batch_read(arena, ".", at[JOB], (int)at[ROUND], at[SLOT], &values) ||
        edge_is_halted(arena, at[JOB]))
        return true;

    struct job *job = edge_job(arena, at[JOB], false, err);
    if (!job)
        return false;

    const struct value *config = batch_config(job, values);
    if (config && at[ROUND] == REFERENCE_ROUND) {
        /* After a failure the start edge tries again, and reports. */
        job_set_anchor(job, config);
        reference_ensure(job, config, err);
    } else if (config && !binary_ensure(job, &job->track->candidates, config,
                                        false, &binary, err)) {
        edge_trouble(job, config, err);
    }
    return true;
}
