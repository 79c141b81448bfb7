#include "backends/gpu/apart.h"

#include "core/base/process.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    static bool is_prepared;

    if (is_prepared)
        return;
    is_prepared = true;
    mallopt(M_MMAP_THRESHOLD, HEAP_SIZE + PAGE_SIZE);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    free(xmalloc_huge(HEAP_SIZE));
#endif
}

static const char *shorten(struct arena *arena, const char *log)
{
    if (!log || strlen(log) <= LOG_LIMIT)
        return log;
    return arena_printf(arena, "%.*s\n[cut]\n", LOG_LIMIT, log);
}

/* Compiles in this process, and writes the outcome as JSON. */
static bool compile_here(const struct task *task, struct text *outcome)
{
    struct json_writer json = {.out = outcome};
    struct error err = {0};
    bool ok;

    prepare_heap();
    ok = task->compile(task->subject, task->job, task->build, &err);
    json_object(&json, NULL);
    if (ok) {
        json_bool(&json, "ok", task->build->verdict.status == STATUS_OK);
        json_string(&json, "log", shorten(outcome->arena, task->build->log));
        bindings_to_json(&json, "resources", &task->build->resources);
    } else {
        json_string(&json, "error", err.text);
    }
    json_end_object(&json);
    return ok;
}

static int work(void *context)
{
    const struct task *task = context;
    struct text outcome = {.arena = task->subject->arena};
    struct error err;

    compile_here(task, &outcome);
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

static bool read_outcome(struct arena *arena, const char *name,
                         struct bytes text, struct build *build,
                         struct error *err)
{
    const cJSON *outcome = json_parse(arena, text);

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

static bool time_out(struct arena *arena, struct build *build)
{
    build->verdict = (struct verdict){
        STATUS_TIMEOUT,
        arena_printf(arena, "the compile took over %g s", build->timeout_s)};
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
    struct bytes outcome;
    const char *end;

    if (!process_run(arena, &command, &result, err))
        return false;
    if (process_succeeded(&result) && file_exists(task.outcome_path))
        return file_read(arena, task.outcome_path, 8 * LOG_LIMIT, &outcome,
                         err) &&
               read_outcome(arena, name, outcome, build, err);
    if (result.end == PROCESS_TIMED_OUT)
        return time_out(arena, build);
    end = arena_printf(arena, "%s %s\n%.*s", name,
                       process_describe(arena, &result), (int)result.out.size,
                       result.out.size ? result.out.data : "");
    if (process_hit_by_machine(&result))
        return error_job(err, "%s", end);
    build->verdict = (struct verdict){STATUS_COMPILE_FAILED, end};
    return true;
}

static void add_word(struct text *request, const char *word)
{
    text_append(request, word, strlen(word) + 1);
}

/* Only a fresh process can show that a crash is the candidate's own. */
bool compile_served(const char *name, compile_function *compile,
                    const struct subject *subject, const void *job,
                    const struct strings *words, struct build *build,
                    struct error *err)
{
    struct text request = {.arena = subject->arena};
    enum service service = SERVICE_LOST;
    struct bytes reply;

    add_word(&request, inputs_folder(subject->spec->inputs));
    add_word(&request, build->output);
    for (size_t i = 0; i < words->count; i++)
        add_word(&request, words->items[i]);
    if (build->ask_server)
        service = build->ask_server(build, text_bytes(&request), &reply);
    if (service == SERVICE_ANSWERED)
        return read_outcome(subject->arena, name, reply, build, err);
    if (service == SERVICE_TIMED_OUT)
        return time_out(subject->arena, build);
    return compile_apart(name, compile, subject, job, build, err);
}

bool served_read(struct arena *arena, struct bytes request,
                 struct served *served)
{
    struct strings all = {0};

    for (size_t at = 0; at < request.size; at += strlen(request.data + at) + 1)
        strings_add(arena, &all, request.data + at);
    if (all.count < 2)
        return false;
    *served = (struct served){
        all.items[0], all.items[1], {all.items + 2, all.count - 2}};
    return true;
}

bool served_answer(struct arena *arena, const struct served *served,
                   compile_function *compile, const void *job,
                   struct bytes *reply)
{
    struct task task = {compile, &(struct subject){.arena = arena}, job,
                        &(struct build){.output = served->output}, NULL};
    struct text outcome = {.arena = arena};

    if (chdir(served->folder) != 0 || !compile_here(&task, &outcome))
        return false;
    *reply = text_bytes(&outcome);
    return true;
}
