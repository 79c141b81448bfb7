#include "backends/cuda/nvrtc.h"

#include "backends/cuda/api.h"
#include "backends/gpu/library.h"
#include "backends/gpu/resources.h"

#include <stdlib.h>
#include <string.h>

#define IMPORT(name, symbol, result, parameters)                               \
    {#symbol, offsetof(struct nvrtc_api, name)},

/* A job as words: these, then the names, then the options. */
enum {
    WORD_NVRTC,
    WORD_BUILTINS,
    WORD_NAME,
    WORD_SOURCE,
    WORD_NNAMES,
    FIXED_WORDS
};

static struct nvrtc_api nvrtc;

static bool load(const struct toolkit *toolkit, struct error *err)
{
    static const struct import imports[] = {NVRTC_CALLS(IMPORT){0}};
    static void *library;

    /* A run has one toolkit, so a server loads it once. */
    if (library)
        return true;
    /* NVRTC asks for this one by name, and the loader may not know the way. */
    library_open((const char *const[]){toolkit->builtins, NULL}, err);
    library = library_open((const char *const[]){toolkit->nvrtc, NULL}, err);
    return library && library_import(library, imports, &nvrtc, err);
}

static bool is_at_least(int wanted_major, int wanted_minor)
{
    int major = 0, minor = 0;

    nvrtc.version(&major, &minor);
    return major * 100 + minor >= wanted_major * 100 + wanted_minor;
}

static int compile(struct arena *arena, const struct nvrtc_job *job,
                   bool minimal, void **program)
{
    struct strings options = {0};
    int status = nvrtc.create(program, job->source, job->name, 0, NULL, NULL);

    for (size_t i = 0; status == RTC_OK && i < job->names.spelled.count; i++)
        status = nvrtc.add_name(*program, job->names.spelled.items[i]);
    if (status != RTC_OK)
        return status;
    strings_add_all(arena, &options, &job->options);
    /* To reach its cache NVRTC starts the driver, which costs more than most
     * compiles and disturbs the timings that run meanwhile. */
    if (is_at_least(12, 9) && !strings_contain(&options, "--no-cache"))
        strings_add(arena, &options, "--no-cache");
    if (minimal)
        strings_add(arena, &options, "--minimal");
    return nvrtc.compile(*program, (int)options.count, options.items);
}

/* --minimal leaves declarations out and changes no code, so a source that does
 * without them compiles sooner. One with headers seldom does. */
static int compile_quickly(struct arena *arena, const struct nvrtc_job *job,
                           void **program)
{
    if (is_at_least(12, 4) && !strstr(job->source, "include")) {
        if (compile(arena, job, true, program) == RTC_OK)
            return RTC_OK;
        nvrtc.destroy(program);
    }
    return compile(arena, job, false, program);
}

/* Empty on failure. */
static struct bytes fetch(struct arena *arena, void *program,
                          int (*measure)(void *, size_t *),
                          int (*copy)(void *, char *))
{
    size_t size = 0;
    char *data;

    if (measure(program, &size) != RTC_OK || size == 0)
        return bytes_of("");
    data = arena_alloc(arena, size + 1);
    return (struct bytes){data, copy(program, data) == RTC_OK ? size : 0};
}

static bool save(struct arena *arena, const struct nvrtc_job *job,
                 void *program, const char *log, struct build *build,
                 struct error *err)
{
    struct code_names names = job->names;
    struct bytes code = fetch(arena, program, nvrtc.cubin_size, nvrtc.cubin);

    /* The flags named a virtual architecture. */
    if (code.size == 0)
        code = fetch(arena, program, nvrtc.ptx_size, nvrtc.ptx);
    if (code.size == 0) {
        build->verdict.status = STATUS_COMPILE_FAILED;
        build->log = "error: with these flags NVRTC makes no code to load";
        return true;
    }
    for (size_t i = 0; i < names.spelled.count; i++) {
        const char *lowered = names.spelled.items[i];

        nvrtc.lowered_name(program, names.spelled.items[i], &lowered);
        strings_add(arena, &names.lowered, lowered);
    }
    build->resources = resources_from_ptxas(arena, log, &names.lowered);
    return names_write(arena, build->output, code, &names, err);
}

static bool conclude(struct arena *arena, const struct nvrtc_job *job,
                     void *program, int status, struct build *build,
                     struct error *err)
{
    const char *log = fetch(arena, program, nvrtc.log_size, nvrtc.log).data;

    build->log = resources_strip_ptxas(arena, log);
    if (status == RTC_OK)
        return save(arena, job, program, log, build, err);
    if (status == RTC_OUT_OF_MEMORY || status == RTC_NO_BUILTINS)
        return error_job(err, "%s\n%s", nvrtc.error_name(status), log);
    build->verdict.status = STATUS_COMPILE_FAILED;
    if (!*build->log)
        build->log = nvrtc.error_name(status);
    return true;
}

static bool compile_here(const struct subject *subject, const void *untyped_job,
                         struct build *build, struct error *err)
{
    const struct nvrtc_job *job = untyped_job;
    void *program = NULL;

    if (!load(&job->toolkit, err))
        return false;

    int status = compile_quickly(subject->arena, job, &program);
    bool ok = conclude(subject->arena, job, program, status, build, err);
    nvrtc.destroy(&program);
    return ok;
}

bool nvrtc_compile(const struct subject *subject, const struct nvrtc_job *job,
                   struct build *build, struct error *err)
{
    struct arena *arena = subject->arena;
    const struct strings *names = &job->names.spelled;
    const char *fixed[FIXED_WORDS] = {
        [WORD_NVRTC] = job->toolkit.nvrtc,
        [WORD_BUILTINS] = job->toolkit.builtins ? job->toolkit.builtins : "",
        [WORD_NAME] = job->name,
        [WORD_SOURCE] = job->source,
        [WORD_NNAMES] = arena_printf(arena, "%zu", names->count),
    };
    struct strings words = {0};

    for (size_t i = 0; i < FIXED_WORDS; i++)
        strings_add(arena, &words, fixed[i]);
    strings_add_all(arena, &words, names);
    strings_add_all(arena, &words, &job->options);
    return compile_served("NVRTC", compile_here, subject, job, &words, build,
                          err);
}

bool nvrtc_serve(struct arena *arena, struct bytes request, struct bytes *reply)
{
    struct served served;

    if (!served_read(arena, request, &served) ||
        served.words.count < FIXED_WORDS)
        return false;

    const char **words = served.words.items;
    size_t nnames = strtoul(words[WORD_NNAMES], NULL, 10);
    size_t nrest = served.words.count - FIXED_WORDS;
    if (nnames > nrest)
        return false;

    struct nvrtc_job job = {
        .toolkit.nvrtc = words[WORD_NVRTC],
        .toolkit.builtins = *words[WORD_BUILTINS] ? words[WORD_BUILTINS] : NULL,
        .name = words[WORD_NAME],
        .source = words[WORD_SOURCE],
        .names.spelled = {words + FIXED_WORDS, nnames},
        .options = {words + FIXED_WORDS + nnames, nrest - nnames},
    };
    return served_answer(arena, &served, compile_here, &job, reply);
}
