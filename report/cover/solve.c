#include "report/cover/solve.h"

#include "core/base/clock.h"
#include "report/cover/bound.h"
#include "report/cover/cbc.h"
#include "report/cover/walk.h"

/* The local search's updates: for each member of a set, and in one go. */
enum {
    EFFORT_PER_MEMBER = 400,
    EFFORT_SLICE = 2000000,
};

/* Sets that share no item with the other parts. */
struct part {
    struct sets sets, holders;
    struct walk *walk;
    struct bound bound;
    struct solution solution;
};

struct solver {
    struct arena *arena;
    struct part *parts;
    size_t nparts;
    struct choice taken; /* by the reductions */
    size_t size, bound;  /* of the whole */
    size_t enough;
};

static void add_ids(struct arena *arena, struct choice *ids,
                    const struct sets *sets, struct choice indices)
{
    for (size_t i = 0; i < indices.count; i++)
        PUSH(arena, ids->sets, ids->count) = sets->ids[indices.sets[i]];
}

static void offer(struct solver *s, struct part *part, struct choice ids)
{
    struct choice *best = &part->solution.choice;

    if (best->count && ids.count >= best->count)
        return;
    s->size += ids.count - best->count;
    *best = ids;
}

static void offer_walk(struct solver *s, struct part *part)
{
    struct choice ids = {0};

    add_ids(s->arena, &ids, &part->sets, walk_best(part->walk));
    offer(s, part, ids);
}

static void raise_bound(struct solver *s, struct part *part, size_t bound)
{
    if (bound > part->solution.choice.count)
        bound = part->solution.choice.count;
    if (bound <= part->solution.bound)
        return;
    s->bound += bound - part->solution.bound;
    part->solution.bound = bound;
}

static bool is_settled(const struct solver *s, const struct part *part)
{
    return part->solution.bound == part->solution.choice.count ||
           (s->enough && (s->size <= s->enough || s->bound > s->enough));
}

static void start_part(struct solver *s, struct part *part)
{
    part->holders = sets_transpose(s->arena, &part->sets);
    part->walk = walk_start(s->arena, &part->sets, &part->holders);
    offer_walk(s, part);
    raise_bound(s, part, 1);
}

static void estimate(struct solver *s, struct part *part, double deadline_ms)
{
    uint64_t members = part->sets.starts[part->sets.nsets];
    double half_ms = (clock_ms() + deadline_ms) / 2;

    part->bound =
        bound_find(s->arena, &part->sets, part->solution.choice.count, half_ms);
    raise_bound(s, part, bound_round(part->bound.size));
    if (is_settled(s, part))
        return;
    walk_on(part->walk, part->solution.bound, EFFORT_PER_MEMBER * members,
            deadline_ms);
    offer_walk(s, part);
}

/* What is left to search for a cover of at most `limit` sets. False if there
 * can be none. */
static bool narrow(struct arena *arena, const struct part *part, size_t limit,
                   double deadline_ms, struct sets *rest, struct choice *taken)
{
    bool *gone = NEW(arena, bool, part->sets.nsets);

    for (size_t set = 0; set < part->sets.nsets; set++)
        gone[set] =
            bound_round(part->bound.size + part->bound.penalties[set]) > limit;
    *rest = sets_without(arena, &part->sets, gone, NULL);
    return sets_reduce(arena, rest, deadline_ms, taken) &&
           taken->count + (rest->nitems > 0) <= limit;
}

/* In case CBC does not finish. If it does, its answer stands, so that the
 * result does not depend on which of the two was quicker. */
static void walk_meanwhile(struct part *part, const struct cbc_job *job,
                           double deadline_ms)
{
    double end_ms = clock_ms() + (deadline_ms - clock_ms()) / 4;
    size_t goal = part->solution.bound;

    for (int i = 0; job ? !cbc_has_ended(job) : i < 100; i++) {
        if (clock_ms() >= end_ms || walk_best(part->walk).count <= goal)
            break;
        walk_on(part->walk, goal, EFFORT_SLICE, end_ms);
    }
}

