#include "backends/iree/trial.h"

#include "backends/iree/script.h"
#include "backends/iree/tools.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* The planner's tool if it is here too, as it is unless we are remote. */
static bool find_tool(const struct trial *trial, bool timing, const char **path)
{
    *path = json_get_string(trial->script, timing ? "benchmark" : "runner", "");
    return access(*path, X_OK) == 0 ||
           tool_find(trial->arena,
                     timing ? "iree-benchmark-module" : "iree-run-module", path,
                     trial->err);
}

/* IREE tells a file's format by the end of its name. */
static const char *fetch_file(const struct trial *trial, struct key key,
                              const char *name)
{
    const char *suffix = strrchr(name, '.');
    const char *copy = trial->request->fetch(key, trial->err);
    const char *link =
        arena_printf(trial->arena, "%s/%s%s", trial->request->folder,
                     key_hex(key).text, suffix ? suffix : ".bin");

    if (!copy)
        return NULL;
    if (symlink(copy, link) != 0 && errno != EEXIST) {
        (void)error_system(trial->err, "cannot make %s", link);
        return NULL;
    }
    return path_name(link);
}

bool trial_command(const struct trial *trial, const char *module, bool timing,
                   struct strings *argv)
{
    struct arena *arena = trial->arena;
    const cJSON *flags = json_get(trial->script, "flags"), *flag;
    const char *tool;

    if (!find_tool(trial, timing, &tool))
        return false;
    strings_add(arena, argv, tool);
    strings_add(arena, argv, arena_printf(arena, "--module=%s", module));
    strings_add_all(arena, argv, &trial->device->flags);
    cJSON_ArrayForEach (flag, flags) {
        const char *file = "";
        struct key key;

        if (!timing && json_get_bool(flag, "timing"))
            continue;
        if (json_get_key(flag, "file", &key))
            file = fetch_file(trial, key, json_get_string(flag, "name", ""));
        if (!file)
            return false;
        strings_add(arena, argv,
                    arena_printf(arena, "%s%s",
                                 json_get_string(flag, "text", ""), file));
    }
    return true;
}

bool trial_run(const struct trial *trial, const struct strings *argv,
               struct bytes *output)
{
    struct arena *arena = trial->arena;
    const char *tool = path_name(argv->items[0]);
    struct command command = {
        .argv = argv->items,
        .folder = trial->request->folder,
        .timeout_s = trial->request->timeout_s,
    };
    struct process_result result;

    if (!process_run(arena, &command, &result, trial->err))
        return false;
    *output = result.out;
    if (process_succeeded(&result))
        return true;
    const char *log = arena_copy(arena, result.err.data, result.err.size);
    const char *cause = tool_complaint(arena, log);

    if (process_hit_by_machine(&result))
        return error_job(trial->err, "%s %s", tool,
                         process_describe(arena, &result));
    if (result.end == PROCESS_TIMED_OUT)
        *trial->verdict = (struct verdict){
            STATUS_TIMEOUT,
            arena_printf(arena, "%s ran over %g s", tool, command.timeout_s),
        };
    else
        *trial->verdict = (struct verdict){
            STATUS_RUN_FAILED,
            arena_printf(arena, "%s %s%s%s\n%.1500s", tool,
                         process_describe(arena, &result), cause ? ": " : "",
                         cause ? cause : "", log),
        };
    return true;
}

static double unit_ms(const char *unit)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};

    for (size_t i = 0; i < COUNT(units); i++)
        if (strcmp(units[i], unit) == 0)
            return 1e-6 * pow(1000, (double)i);
    return NAN;
}

/* The mean of the report's rows: a dispatch has one for each way in which the
 * model launches it. NAN if there is none. */
static double read_report(struct arena *arena, struct bytes output)
{
    const char *start = memchr(output.data, '{', output.size);
    const cJSON *rows = NULL, *row;
    double total = 0, count = 0;

    if (start) {
        output = (struct bytes){start, output.data + output.size - start};
        rows = json_get(json_parse(arena, output), "benchmarks");
    }
    cJSON_ArrayForEach (row, rows) {
        total += json_get_number(row, "real_time", NAN) *
                 unit_ms(json_get_string(row, "time_unit", ""));
        count++;
    }
    return count > 0 ? total / count : NAN;
}

static bool time_module(const struct trial *trial, double *ms)
{
    struct arena *arena = trial->arena;
    bool is_gpu = trial->device->is_gpu;
    struct strings argv = {0};
    struct bytes report;

    if (!trial_command(trial, trial->request->errand.artifact, true, &argv))
        return false;
    strings_add(arena, &argv, "--benchmark_format=json");
    strings_add(arena, &argv, "--benchmark_min_warmup_time=0.001");
    strings_add(arena, &argv,
                is_gpu ? "--benchmark_min_time=0.05s"
                       : "--benchmark_min_time=0.02s");
    /* Submitting to a GPU takes longer than many a dispatch. */
    if (is_gpu && !json_get(trial->script, "outputs"))
        strings_add(arena, &argv, "--batch_size=16");
    if (!trial_run(trial, &argv, &report))
        return false;
    if (trial->verdict->status != STATUS_OK)
        return true;
    *ms = report.size ? read_report(arena, report) : NAN;
    if (!(*ms > 0 && isfinite(*ms)))
        *trial->verdict = (struct verdict){
            STATUS_RUN_FAILED,
            "iree-benchmark-module reported no time",
        };
    return true;
}

bool trial_sample(struct device *device, const struct run_request *request,
                  double *ms, struct verdict *verdict, struct error *err)
{
    struct trial trial = {
        .device = (const struct hal_device *)device,
        .request = request,
        .arena = request->arena,
        .script = json_parse(request->arena, bytes_of(request->errand.script)),
        .verdict = verdict,
        .err = err,
    };

    if (json_get_number(trial.script, "format", 0) != SCRIPT_FORMAT)
        return error_job(err, "this worker is of another version of ctuner");
    if (request->verify && request->reference && !trial_verify(&trial))
        return false;
    return verdict->status != STATUS_OK || time_module(&trial, ms);
}
