#include "backends/gpu/apart.h"

#include "core/base/process.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    LOG_LIMIT = 1 << 16,
    HEAP_SIZE = 30 << 20,
    PAGE_SIZE = 4096,
};

struct task {
    compile_function *compile;
    const struct subject *subject;
    const void *job;
    struct build *build;
    const char *outcome_path;
};

/* A young process spends much of a short compile on page faults. With a heap
 * of large pages that is never given back, NVRTC takes under half as many. */
static void prepare_heap(void)
{
#ifdef M_TRIM_THRESHOLD
    char *heap;

    mallopt(M_MMAP_THRESHOLD, HEAP_SIZE + PAGE_SIZE);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    heap = xmalloc(HEAP_SIZE);
    madvise(heap + PAGE_SIZE - (uintptr_t)heap % PAGE_SIZE,
            HEAP_SIZE - PAGE_SIZE, MADV_HUGEPAGE);
    free(heap);
#endif
}

static const char *shorten(struct arena *arena, const char *log)
{
    if (!log || strlen(log) <= LOG_LIMIT)
        return log;
    return arena_printf(arena, "%.*s\n[cut]\n", LOG_LIMIT, log);
}

static int work(void *context)
{
    const struct task *task = context;
    struct arena *arena = task->subject->arena;
    struct text outcome = {.arena = arena};
    struct json_writer json = {.out = &outcome};
    struct error err = {0};

    prepare_heap();
    json_object(&json, NULL);
    if (task->compile(task->subject, task->job, task->build, &err)) {
        json_bool(&json, "ok", task->build->verdict.status == STATUS_OK);
        json_string(&json, "log", shorten(arena, task->build->log));
        bindings_to_json(&json, "resources", &task->build->resources);
    } else {
        json_string(&json, "error", err.text);
    }
    json_end_object(&json);
    if (!file_write(task->outcome_path, text_bytes(&outcome), &err))
        return error_report("ctuner-run", &err);
    return 0;
}

/* The first line that names an error, then the whole log. */
static const char *describe_failure(struct arena *arena, const char *name,
                                    const char *log)
{
    const char *at = strstr(log, "error");
    int length;

    if (!at)
        return arena_printf(arena, "%s failed\n%s", name, log);
    while (at > log && at[-1] != '\n')
        at--;
    length = (int)strcspn(at, "\n");
    return at == log ? log : arena_printf(arena, "%.*s\n%s", length, at, log);
}

static bool read_outcome(const char *name, const struct task *task,
                         struct error *err)
{
    struct arena *arena = task->subject->arena;
    struct build *build = task->build;
    struct bytes text;
    const cJSON *outcome;

    if (!file_read(arena, task->outcome_path, 8 * LOG_LIMIT, &text, err))
        return false;
    outcome = json_parse(arena, text);
    if (!json_get(outcome, "ok"))
        return error_job(err, "%s: %s", name,
                         json_get_string(outcome, "error", "no answer"));
    build->log = json_get_string(outcome, "log", "");
    if (!json_get_bool(outcome, "ok"))
        build->verdict = (struct verdict){
            STATUS_COMPILE_FAILED, describe_failure(arena, name, build->log)};
    bindings_from_json(arena, json_get(outcome, "resources"),
                       &build->resources);
    return true;
}

bool compile_apart(const char *name, compile_function *compile,
                   const struct subject *subject, const void *job,
                   struct build *build, struct error *err)
{
    struct arena *arena = subject->arena;
    struct task task = {compile, subject, job, build,
                        path_join(arena, build->folder, "outcome.json")};
    struct command command = {
        .argv = (const char *const[]){name, NULL},
        .function = work,
        .context = &task,
        .folder = inputs_folder(subject->spec->inputs),
        .timeout_s = build->timeout_s,
        .output_limit = LOG_LIMIT,
        .merge_output = true,
    };
    struct process_result result;
    const char *end;

    if (!process_run(arena, &command, &result, err))
        return false;
    if (process_succeeded(&result) && file_exists(task.outcome_path))
        return read_outcome(name, &task, err);
    if (result.end == PROCESS_TIMED_OUT) {
        build->verdict = (struct verdict){
            STATUS_TIMEOUT, arena_printf(arena, "the compile took over %g s",
                                         build->timeout_s)};
        return true;
    }
    end = arena_printf(arena, "%s %s\n%.*s", name,
                       process_describe(arena, &result), (int)result.out.size,
                       result.out.size ? result.out.data : "");
    if (process_hit_by_machine(&result))
        return error_job(err, "%s", end);
    build->verdict = (struct verdict){STATUS_COMPILE_FAILED, end};
    return true;
}
