/* Random paths through a walk: to estimate its size, and to draw points. */
#include "core/space/walk.h"

#include <math.h>

/* The work of the first stage of a hunt, and the paths that share a stage. */
enum {
    FIRST_STAGE = 2048,
    PATHS = 16
};

static size_t axis_size(const struct walk *walk, size_t depth)
{
    return walk->model->axes[walk->levels[depth].variable].count;
}

static void probe(struct walk *walk, struct random *random,
                  struct estimate *sum)
{
    const struct test *doubt = NULL;
    double weight = 1;

    for (size_t depth = 0; depth < walk->nlevels; depth++) {
        struct choices choices = walk_choices(walk, depth);
        uint64_t before = walk->work;
        size_t passed = 0;
        uint32_t chosen = 0;

        for (size_t i = 0; i < choices.count; i++)
            if (walk_try(walk, depth, choice_at(&choices, i), &doubt) &&
                random_below(random, ++passed) == 0)
                chosen = choice_at(&choices, i);
        sum->work += weight * (double)(walk->work - before);
        if (!passed)
            return;
        weight *= (double)passed;
        walk->model->point[walk->levels[depth].variable] = chosen;
    }
    sum->valid += weight;
}

struct estimate walk_estimate(struct walk *walk, double budget)
{
    struct estimate sum = {0};
    struct random random = {1};
    double paths = 0;

    walk_allow(walk, budget);
    do {
        probe(walk, &random, &sum);
        walk->work++;
        paths++;
    } while (!walk->stopped && walk->work < walk->budget);
    return (struct estimate){sum.valid / paths, sum.work / paths};
}

/* Tries the values from `depth` down in a random order, until a point is found
 * or `walk->work` reaches `end`. */
static bool complete(struct walk *walk, size_t depth, const struct test *doubt,
                     uint64_t end, struct random *random)
{
    /* Each is longer than any axis, so a step by it meets every value. */
    static const uint32_t primes[] = {15485863,  32452843,  49979687,
                                      67867967,  86028121,  104395301,
                                      122949823, 141650939, 179424673};

    if (depth == walk->nlevels) {
        if (doubt)
            model_report(walk->model, doubt);
        return true;
    }

    struct choices choices = walk_choices(walk, depth);
    size_t count = choices.count;

    if (!count)
        return false;

    size_t at = random_below(random, count);
    size_t step = primes[random_below(random, COUNT(primes))] % count;

    for (size_t i = 0; i < count && walk->work < end && !walk->stopped; i++) {
        const struct test *below = doubt;

        if (walk_try(walk, depth, choice_at(&choices, at), &below) &&
            complete(walk, depth + 1, below, end, random))
            return true;
        at += at + step < count ? step : step - count;
    }
    return false;
}

/* Draws the levels above `cut` blindly, and searches the rest. */
static bool try_path(struct walk *walk, size_t cut, uint64_t work,
                     struct random *random)
{
    const struct test *doubt = NULL;

    walk->work++;
    for (size_t depth = 0; depth < cut; depth++)
        if (!walk_try(walk, depth, random_below(random, axis_size(walk, depth)),
                      &doubt))
            return false;
    return complete(walk, cut, doubt, walk->work + work, random);
}

/* Blind draws are uniform but may never hit, and a search always ends but
 * favours sparse regions. So each stage searches one more level. */
static bool hunt_round(struct walk *walk, double most, struct random *random)
{
    double below = 1;

    for (size_t cut = walk->nlevels + 1; cut-- > 0;) {
        below *= cut < walk->nlevels ? (double)axis_size(walk, cut) : 1;

        uint64_t path = (uint64_t)fmin(8 * below, most);
        uint64_t end = walk->work + FIRST_STAGE + PATHS / 2 * path;

        while (walk->work < end && !walk->stopped)
            if (try_path(walk, cut, path, random))
                return true;
    }
    return false;
}

bool walk_hunt(struct walk *walk, double budget, struct random *random)
{
    walk_allow(walk, budget);
    for (uint64_t most = FIRST_STAGE; !walk->stopped; most *= 4)
        if (hunt_round(walk, (double)most, random))
            return !walk->model->failed;
    return false;
}

/* Picks a value with the chance of its share of the `total` points below, and
 * gives the number under it. */
static double draw_level(struct walk *walk, size_t depth, double total,
                         struct random *random)
{
    struct choices choices = walk_choices(walk, depth);
    double left = random_unit(random) * total, under = 0;
    uint32_t chosen = 0;

    for (size_t i = 0; i < choices.count && left >= 0; i++) {
        const struct test *doubt = NULL;
        double count = walk_try(walk, depth, choice_at(&choices, i), &doubt)
                           ? walk_count(walk, depth + 1, doubt)
                           : 0;

        if (count > 0) {
            chosen = choice_at(&choices, i);
            under = count;
            left -= count;
        }
    }
    walk->model->point[walk->levels[depth].variable] = chosen;
    return under;
}

bool walk_draw(struct walk *walk, double valid, struct random *random)
{
    double tries = 1 / valid;

    walk_allow(walk, INFINITY);
    for (size_t depth = 0; depth < walk->nlevels; depth++)
        tries *= (double)axis_size(walk, depth);
    if (tries < 64) {
        while (!try_path(walk, walk->nlevels, 0, random) && !walk->stopped)
            continue;
    } else {
        for (size_t depth = 0; depth < walk->nlevels; depth++)
            valid = draw_level(walk, depth, valid, random);
    }
    return !walk->model->failed;
}
