/* Backtracking over some variables in a fixed order, each test being made as
 * soon as its variables are bound. */
#pragma once

#include "core/space/packed.h"
#include "core/space/program.h"

struct tests {
    const struct test **items;
    size_t count;
};

/* A test as one walk makes it. */
struct check {
    const struct test *test;
    struct variables order;
    struct program *program; /* or NULL */
    uint8_t *outcomes;       /* its truth table, filled as met; or NULL */
    uint8_t *row;            /* in it, for the values of the last variable */
};

struct level {
    size_t variable;
    bool has_choices;      /* it depends on variables that come before */
    struct check **checks; /* those that this variable completes */
    size_t nchecks;
    struct open_check {
        struct check *check;
        size_t nbound;
    } * open; /* those that the levels above began and did not complete */
    size_t nopen;
};

struct walk {
    struct model *model;
    struct level *levels;
    size_t nlevels;
    bool lenient; /* a doubt is no error: for counts that only explain */
    /* It stops after `budget` work, or at `max_rows` if told to. */
    uint64_t work, budget;
    bool stopped;
    struct packed *rows; /* if set, gets the first `max_rows` valid points */
    size_t max_rows;
    bool stop_at_max_rows;
    /* The number of valid points under each state of the open checks. */
    struct map memo;
    size_t memo_limit; /* 0: none is kept */
};

/* Each test reads at least one of `order`, and no other variable. */
struct walk *walk_new(struct model *model, struct variables order,
                      struct tests tests);

/* The indices to try at `depth`; all of the axis if `items` is NULL. */
struct choices walk_choices(const struct walk *walk, size_t depth);

/* Binds the variable at `depth`, and gives whether no check fails. Sets
 * `*doubt` to a test that could not be evaluated. */
bool walk_try(struct walk *walk, size_t depth, uint32_t index,
              const struct test **doubt);

/* Allows `budget` more work. */
void walk_allow(struct walk *walk, double budget);

/* The number of valid points that extend the levels above `depth`. It means
 * nothing if `walk->stopped` is set afterwards. */
double walk_count(struct walk *walk, size_t depth, const struct test *doubt);

static inline uint32_t choice_at(const struct choices *choices, size_t i)
{
    return choices->items ? choices->items[i] : (uint32_t)i;
}

/* sample.c */

struct estimate {
    double valid, work; /* of a whole walk, without a memo */
};

/* From random paths down the tree (Knuth's method), until `budget` is spent. */
struct estimate walk_estimate(struct walk *walk, double budget);

/* Each sets the walk's variables in the model's point to a valid point. This
 * one is uniform, and needs a walk that can be counted. */
bool walk_draw(struct walk *walk, double valid, struct random *random);
/* Close to uniform. False if it found none within `budget`. */
bool walk_hunt(struct walk *walk, double budget, struct random *random);
