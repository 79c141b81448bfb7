#include "backends/opencl/api.h"

#include "backends/common/cpu.h"
#include "backends/gpu/ordinals.h"

#include <CL/cl_ext.h>
#include <string.h>

#define IMPORT(name) {"cl" #name, offsetof(struct opencl_api, name)},

enum {
    MAX_PLATFORMS = 32,
    MAX_DEVICES = 256,   /* of one platform */
    DEVICE_UUID = 0x106A /* CL_DEVICE_UUID_KHR, which older headers lack */
};

struct opencl_api cl;

static const struct traces traces = {
    .libraries = (const char *const[]){"libOpenCL.so.1", "libOpenCL.so", NULL},
    .variables =
        (const char *const[]){
            "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH",
            "OCL_ICD_PLATFORM_SORT", "CUDA_VISIBLE_DEVICES",
            "CUDA_DEVICE_ORDER", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
            "POCL_DEVICES", "POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT",
            "POCL_MAX_WORK_GROUP_SIZE", NULL},
    .paths = (const char *const[]){"/etc/OpenCL/vendors", "/dev/dri",
                                   "/sys/module/nvidia/version",
                                   "/proc/self/cgroup", NULL},
};

void opencl_fingerprint(struct hasher *hasher)
{
    library_fingerprint(&traces, hasher);
    cpu_fingerprint(hasher);
}

bool opencl_devices(struct arena *arena, struct opencl_devices *devices,
                    struct error *err)
{
    static const struct import imports[] = {OPENCL_CALLS(IMPORT){0}};
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint nplatforms = 0;
    struct error absent;
    void *library = library_open(traces.libraries, &absent);

    *devices = (struct opencl_devices){0};
    if (!library)
        return true;
    if (!library_import(library, imports, &cl, err))
        return false;
    if (cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &nplatforms) != CL_SUCCESS)
        return true;
    for (cl_uint i = 0; i < nplatforms && i < MAX_PLATFORMS; i++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;

        if (cl.GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids,
                            &count) != CL_SUCCESS)
            continue;
        for (cl_uint j = 0; j < count && j < MAX_DEVICES; j++)
            PUSH(arena, devices->items, devices->count) = ids[j];
    }
    return true;
}

bool opencl_find(struct arena *arena, const char *uri, cl_device_id *id,
                 struct error *err)
{
    struct opencl_devices devices;
    int ordinal;

    if (!ordinal_parse("opencl", uri, &ordinal, err) ||
        !opencl_devices(arena, &devices, err) ||
        !ordinal_check("opencl", ordinal, (int)devices.count, err))
        return false;
    *id = devices.items[ordinal];
    return true;
}

#define QUERY(id, what, value)                                                 \
    cl.GetDeviceInfo(id, what, sizeof(value), &(value), NULL)

static const char *query_text(struct arena *arena, cl_device_id id,
                              cl_device_info what)
{
    size_t size = 0;
    char *text;

    cl.GetDeviceInfo(id, what, 0, NULL, &size);
    text = arena_alloc(arena, size + 1);
    cl.GetDeviceInfo(id, what, size, text, NULL);
    for (size = strlen(text); size > 0 && text[size - 1] == ' '; size--)
        text[size - 1] = '\0';
    return text + strspn(text, " ");
}

/* Spelled as the CUDA back end does, so that the two share a card's lease. */
static const char *identify_card(struct arena *arena, cl_device_id id,
                                 const char *name)
{
    struct opencl_devices devices;
    unsigned char uuid[16];
    struct error ignored;
    size_t ordinal = 0;

    if (QUERY(id, DEVICE_UUID, uuid) == CL_SUCCESS)
        return uuid_text(arena, uuid);
    opencl_devices(arena, &devices, &ignored);
    while (ordinal < devices.count && devices.items[ordinal] != id)
        ordinal++;
    return arena_printf(arena, "opencl:%zu:%s", ordinal, name);
}

bool opencl_describe(struct arena *arena, cl_device_id id,
                     struct device_info *info, struct error *err)
{
    cl_device_type type = 0;
    cl_uint cores = 0;
    size_t threads = 0;
    cl_ulong shared = 0;
    struct device_info cpu = {0};

    if (QUERY(id, CL_DEVICE_TYPE, type) != CL_SUCCESS ||
        QUERY(id, CL_DEVICE_MAX_COMPUTE_UNITS, cores) != CL_SUCCESS ||
        QUERY(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, threads) != CL_SUCCESS ||
        QUERY(id, CL_DEVICE_LOCAL_MEM_SIZE, shared) != CL_SUCCESS)
        return error_job(err, "an OpenCL device would not describe itself");
    info->name = query_text(arena, id, CL_DEVICE_NAME);
    info->driver = query_text(arena, id, CL_DRIVER_VERSION);
    info->target = query_text(arena, id, CL_DEVICE_VERSION);
    info->cores = cores;
    info->max_threads = (int64_t)threads;
    info->max_shared = (int64_t)shared;
    info->is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
    if (info->is_cpu && !cpu_describe(arena, "cpu", &cpu, err))
        return false;
    info->identity =
        info->is_cpu ? cpu.identity : identify_card(arena, id, info->name);
    return true;
}

cl_context opencl_context(cl_device_id id, struct error *err)
{
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, 0, 0};
    cl_int status = QUERY(id, CL_DEVICE_PLATFORM, properties[1]);
    cl_context context = NULL;

    if (status == CL_SUCCESS)
        context = cl.CreateContext(properties, 1, &id, NULL, NULL, &status);
    return opencl_check(status, "open the device", err) ? context : NULL;
}

const char *opencl_build_log(struct arena *arena, cl_program program,
                             cl_device_id id)
{
    size_t size = 0;
    char *log;

    cl.GetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    log = arena_alloc(arena, size + 1);
    cl.GetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return log;
}

#define NAMED(status)                                                          \
    case status:                                                               \
        return #status

const char *opencl_status_name(struct arena *arena, cl_int status)
{
    switch (status) {
        NAMED(CL_DEVICE_NOT_AVAILABLE);
        NAMED(CL_COMPILER_NOT_AVAILABLE);
        NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAMED(CL_OUT_OF_RESOURCES);
        NAMED(CL_OUT_OF_HOST_MEMORY);
        NAMED(CL_BUILD_PROGRAM_FAILURE);
        NAMED(CL_INVALID_VALUE);
        NAMED(CL_INVALID_COMMAND_QUEUE);
        NAMED(CL_INVALID_MEM_OBJECT);
        NAMED(CL_INVALID_BINARY);
        NAMED(CL_INVALID_BUILD_OPTIONS);
        NAMED(CL_INVALID_KERNEL_NAME);
        NAMED(CL_INVALID_ARG_VALUE);
        NAMED(CL_INVALID_ARG_SIZE);
        NAMED(CL_INVALID_KERNEL_ARGS);
        NAMED(CL_INVALID_WORK_GROUP_SIZE);
        NAMED(CL_INVALID_WORK_ITEM_SIZE);
        NAMED(CL_INVALID_GLOBAL_WORK_SIZE);
        NAMED(CL_INVALID_BUFFER_SIZE);
    default:
        return arena_printf(arena, "OpenCL error %d", status);
    }
}

bool opencl_check(cl_int status, const char *what, struct error *err)
{
    struct arena arena = {0};

    if (status == CL_SUCCESS)
        return true;
    (void)error_job(err, "cannot %s: %s", what,
                    opencl_status_name(&arena, status));
    arena_free(&arena);
    return false;
}
