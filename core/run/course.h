/* How far a job has come, by the store alone: its baseline, its candidates so
 * far, and its race. Planning, proposing and reporting all read this. */
#pragma once

#include "core/run/job.h"

struct round {
    size_t first, count; /* in the course's candidates */
};

struct course {
    struct baseline_search baseline;
    struct candidate *candidates; /* in the order tried */
    size_t ncandidates;
    struct round *rounds; /* a known list is one round */
    size_t nrounds;
    size_t pending; /* candidates with work left */
    bool all_proposed;
    /* Unless all are proposed: where the next round's record belongs, or the
     * record that it stopped for lack of time. */
    struct key next_round, time_out;
    double spent_s; /* before the last round */

    /* Once all are proposed and the baseline works. */
    const struct candidate **entrants; /* most promising first */
    size_t nentrants;
    struct key race_key;
    bool raced;
    struct race_record race;
};

/* The job must be listed, and not skipped. */
bool course_look(struct job *job, struct course *course, struct error *err);
bool course_has_baseline(const struct course *course);
/* Whether nothing is left to do, for better or worse. */
bool course_is_over(const struct job *job, const struct course *course);

/* Picks the entrants, and looks their race up. */
void course_look_at_race(struct job *job, struct course *course);

/* How much worse `cost` is than `other`: the log of their ratio. An objective
 * may be 0 or less, and then it is their difference over their size. */
double cost_gap(double cost, double other);
