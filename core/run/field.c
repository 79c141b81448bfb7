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
/* Standard errors: the usual ones, and on top what a candidate has of its own.
 */
static const double ERRORS_OF_DOUBT = 4, OWN_ERRORS = 2;

struct hopeful {
    const struct candidate *candidate;
    struct key config;
    double gap; /* to the leader, at the least */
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

/* Noise comes in bursts, and those that met one can be far off either way. */
static double own_doubt(const struct candidate *candidate, double usual_noise)
{
    double noise = candidate->timing.noise;

    return isfinite(noise) ? OWN_ERRORS * fmax(noise - usual_noise, 0) : 0;
}

/* The best that some candidate surely reaches. */
static double leading_cost(const struct course *course, double noise)
{
    double best = course->baseline.candidate.cost;

    for (size_t i = 0; i < course->ncandidates; i++) {
        const struct candidate *it = &course->candidates[i];
        double cost = fmax(it->cost, it->shifted_cost);

        best = fmin(best, cost + fabs(cost) * expm1(own_doubt(it, noise)));
    }
    return best;
}

static size_t list_hopefuls(struct job *job, const struct course *course,
                            double noise, double widest,
                            struct hopeful **hopefuls)
{
    double best = leading_cost(course, noise);
    size_t count = 0;

    for (size_t i = 0; i < course->ncandidates; i++) {
        const struct candidate *it = &course->candidates[i];
        struct bindings config = job_bindings(job, it->config);
        double gap = cost_gap(lowest_cost(it), best) - own_doubt(it, noise);

        if (!isnan(it->cost) && gap < widest)
            PUSH(job->arena, *hopefuls, count) =
                (struct hopeful){it, bindings_key(&config), gap};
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
    double noise = usual_noise(job, course);
    double doubt = GAP_OF_A_TIE + ERRORS_OF_DOUBT * M_SQRT2 * noise;
    struct hopeful *hopefuls = NULL;
    size_t count = list_hopefuls(job, course, noise,
                                 fmax(doubt, GAP_FOR_A_PLACE), &hopefuls);

    for (size_t i = 0; i < count; i++) {
        const struct candidate *candidate = hopefuls[i].candidate;
        size_t places =
            finalists * (hopefuls[i].gap < doubt ? FIELD_PER_FINALIST : 1);

        if (course->nentrants < places && !is_twin(course, candidate))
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
