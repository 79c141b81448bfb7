/* One driver for CUDA and HIP. All of a device's work goes through one stream,
 * so it happens in the order asked. */
#pragma once

#include "backends/gpu/api.h"
#include "backends/gpu/library.h"
#include "core/driver.h"

struct gpu;

/* What differs between the two. A function that gives an int gives a status. */
struct vendor {
    const char *scheme;
    struct gpu_api *api;
    /* Fills `api` and the vendor's own calls. */
    bool (*import)(void *library, struct error *err);
    const struct traces *traces;
    /* Device attributes. */
    int cores, max_threads, max_shared, cache_size;

    /* The status's name and meaning. */
    void (*explain)(int status, char *text, size_t size);
    /* More statuses that a candidate earns by itself; ends with 0. */
    const int *candidate_faults;
    /* Fills target, driver and identity. */
    int (*describe)(struct arena *arena, int handle, struct device_info *info);
    /* Makes the device current; `leave` (optional) undoes even half of that. */
    int (*enter)(struct gpu *gpu);
    void (*leave)(struct gpu *gpu);

    /* Optional. Readies a kernel for `call`, or refuses with gpu_blame. */
    bool (*prepare)(struct gpu *gpu, void *function, const struct call *call,
                    struct verdict *verdict);
    /* Optional. Between these two the stream starts nothing that is queued, so
     * that the host's pace stays out of a time. */
    int (*hold)(struct gpu *gpu);
    void (*let_go)(struct gpu *gpu);
};

/* The `struct device` of both. */
struct gpu {
    const struct vendor *vendor;
    const struct gpu_api *api;
    struct arena arena;
    struct device_info info;
    int handle;
    void *stream, *start, *stop;
    uint64_t sweep; /* memory that is written to empty the cache, or 0 */
    size_t sweep_size;
    void *own;           /* the vendor's */
    struct arena launch; /* reset at each */
    char detail[1024];
};

bool gpu_list(const struct vendor *vendor, struct arena *arena,
              struct strings *uris, struct error *err);
bool gpu_describe(const struct vendor *vendor, struct arena *arena,
                  const char *uri, struct device_info *info, struct error *err);
bool gpu_open(const struct vendor *vendor, const char *uri,
              struct device **device, struct error *err);
void gpu_close(struct device *device);
bool gpu_is_spoiled(struct device *device);

bool gpu_allocate(struct device *device, size_t size, struct memory **memory,
                  struct error *err);
void gpu_release(struct device *device, struct memory *memory, size_t size);
bool gpu_write(struct device *device, struct place to, const void *from,
               size_t size, struct error *err);
bool gpu_read(struct device *device, void *to, struct place from, size_t size,
              struct error *err);
bool gpu_copy(struct device *device, struct place to, struct place from,
              size_t size, struct error *err);

bool gpu_load(struct device *device, const char *artifact,
              struct program **program, struct verdict *verdict,
              struct error *err);
void gpu_unload(struct device *device, struct program *program);
bool gpu_set_symbol(struct device *device, struct program *program,
                    const char *name, struct place from, size_t size,
                    struct verdict *verdict, struct error *err);
bool gpu_launch(struct device *device, struct program *program,
                const struct sequence *sequence, double *ms,
                struct verdict *verdict, struct error *err);

/* The members of a `struct driver` that both fill alike. More repeats than
 * these could fill the queue of a stream that is held. */
#define GPU_DRIVER_MEMBERS                                                     \
    .close = gpu_close, .is_spoiled = gpu_is_spoiled, .max_repeats = 64,       \
    .allocate = gpu_allocate, .release = gpu_release, .write = gpu_write,      \
    .read = gpu_read, .copy = gpu_copy, .load = gpu_load,                      \
    .unload = gpu_unload, .set_symbol = gpu_set_symbol, .launch = gpu_launch

static inline uint64_t gpu_address(struct place place)
{
    return (uint64_t)(uintptr_t)place.memory + place.offset;
}

/* True if `status` is GPU_OK, else the machine's error: "cannot WHAT: ...". */
bool gpu_check(const struct vendor *vendor, int status, const char *what,
               struct error *err);
/* Makes the verdict run_failed, and gives false. */
bool gpu_blame(struct gpu *gpu, struct verdict *verdict, const char *format,
               ...) PRINTF_LIKE(3, 4);
/* For a failed call on a candidate's behalf: blames the candidate for `what`
 * and gives true, or blames the machine and gives false. */
bool gpu_judge(struct gpu *gpu, int status, const char *what,
               struct verdict *verdict, struct error *err);
