#include "backends/opencl/build.h"

#include "backends/gpu/resources.h"
#include "backends/opencl/api.h"
#include "backends/opencl/opencl.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* Leaves `*id` NULL if this machine has no device of that kind. */
static bool find_kind(struct arena *arena, const struct device_info *kind,
                      cl_device_id *id, struct error *err)
{
    struct opencl_devices devices;

    *id = NULL;
    if (!opencl_devices(arena, &devices, err))
        return false;
    for (size_t i = 0; !*id && i < devices.count; i++) {
        struct device_info info;

        if (!opencl_describe(arena, devices.items[i], &info, err))
            return false;
        if (strcmp(info.name, kind->name) == 0 &&
            strcmp(info.target, kind->target) == 0 &&
            strcmp(info.driver, kind->driver) == 0)
            *id = devices.items[i];
    }
    return true;
}

/* Drivers differ on quotes (PoCL 3 cannot take a folder with a space), so such
 * a folder is named by a descriptor, which stays open until we end. */
static const char *plain_folder(struct arena *arena, const char *path)
{
    int fd =
        strpbrk(path, " \t\n\"'\\") ? open(path, O_RDONLY | O_DIRECTORY) : -1;

    return fd < 0 ? path : arena_printf(arena, "/proc/self/fd/%d", fd);
}

/* OpenCL takes its options as one string. */
static const char *join_options(struct arena *arena,
                                const struct strings *flags)
{
    struct text options = {.arena = arena};

    for (size_t i = 0; i < flags->count; i++) {
        const char *flag = flags->items[i];

        if (i > 0 && strcmp(flags->items[i - 1], "-I") == 0)
            flag = plain_folder(arena, flag);
        else if (starts_with(flag, "-I"))
            flag = arena_printf(arena, "-I%s", plain_folder(arena, flag + 2));
        if (*flag)
            text_printf(&options,
                        *flag != '-' && strchr(flag, ' ') ? "%s\"%s\"" : "%s%s",
                        options.size ? " " : "", flag);
    }
    return text_string(&options);
}

static bool write_source(const struct subject *subject,
                         const struct opencl_job *job, struct build *build,
                         struct error *err)
{
    struct text artifact = {.arena = subject->arena};

    if (!subject->device->is_remote)
        return error_job(err, "'%s' is no longer there", subject->device->name);
    if (build->headers.count > 0)
        return error_job(err,
                         "this machine has no '%s', so the source travels to "
                         "it, but %s cannot: list that file in 'source'",
                         subject->device->name, build->headers.items[0]);
    text_printf(&artifact, "%s%s%c%s", OPENCL_SOURCE_MARK,
                join_options(subject->arena, &job->flags), '\0', job->source);
    return file_write(build->output, text_bytes(&artifact), err);
}

static bool write_binary(struct arena *arena, cl_program program,
                         const char *path, struct error *err)
{
    size_t size = 0;
    char *binary = NULL;
    cl_int status = cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES,
                                      sizeof size, &size, NULL);

    if (status == CL_SUCCESS) {
        binary = arena_alloc(arena, size + 1);
        status = cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary,
                                   &binary, NULL);
    }
    if (status == CL_SUCCESS && size == 0)
        status = CL_INVALID_BINARY;
    return opencl_check(status, "get the program's binary", err) &&
           file_write(path, (struct bytes){binary, size}, err);
}

/* Finds each kernel, and the most local memory that one declares. */
static void inspect(struct arena *arena, cl_program program, cl_device_id id,
                    const struct strings *kernels, struct build *build)
{
    static const char *const names[] = {"shared_bytes"};
    struct value *most = NEW(arena, struct value, 1);

    *most = value_int(0);
    for (size_t i = 0; i < kernels->count; i++) {
        cl_kernel kernel = cl.CreateKernel(program, kernels->items[i], NULL);
        cl_ulong size = 0;

        if (!kernel) {
            build->verdict.status = STATUS_COMPILE_FAILED;
            build->log =
                arena_printf(arena, "error: the source has no kernel '%s'",
                             kernels->items[i]);
            return;
        }
        cl.GetKernelWorkGroupInfo(kernel, id, CL_KERNEL_LOCAL_MEM_SIZE,
                                  sizeof size, &size, NULL);
        if ((int64_t)size > most->integer)
            *most = value_int((int64_t)size);
    }
    if (build->resources.count == 0)
        build->resources = (struct bindings){1, names, most};
}

static bool build_program(const struct subject *subject,
                          const struct opencl_job *job, cl_device_id id,
                          struct build *build, struct error *err)
{
    struct arena *arena = subject->arena;
    const char *source = job->source, *log;
    const char *options = join_options(arena, &job->flags);
    cl_context context = opencl_context(id, err);
    cl_program program;
    cl_int status;

    if (!context)
        return false;
    program = cl.CreateProgramWithSource(context, 1, &source, NULL, &status);
    if (!opencl_check(status, "make a program", err))
        return false;
    if (strstr(subject->device->target, " CUDA"))
        options = arena_printf(arena, "%s -cl-nv-verbose", options);
    status = cl.BuildProgram(program, 1, &id, options, NULL, NULL);
    log = opencl_build_log(arena, program, id);
    build->log = resources_strip_ptxas(arena, log);
    if (status == CL_OUT_OF_HOST_MEMORY || status == CL_COMPILER_NOT_AVAILABLE)
        return opencl_check(status, "build the program", err);
    if (status != CL_SUCCESS) {
        build->verdict.status = STATUS_COMPILE_FAILED;
        build->log = arena_printf(arena, "%s\n%s", build->log,
                                  opencl_status_name(arena, status));
        return true;
    }
    build->resources = resources_from_ptxas(arena, log, &job->kernels);
    inspect(arena, program, id, &job->kernels, build);
    return build->verdict.status != STATUS_OK ||
           write_binary(arena, program, build->output, err);
}

bool opencl_build(const struct subject *subject, const void *job,
                  struct build *build, struct error *err)
{
    cl_device_id id;

    /* The drivers' own caches would keep every candidate a second time, and
     * NVIDIA's does not notice when a header changes. */
    setenv("POCL_CACHE_DIR", path_join(subject->arena, build->folder, "pocl"),
           1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    if (!find_kind(subject->arena, subject->device, &id, err))
        return false;
    /* The process ends next, so nothing is released. */
    return id ? build_program(subject, job, id, build, err)
              : write_source(subject, job, build, err);
}
