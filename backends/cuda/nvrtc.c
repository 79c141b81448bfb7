#include "backends/cuda/nvrtc.h"

#include "backends/cuda/api.h"
#include "backends/gpu/library.h"
#include "backends/gpu/resources.h"

#include <string.h>

#define IMPORT(name, symbol, result, parameters)                               \
    {#symbol, offsetof(struct nvrtc_api, name)},

static struct nvrtc_api nvrtc;

static bool load(const struct toolkit *toolkit, struct error *err)
{
    static const struct import imports[] = {NVRTC_CALLS(IMPORT){0}};
    void *library;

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
    for (size_t i = 0; i < job->options.count; i++)
        strings_add(arena, &options, job->options.items[i]);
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

bool nvrtc_compile(const struct subject *subject, const void *untyped_job,
                   struct build *build, struct error *err)
{
    const struct nvrtc_job *job = untyped_job;
    struct arena *arena = subject->arena;
    void *program = NULL;
    const char *log;
    int status;

    if (!load(&job->toolkit, err))
        return false;
    status = compile_quickly(arena, job, &program);
    log = fetch(arena, program, nvrtc.log_size, nvrtc.log).data;
    build->log = resources_strip_ptxas(arena, log);
    /* The process ends next, so the program is not destroyed. */
    if (status == RTC_OK)
        return save(arena, job, program, log, build, err);
    if (status == RTC_OUT_OF_MEMORY || status == RTC_NO_BUILTINS)
        return error_job(err, "%s\n%s", nvrtc.error_name(status), log);
    build->verdict.status = STATUS_COMPILE_FAILED;
    if (!*build->log)
        build->log = nvrtc.error_name(status);
    return true;
}
