#include "backends/command/driver.h"

#include "backends/command/judge.h"
#include "backends/command/mirror.h"
#include "backends/command/server.h"
#include "backends/common/cpu.h"
#include "core/base/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Samples between sweeps of the candidates' files. */
    SWEEP_PERIOD = 1024
};

struct runner {
    struct arena arena;
    const char *name;
    struct map known_files;
    struct server_list servers;
    size_t samples;
};

/* One call of `run`. */
struct trial {
    const struct run_request *request;
    struct script script;
    const char *texts[MARK_COUNT];
    struct command command;
    struct process_result result;
};

const char *device_name(struct arena *arena, const char *uri)
{
    return arena_copy(arena, uri, strcspn(uri, "#"));
}

static bool describe(struct arena *arena, const char *uri,
                     struct device_info *info, struct error *err)
{
    const char *name = device_name(arena, uri);
    const char *kind = strchr(uri, '#');
    const char *job = getenv("SLURM_JOB_ID");

    if (!cpu_describe(arena, cpu_is_uri(name) ? name : "cpu", info, err))
        return false;
    if (!cpu_is_uri(name)) {
        /* Each allocation on a node numbers its own devices from the start. */
        info->identity = arena_printf(arena, "name:%s%s%s", name,
                                      job ? " in job " : "", job ? job : "");
        info->is_cpu = false;
    }
    if (kind && kind[1]) {
        info->name = kind + 1;
        info->target = info->driver = "";
        info->cores = info->max_threads = 1;
        info->max_shared = 0;
    }
    return true;
}

static void fingerprint(struct hasher *hasher)
{
    cpu_fingerprint(hasher);
    hash_text(hasher, "job", getenv("SLURM_JOB_ID"));
}

static void close_runner(struct device *device)
{
    struct runner *runner = (struct runner *)device;

    servers_stop(&runner->servers);
    arena_free(&runner->arena);
    free(runner);
}

static bool open_runner(const char *uri, struct device **device,
                        struct error *err)
{
    struct runner *runner = xmalloc(sizeof *runner);

    *runner = (struct runner){.known_files.arena = &runner->arena};
    runner->name = device_name(&runner->arena, uri);
    *device = (struct device *)runner;
    if (!cpu_is_uri(runner->name) || cpu_bind(runner->name, err))
        return true;
    close_runner(*device);
    return false;
}

/* Under a locale with decimal commas, a time of 1,5 would be read as 1. */
static const char **with_plain_numbers(struct arena *arena, struct strings own)
{
    const char *all = getenv("LC_ALL");
    struct strings env = {0};

    if (all && *all) {
        strings_add(arena, &env, "LC_ALL");
        strings_add(arena, &env, arena_printf(arena, "LANG=%s", all));
    }
    strings_add(arena, &env, "LC_NUMERIC=C");
    strings_add_all(arena, &env, &own);
    return env.items;
}

static bool prepare(struct runner *runner, const struct errand *errand,
                    const char *output, struct trial *trial, struct error *err)
{
    const struct run_request *request = trial->request;
    struct arena *arena = request->arena;
    const char *own = arena_printf(arena, "%s/candidates/%s", request->folder,
                                   key_hex(errand->key).text);

    trial->texts[MARK_ARTIFACT] = errand->artifact;
    trial->texts[MARK_DEVICE] = runner->name;
    trial->texts[MARK_OUTPUT] = output;
    trial->command.timeout_s = request->timeout_s;
    tree_remove(output);
    if (!script_from_json(arena, errand->script, &trial->script, err) ||
        !script_write_files(arena, &trial->script, own, trial->texts, err))
        return false;
    trial->command.argv =
        marks_fill(arena, &trial->script.argv, trial->texts).items;
    trial->command.env = with_plain_numbers(
        arena, marks_fill(arena, &trial->script.env, trial->texts));
    return mirror_folder(request, &trial->script, &runner->known_files,
                         &trial->command.folder, err);
}

static bool call(struct runner *runner, struct trial *trial,
                 struct verdict *verdict, struct error *err)
{
    struct arena *arena = trial->request->arena;
    struct command command = trial->command;
    const struct script *script = &trial->script;

