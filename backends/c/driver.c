#include "backends/c/c.h"

#include "backends/c/call.h"
#include "backends/common/cpu.h"
#include "core/base/process.h"

#include <dlfcn.h>
#include <fenv.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct host {
    struct arena scratch; /* for one call of the driver */
};

struct library {
    void *handle;
    /* Loading code built with -ffast-math turns denormals off. That must hold
     * for its own launches, and for no one else's. */
    fenv_t floats;
};

static struct arena *fresh_scratch(struct device *device)
{
    struct arena *arena = &((struct host *)device)->scratch;

    arena_reset(arena);
    return arena;
}

static char *address_of(struct place place)
{
    return (char *)place.memory + place.offset;
}

static bool open_device(const char *uri, struct device **device,
                        struct error *err)
{
    struct host *host;

    if (!cpu_bind(uri, err))
        return false;
    host = xmalloc(sizeof *host);
    *host = (struct host){0};
    /* The core count is in each timing's key, and the user's variables are
     * not. */
    setenv("OMP_NUM_THREADS",
           arena_printf(&host->scratch, "%d", process_cores()), 1);
    setenv("OMP_DYNAMIC", "false", 1);
    unsetenv("OMP_THREAD_LIMIT");
    *device = (struct device *)host;
    return true;
}

static void close_device(struct device *device)
{
    arena_free(&((struct host *)device)->scratch);
    free(device);
}

/* An overrun that leaves a buffer's guard bytes behind meets one of these. */
static size_t fence_size(void)
{
    return 16 * (size_t)sysconf(_SC_PAGESIZE);
}

static bool allocate(struct device *device, size_t size, struct memory **memory,
                     struct error *err)
{
    size_t fence = fence_size();
    char *start = mmap(NULL, size + 2 * fence, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    (void)device;
    if (start != MAP_FAILED &&
        mprotect(start + fence, size, PROT_READ | PROT_WRITE) == 0) {
        *memory = (struct memory *)(start + fence);
        return true;
    }
    error_format(err, EXIT_JOB_FAILED, -1, "cannot allocate %zu bytes", size);
    if (start != MAP_FAILED)
        munmap(start, size + 2 * fence);
    return false;
}

static void release(struct device *device, struct memory *memory, size_t size)
{
    (void)device;
    munmap((char *)memory - fence_size(), size + 2 * fence_size());
}

static bool write_memory(struct device *device, struct place to,
                         const void *from, size_t size, struct error *err)
{
    (void)device, (void)err;
    memcpy(address_of(to), from, size);
    return true;
}

static bool read_memory(struct device *device, void *to, struct place from,
                        size_t size, struct error *err)
{
    (void)device, (void)err;
    memcpy(to, address_of(from), size);
    return true;
}

static bool copy_memory(struct device *device, struct place to,
                        struct place from, size_t size, struct error *err)
{
    return write_memory(device, to, address_of(from), size, err);
}

static bool load(struct device *device, const char *artifact,
                 struct program **program, struct verdict *verdict,
                 struct error *err)
{
    struct arena *arena = fresh_scratch(device);
    struct library library;
    const char *cause;
    fenv_t ours;

    fegetenv(&ours);
    library.handle =
        dlopen(path_join(arena, ".", artifact), RTLD_NOW | RTLD_LOCAL);
    fegetenv(&library.floats);
    fesetenv(&ours);
    if (library.handle) {
        *program = memcpy(xmalloc(sizeof library), &library, sizeof library);
        return true;
    }
    cause = dlerror();
    /* A library that this machine lacks, no memory, or a noexec mount. */
    if (strstr(cause, "cannot open shared object") ||
        strstr(cause, "failed to map") || strstr(cause, "annot allocate"))
        return error_job(err, "cannot load a candidate: %s", cause);
    if (strstr(cause, artifact))
        cause = strstr(cause, artifact) + strlen(artifact);
    verdict->status = STATUS_RUN_FAILED;
    verdict->detail = arena_printf(arena, "cannot load the library: %s",
                                   cause + strspn(cause, ": "));
    return true;
}

static void unload(struct device *device, struct program *program)
{
    static const char *const runtimes[] = {"libgomp.so.1", "libomp.so.5",
                                           "libomp.so", "libiomp5.so"};

    (void)device;
    /* OpenMP's threads outlive the kernel, so their code must stay. */
    for (size_t i = 0; i < COUNT(runtimes); i++)
        dlopen(runtimes[i], RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
    dlclose(((struct library *)program)->handle);
    free(program);
}

/* dlsym also searches the C library, where `index` or `step` is no kernel. */
static void *own_symbol(void *handle, const char *name)
{
    void *address = dlsym(handle, name);
    struct link_map *ours, *owner;
    Dl_info info;

    if (address && dlinfo(handle, RTLD_DI_LINKMAP, &ours) == 0 &&
        dladdr1(address, &info, (void **)&owner, RTLD_DL_LINKMAP) &&
        owner != ours)
        return NULL;
    return address;
}

static void *find_kernel(struct arena *arena, const struct library *library,
                         const char *kernel)
{
    void *function = own_symbol(library->handle, kernel);
    void **entry =
        function ? NULL : dlsym(library->handle, c_entry_name(arena, kernel));

    return entry ? *entry : function;
}

static bool launch(struct device *device, struct program *program,
                   const struct sequence *sequence, double *ms,
                   struct verdict *verdict, struct error *err)
{
    const struct library *library = (struct library *)program;
    struct arena *arena = fresh_scratch(device);
    struct prepared_call **calls =
        NEW(arena, struct prepared_call *, sequence->ncalls);
    fenv_t ours;

    for (size_t i = 0; i < sequence->ncalls; i++) {
        const struct call *call = &sequence->calls[i];
        void *function = find_kernel(arena, library, call->kernel);

        if (!function) {
            verdict->status = STATUS_RUN_FAILED;
            verdict->detail = arena_printf(
                arena, "the source has no function '%s', or it is static",
                call->kernel);
            return true;
        }
        calls[i] = call_prepare(arena, function, call);
        if (!calls[i])
            return error_job(err, "libffi cannot call '%s'", call->kernel);
    }
    fegetenv(&ours);
    fesetenv(&library->floats);
    *ms = call_time(calls, sequence->ncalls, sequence->repeats);
    fesetenv(&ours);
    return true;
}

const struct driver driver_c = {
    .list = cpu_list,
    .describe = cpu_describe,
    .fingerprint = cpu_fingerprint,
    .open = open_device,
    .close = close_device,
    .in_process = true,
    .allocate = allocate,
    .release = release,
    .write = write_memory,
    .read = read_memory,
    .copy = copy_memory,
    .load = load,
    .unload = unload,
    .launch = launch,
};
