/* Programs that stay warm between edges. Each is held by a keeper, `ctuner-run
 * keep`, which lends its pipes to one edge at a time. The keeper kills it, with
 * all that it started, when the owner ends or a borrower dies. */
#pragma once

#include "core/base/hash.h"
#include "core/base/process.h"

struct resident {
    struct key name;         /* tells it from the owner's others */
    struct process_id owner; /* it does not outlive this one */
    const char *const *argv;
    /* ssh or srun: it is asked to end before it is killed, and gets no TMPDIR
     * of its own. */
    bool is_remote;
    double idle_s; /* it ends if nobody borrows it for so long; 0: never */
};

struct loan {
    int to, from; /* its standard input and output */
    bool is_new;  /* nobody has borrowed it before */
    int keeper;
};

/* Starts it if it is not there, and waits for any other borrower. If we die,
 * the keeper holds on to `holder` (of locks; or -1) until it has killed it. */
bool keeper_borrow(struct arena *arena, const struct resident *resident,
                   int holder, struct loan *loan, struct error *err);
void keeper_return(struct loan *loan);
/* Ends the loan and the program. Says how it ended ("exited with status 1"),
 * followed by the last of its standard error. */
const char *keeper_end(struct arena *arena, struct loan *loan);

/* Starts it if it is not there. False until it has printed or ended. */
bool keeper_is_ready(struct arena *arena, const struct resident *resident);
/* The same, but it starts nothing. */
bool keeper_is_warm(struct arena *arena, const struct resident *resident);
/* Tells it to end, if it is there. Gives a socket to wait on, or -1. */
int keeper_give_notice(struct arena *arena, const struct resident *resident);
/* Ends those of `residents` that are there, and waits for them. */
void keeper_dismiss(struct arena *arena, const struct resident *residents,
                    size_t count);

bool keep_main(struct arena *arena, const char *const *argv, struct error *err);