    if (script->persistent) {
        command.input = bytes_of(arena_printf(
            arena, "%s\n",
            request_line(arena, script, trial->texts, trial->request->verify)));
        return servers_ask(arena, &runner->servers, &command,
                           script->start_timeout_s, &trial->result, verdict,
                           err);
    }
    if (process_run(arena, &command, &trial->result, err))
        return judge(arena, &command, &trial->result, STATUS_RUN_FAILED,
                     verdict, err);
    if (strcmp(script->argv.items[0], marks[MARK_ARTIFACT].text) != 0 ||
        !strstr(err->text, strerror(ENOEXEC)))
        return false;
    *verdict = (struct verdict){STATUS_RUN_FAILED, "{artifact} is no program"};
    return true;
}

/* Unless `run` has the means to write {output}, that is what it printed. */
static bool save_output(const struct trial *trial, struct error *err)
{
    const struct script *script = &trial->script;
    const char *path = trial->texts[MARK_OUTPUT];

    if (marks_in(&script->argv, MARK_OUTPUT) ||
        marks_in(&script->env, MARK_OUTPUT) || file_exists(path))
        return true;
    return file_write(path, trial->result.out, err);
}

/* Runs the baseline, once, for its output. */
static bool find_expected(struct runner *runner, struct trial *trial,
                          struct error *err)
{
    const struct run_request *request = trial->request;
    struct trial baseline = {.request = request};
    struct verdict verdict = {.status = STATUS_OK};

    if (!request->reference) {
        trial->texts[MARK_EXPECTED] = trial->texts[MARK_OUTPUT];
        return true;
    }
    const char *path =
        arena_printf(request->arena, "%s/expected-%s", request->folder,
                     key_hex(request->reference->key).text);
    const char *output = trial->texts[MARK_OUTPUT];

    trial->texts[MARK_EXPECTED] = path;
    if (file_exists(path))
        return true;
    if (!prepare(runner, request->reference, output, &baseline, err) ||
        !call(runner, &baseline, &verdict, err))
        return false;
    if (verdict.status != STATUS_OK)
        return error_job(err, "the baseline failed: %s", verdict.detail);
    return save_output(&baseline, err) &&
           (rename(output, path) == 0 ||
            error_system(err, "the baseline wrote no {output}"));
}

static bool verify(struct trial *trial, struct verdict *verdict,
                   struct error *err)
{
    struct arena *arena = trial->request->arena;
    struct command command = trial->command;
    struct process_result result;

    command.argv = marks_fill(arena, &trial->script.verify, trial->texts).items;
    return save_output(trial, err) &&
           process_run(arena, &command, &result, err) &&
           judge(arena, &command, &result, STATUS_WRONG_RESULT, verdict, err);
}

static void read_time(const struct trial *trial, double *ms,
                      struct verdict *verdict)
{
    struct arena *arena = trial->request->arena;
    const struct process_result *result = &trial->result;
    struct metric metric = trial->script.metric;

    if (trial->script.persistent && !metric.regex && !metric.pointer &&
        json_get(json_parse(arena, result->out), "time_ms"))
        metric = (struct metric){.pointer = "/time_ms", .unit_ms = 1};
    *ms = result->wall_ms;
    if (!metric.regex && !metric.pointer)
        return;
    const char *why = metric_read(arena, &metric, result->out, result->err, ms);
    if (why)
        *verdict =
            (struct verdict){STATUS_RUN_FAILED, with_log(arena, why, result)};
}

static bool run(struct device *device, const struct run_request *request,
                double *ms, struct verdict *verdict, struct error *err)
{
    struct runner *runner = (struct runner *)device;
    struct arena *arena = request->arena;
    struct trial trial = {.request = request};

    if (++runner->samples % SWEEP_PERIOD == 0)
        tree_remove(path_join(arena, request->folder, "candidates"));
    if (!prepare(runner, &request->errand,
                 path_join(arena, request->folder, "output"), &trial, err))
        return false;
    bool verifies = request->verify && trial.script.verify.count > 0;
    if (verifies && marks_in(&trial.script.verify, MARK_EXPECTED) &&
        !find_expected(runner, &trial, err))
        return false;
    if (!call(runner, &trial, verdict, err))
        return false;
    if (verdict->status == STATUS_OK)
        read_time(&trial, ms, verdict);
    return verdict->status != STATUS_OK || !verifies ||
           verify(&trial, verdict, err);
}

const struct driver command_driver = {
    .list = cpu_list,
    .describe = describe,
    .fingerprint = fingerprint,
    .open = open_runner,
    .close = close_runner,
    .run = run,
};