static void prove(struct solver *s, struct part *part, double deadline_ms)
{
    size_t limit = part->solution.choice.count - 1;
    size_t others = s->bound - part->solution.bound;
    struct choice ids = {0};
    struct cbc_answer answer = {.found = true, .finished = true};
    struct sets rest;

    if (s->enough && s->enough - others < limit)
        limit = s->enough - others;
    if (!narrow(s->arena, part, limit, deadline_ms, &rest, &ids)) {
        raise_bound(s, part, limit + 1);
        return;
    }

    size_t ntaken = ids.count;

    if (rest.nitems) {
        struct cbc_job *job =
            cbc_start_cover(s->arena, &rest, limit - ntaken, deadline_ms);

        walk_meanwhile(part, job, deadline_ms);
        answer = cbc_finish(s->arena, job);
    }
    add_ids(s->arena, &ids, &rest, answer.choice);
    if (answer.found)
        offer(s, part, ids);
    if (answer.finished) {
        raise_bound(s, part, limit + 1);
    } else {
        offer_walk(s, part);
        raise_bound(s, part, ntaken + bound_round(answer.bound));
    }
}

/* Runs `step` on each open part, with an even share of the time that is left.
 */
static void each_open_part(struct solver *s, double deadline_ms,
                           void (*step)(struct solver *, struct part *, double))
{
    size_t open = 0;

    for (size_t i = 0; i < s->nparts; i++)
        open += !is_settled(s, &s->parts[i]);
    for (size_t i = 0; i < s->nparts && open; i++) {
        double now = clock_ms();

        if (!is_settled(s, &s->parts[i]))
            step(s, &s->parts[i], now + (deadline_ms - now) / open--);
    }
}

struct solution solve_cover(struct arena *arena, const struct sets *sets,
                            size_t enough, double deadline_ms)
{
    struct arena scratch = {0};
    struct solver s = {.arena = &scratch, .enough = enough};
    struct solution whole = {0};
    struct sets rest = *sets, *parts;

    sets_reduce(&scratch, &rest, (clock_ms() + deadline_ms) / 2, &s.taken);
    s.size = s.bound = s.taken.count;
    s.nparts = sets_split(&scratch, &rest, &parts);
    s.parts = NEW(&scratch, struct part, s.nparts + 1);
    for (size_t i = 0; i < s.nparts; i++) {
        s.parts[i].sets = parts[i];
        start_part(&s, &s.parts[i]);
    }
    each_open_part(&s, deadline_ms, estimate);
    each_open_part(&s, deadline_ms, prove);

    for (size_t i = 0; i <= s.nparts; i++) {
        struct choice ids = i < s.nparts ? s.parts[i].solution.choice : s.taken;

        for (size_t j = 0; j < ids.count; j++)
            PUSH(arena, whole.choice.sets, whole.choice.count) = ids.sets[j];
    }
    whole.bound = s.bound;
    arena_free(&scratch);
    return whole;
}

/* Adds the set that holds the most new items, and returns how many. */
static size_t add_greedily(struct arena *arena, const struct sets *sets,
                           bool *covered, struct choice *choice)
{
    size_t best = 0, most = 0;

    for (size_t set = 0; set < sets->nsets; set++) {
        size_t gain = 0;

        EACH_MEMBER (item, sets, set)
            gain += !covered[*item];
        if (gain > most) {
            most = gain;
            best = set;
        }
    }
    if (!most)
        return 0;
    PUSH(arena, choice->sets, choice->count) = best;
    EACH_MEMBER (item, sets, best)
        covered[*item] = true;
    return most;
}

struct choice solve_most(struct arena *arena, const struct sets *sets,
                         size_t limit, double deadline_ms, bool *optimal)
{
    bool *covered = NEW(arena, bool, sets->nitems + 1);
    struct choice indices = {0}, ids = {0};
    size_t known = 0;

    while (indices.count < limit && known < sets->nitems)
        known += add_greedily(arena, sets, covered, &indices);
    *optimal = limit == 1 || known == sets->nitems;
    if (!*optimal) {
        struct cbc_answer answer = cbc_finish(
            arena, cbc_start_most(arena, sets, limit, known, deadline_ms));

        *optimal = answer.finished;
        if (answer.found)
            indices = answer.choice;
    }
    add_ids(arena, &ids, sets, indices);
    return ids;
}
