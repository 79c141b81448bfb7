/* Who enters the race: all that the screen cannot tell from its leader. */
#include "core/run/course.h"

#include "core/stats.h"

#include <math.h>
#include <stdlib.h>

/* The race first halves a larger field; this many for each finalist may start.
 */
enum {
    FIELD_PER_FINALIST = 16
};

/* Gaps to the leader. Within the first, a finalist's place is filled even if
 * the screen looks sure, since a machine may have drifted unseen. */
static const double GAP_FOR_A_PLACE = 0.25, GAP_OF_A_TIE = 0.01;
static const double ERRORS_OF_DOUBT = 4;

struct hopeful {
    const struct candidate *candidate;
    struct key config;
};

double cost_gap(double cost, double other)
{
    if (cost > 0 && other > 0)
        return log(cost / other);
    if (cost == other)
        return 0;
    return (cost - other) / fmax(fabs(cost), fabs(other));
}

static double lowest_cost(const struct candidate *candidate)
{
    return fmin(candidate->cost, candidate->shifted_cost);
}

static int compare_hopefuls(const void *left, const void *right)
{
    const struct hopeful *a = left, *b = right;

    if (lowest_cost(a->candidate) != lowest_cost(b->candidate))
        return lowest_cost(a->candidate) < lowest_cost(b->candidate) ? -1 : 1;
    return key_compare(a->config, b->config);
}

/* A few heats say little of one candidate's noise, and much of the machine's.
 */
static double usual_noise(struct job *job, const struct course *course)
{
    double *noises = NEW(job->arena, double, course->ncandidates);
    size_t count = 0;

    for (size_t i = 0; i < course->ncandidates; i++) {
        const struct candidate *candidate = &course->candidates[i];

        if (!isnan(candidate->cost) && isfinite(candidate->timing.noise))
            noises[count++] = candidate->timing.noise;
    }
    return count ? stats_median(noises, count) : GAP_OF_A_TIE;
}

static void look_at_shifts(struct job *job, struct course *course)
{
    for (size_t i = 0; i < course->ncandidates; i++) {
        struct candidate *it = &course->candidates[i];
        double shift = isnan(it->cost)
                           ? 1
                           : shift_find(job->log, &job->scratch,
                                        shift_key(it->key, &it->timing));

        it->shifted_cost = shift == 1
                               ? it->cost
                               : job_cost(job, it->config, it->time_ms / shift);
        arena_reset(&job->scratch);
    }
}

/* The best that some candidate surely reaches. */
static double leading_cost(const struct course *course)
{
    double best = course->baseline.candidate.cost;

    for (size_t i = 0; i < course->ncandidates; i++)
        best = fmin(best, fmax(course->candidates[i].cost,
                               course->candidates[i].shifted_cost));
    return best;
}

static size_t list_hopefuls(struct job *job, const struct course *course,
                            double best, double widest,
                            struct hopeful **hopefuls)
{
    size_t count = 0;

    for (size_t i = 0; i < course->ncandidates; i++) {
        const struct candidate *candidate = &course->candidates[i];
        struct bindings config = job_bindings(job, candidate->config);

        if (!isnan(candidate->cost) &&
            cost_gap(lowest_cost(candidate), best) < widest)
            PUSH(job->arena, *hopefuls, count) =
                (struct hopeful){candidate, bindings_key(&config)};
    }
    if (count)
        qsort(*hopefuls, count, sizeof **hopefuls, compare_hopefuls);
    return count;
}

/* Twins are one experiment, so only the first of them runs. */
static bool is_twin(const struct course *course,
                    const struct candidate *candidate)
{
    const struct candidate *baseline = &course->baseline.candidate;

    if (key_equal(candidate->key, baseline->key) &&
        candidate->cost >= baseline->cost)
        return true;
    for (size_t i = 0; i < course->nentrants; i++)
        if (key_equal(candidate->key, course->entrants[i]->key))
            return true;
    return false;
}

static void pick_entrants(struct job *job, struct course *course)
{
    size_t finalists = job->stage->search.finalists;
    double best = leading_cost(course), noise = usual_noise(job, course);
    double doubt = GAP_OF_A_TIE + ERRORS_OF_DOUBT * M_SQRT2 * noise;
    struct hopeful *hopefuls = NULL;
    size_t count = list_hopefuls(job, course, best,
                                 fmax(doubt, GAP_FOR_A_PLACE), &hopefuls);

    for (size_t i = 0; i < count; i++) {
        const struct candidate *candidate = hopefuls[i].candidate;
        bool in_doubt = cost_gap(lowest_cost(candidate), best) < doubt;

        if (course->nentrants >=
            finalists * (in_doubt ? FIELD_PER_FINALIST : 1))
            break;
        if (!is_twin(course, candidate))
            PUSH(job->arena, course->entrants, course->nentrants) = candidate;
    }
}

static void hash_entrant(struct hasher *hasher,
                         const struct candidate *candidate)
{
    hash_key(hasher, "entrant", candidate->key);
    hash_int(hasher, "epoch", candidate->timing.epoch);
    /* The cost stands for the objective. */
    hash_double(hasher, "cost", candidate->cost);
}

void course_look_at_race(struct job *job, struct course *course)
{
    struct hasher hasher = hasher_start(job->arena, "race 1");

    look_at_shifts(job, course);
    pick_entrants(job, course);
    hash_int(&hasher, "finalists", (int64_t)job->stage->search.finalists);
    hash_entrant(&hasher, &course->baseline.candidate);
    for (size_t i = 0; i < course->nentrants; i++)
        hash_entrant(&hasher, course->entrants[i]);
    course->race_key = hasher_key(&hasher);
    course->raced = race_find(job->log, job->arena, course->race_key,
                              job->stage->run_timeout_s, &course->race);
}
