/* The half of a back end that works in the worker. A driver either moves bytes
 * and launches kernels, which the runtime then checks and times, or has `run`
 * and supplies its own times. */
#pragma once

#include "core/base/error.h"
#include "core/device.h"
#include "core/types.h"
#include "core/verdict.h"

/* Each driver casts these to types of its own. */
struct device;
struct memory;
struct program;

/* A place in device memory. */
struct place {
    struct memory *memory;
    size_t offset;
};

struct call_argument {
    enum type type;
    struct place place; /* a buffer, at a multiple of 4096; or, if NULL: */
    const void *scalar;
};

struct call {
    const char *kernel; /* as the source spells it */
    uint32_t block[3], grid[3];
    size_t shared;
    const struct call_argument *arguments;
    size_t narguments;
};

/* Kernels that are timed as one. */
struct sequence {
    const struct call *calls;
    size_t ncalls;
    size_t repeats;  /* of the whole list, back to back */
    bool cold_cache; /* flush it first, outside the timing */
};

/* An element passes if it equals the expected one, both are NaN, or the
 * expected one is finite and |got - want| <= absolute + relative * |want|. */
struct comparison {
    struct place got, want; /* aligned to the element's size, no more */
    enum type type;
    size_t count;
    double relative, absolute;
};

/* One candidate of a driver that has `run`. */
struct errand {
    const char *script;   /* from the back end's describe_run */
    const char *artifact; /* an executable file here; NULL if none is built */
    struct key key;       /* the same for the same script and artifact */
};

struct run_request {
    struct errand errand;
    bool verify;                    /* check its output too */
    const struct errand *reference; /* under REFERENCE_BASELINE, if verifying */
    double timeout_s;
    const char *folder; /* for scratch files; lasts as long as the worker */
    /* A local copy of a file that inputs_hash saw; NULL on failure. */
    const char *(*fetch)(struct key key, struct error *err);
    struct arena *arena; /* for the verdict's detail */
};

/* False means that the device or the machine failed. A candidate's own failure
 * returns true, and sets the verdict (which starts as ok). */
struct driver {
    /* Adds the names of this machine's devices; none is no error. */
    bool (*list)(struct arena *arena, struct strings *uris, struct error *err);
    /* Fills all of `info` but uri, is_remote and host_target. `uri` has no
     * remote part; one that is not this driver's is bad input. It should not
     * cost a context. */
    bool (*describe)(struct arena *arena, const char *uri,
                     struct device_info *info, struct error *err);
    /* Optional. Hashes whatever could change the two answers above within one
     * boot (variables, driver files), without starting a driver. */
    void (*fingerprint)(struct hasher *hasher);

    bool (*open)(const char *uri, struct device **device, struct error *err);
    void (*close)(struct device *device);
    /* Optional. Adds what disturbs timings now: other users, throttling. */
    void (*health)(struct device *device, struct arena *arena,
                   struct strings *warnings);

    bool (*run)(struct device *device, const struct run_request *request,
                double *ms, struct verdict *verdict, struct error *err);

    /* Kernels run in our address space, and a `struct memory *` is the address.
     * The runtime then loads and launches only in forks. */
    bool in_process;
    size_t max_repeats; /* in one sequence; 0: no limit */

    /* Aligned to 256 bytes or more. */
    bool (*allocate)(struct device *device, size_t size, struct memory **memory,
                     struct error *err);
    void (*release)(struct device *device, struct memory *memory, size_t size);
    bool (*write)(struct device *device, struct place to, const void *from,
                  size_t size, struct error *err);
    bool (*read)(struct device *device, void *to, struct place from,
                 size_t size, struct error *err);
    bool (*copy)(struct device *device, struct place to, struct place from,
                 size_t size, struct error *err);
    /* Optional. Whether every element passes, without a copy to the host. */
    bool (*compare)(struct device *device, const struct comparison *comparison,
                    bool *passes, struct error *err);

    /* A verdict's detail lives until the next call on this device. */
    bool (*load)(struct device *device, const char *artifact,
                 struct program **program, struct verdict *verdict,
                 struct error *err);
    void (*unload)(struct device *device, struct program *program);
    /* Optional. Copies to a variable of the program. */
    bool (*set_symbol)(struct device *device, struct program *program,
                       const char *name, struct place from, size_t size,
                       struct verdict *verdict, struct error *err);
    /* Runs the sequence to its end; `*ms` is for all its repeats. It may hang
     * or crash: the worker guards it. */
    bool (*launch)(struct device *device, struct program *program,
                   const struct sequence *sequence, double *ms,
                   struct verdict *verdict, struct error *err);
    /* Optional. After a failed candidate: whether a new worker is needed. */
    bool (*is_spoiled)(struct device *device);
};
