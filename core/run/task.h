/* One candidate of one problem with every expression worked out: what a worker
 * is sent, and what a measurement key covers. */
#pragma once

#include "core/backend.h"

/* Bytes in one buffer. */
#define BUFFER_LIMIT ((uint64_t)1 << 38)

struct argument {
    const char *name;
    enum type type;
    bool is_buffer;
    uint64_t scalar; /* its bytes come first */
    size_t count;
    enum role role;
    enum fill fill;
    double low, high;
    bool sorted;
    struct key file; /* for FILL_FILE */
    bool reset;
    enum check check; /* CHECK_NONE unless it is an output */
    size_t check_count;
    struct tolerance tolerance;
    const char *symbol;
    struct key expected_file; /* or zero */
};

struct launch {
    const char *kernel;
    uint32_t block[3], grid[3];
    size_t shared;
    size_t *arguments;
    size_t narguments;
};

struct task {
    const char *backend;
    struct key artifact; /* zero if nothing is compiled */
    struct key key;      /* of all the rest */
    struct argument *arguments;
    size_t narguments;
    struct launch *launches;
    size_t nlaunches;
    const char *script; /* for a driver with `run` */
};

/* Works out all but `artifact`, in the subject's arena. Without `for_worker`,
 * it skips what only a worker needs. */
bool task_make(const struct subject *subject, bool for_worker,
               struct task *task, struct error *err);
/* Writes the fields of its key as text. */
bool task_trace(const struct subject *subject, struct text *trace,
                struct error *err);

/* Stands for the bytes that the buffer starts with. */
void argument_hash_content(const struct argument *argument,
                           struct hasher *hasher);
