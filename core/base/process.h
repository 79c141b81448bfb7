/* The one door for child processes. No shell reads a command, and nothing that
 * a command starts outlives it or us, even if we are killed. */
#pragma once

#include "core/base/error.h"

#include <sys/types.h>

enum {
    PROCESS_OUTPUT_LIMIT = 1 << 20
};

struct command {
    const char *const *argv; /* ends with NULL; PATH is searched */
    const char *folder;      /* NULL: ours */
    const char *const *env;  /* "NAME=value" sets, "NAME" unsets; or NULL */
    struct bytes input;      /* standard input */
    double timeout_s;        /* 0: none */
    size_t output_limit;     /* a stream; 0: PROCESS_OUTPUT_LIMIT */
    bool merge_output;       /* standard error goes into `out` too */
    /* It has succeeded once it has printed and closed its output, and is left
     * to end by itself: a GPU's driver is slow to let go. */
    bool ends_with_output;
    /* Before it is killed, it gets SIGTERM, and all that it started get this
     * long to end: srun must give its allocation back. */
    double notice_s;
    /* If set, a copy of this process calls this and exits with what it gives.
     * No program is started, and argv[0] only names it in messages. */
    int (*function)(void *context);
    void *context;
};

enum process_end {
    PROCESS_EXITED,
    PROCESS_SIGNALLED,
    PROCESS_TIMED_OUT,
};

struct process_result {
    enum process_end end;
    int code; /* the exit status or the signal */
    double wall_ms;
    struct bytes out, err; /* past the limit, the start and the end of each */
};

/* Runs `command` to its end. Fails only if it could not be started. */
bool process_run(struct arena *arena, const struct command *command,
                 struct process_result *result, struct error *err);
/* Runs `argv` with our own terminal, and leaves Ctrl-C to it. */
bool process_foreground(struct arena *arena, const char *const *argv,
                        struct process_result *result, struct error *err);
bool process_succeeded(const struct process_result *result);
/* "exited with status 3", "died of SIGSEGV (Segmentation fault)". */
const char *process_describe(struct arena *arena,
                             const struct process_result *result);
/* Whether the machine ended it, not the program: a kill from outside, a full
 * disk, no memory. Such an outcome must not be stored. */
bool process_hit_by_machine(const struct process_result *result);

/* A command that stays, with pipes to its standard streams. */
struct child {
    pid_t guard; /* the process that cleans up after it */
    int in, out, err;
    int report; /* readable once it has ended */
};

/* Ignores the command's input, timeout and limit. `err` is -1 if merged. */
bool child_start(const struct command *command, struct child *child,
                 struct error *err);
/* Waits up to `grace_s` for its end, then kills it with all that it started.
 * Closes the pipes that are not -1. `result` (no output) may be NULL. */
void child_stop(struct child *child, double grace_s,
                struct process_result *result);
/* Closes the pipes, and does not wait. It still ends with us. */
void child_leave(struct child *child);

/* Makes orphaned descendants our children, for process_kill_children. */
void process_adopt_orphans(void);
/* Kills and reaps every child, and each orphan that this leaves. */
void process_kill_children(void);
/* Asks for `signal` when our parent ends. */
void process_follow_parent(int signal);
/* For an edge: ends it with its ninja, even one that has ended already. */
void process_follow_ninja(void);

/* Closes every descriptor above standard error but `keep` (-1: none). */
void process_close_others(int keep);

/* A process, told apart from a later one with the same number. */
struct process_id {
    pid_t pid;
    uint64_t started; /* 0: no such process */
};

struct process_id process_identify(pid_t pid);
bool process_alive(struct process_id id);

/* The cores that we may run on. */
int process_cores(void);
