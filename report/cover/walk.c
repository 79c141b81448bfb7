#include "report/cover/walk.h"

#include "core/base/clock.h"
#include "core/base/random.h"

#include <string.h>

#define NO_SET UINT32_MAX

struct walk_set {
    int64_t score;    /* the weight that a flip would cover, or uncover */
    uint64_t flipped; /* the step of its last flip */
};

struct walk_item {
    int64_t weight;
    uint32_t covers; /* how many chosen sets hold it */
    uint32_t owners; /* their indices, exclusive-ored: the set, if only one */
    uint32_t place;  /* in `open`, while uncovered */
};

struct walk {
    const struct sets *sets, *holders;
    struct walk_set *set;
    struct walk_item *item;
    struct choice chosen, best;
    uint32_t *open; /* the uncovered items */
    size_t nopen;
    uint32_t last_added;
    uint64_t step, updates;
    struct random random;
};

static void shift_holders(struct walk *w, uint32_t item, int64_t change)
{
    EACH_MEMBER (set, w->holders, item)
        w->set[*set].score += change;
    w->updates += set_size(w->holders, item);
}

static void add_set(struct walk *w, uint32_t set)
{
    int64_t gain = w->set[set].score;

    EACH_MEMBER (member, w->sets, set) {
        struct walk_item *item = &w->item[*member];

        if (item->covers == 0) {
            shift_holders(w, *member, -item->weight);
            w->open[item->place] = w->open[--w->nopen];
            w->item[w->open[item->place]].place = item->place;
        } else if (item->covers == 1) {
            w->set[item->owners].score -= item->weight;
        }
        item->covers++;
        item->owners ^= set;
    }
    w->set[set] = (struct walk_set){gain, w->step};
    w->chosen.sets[w->chosen.count++] = set;
}

static void remove_set(struct walk *w, size_t place)
{
    uint32_t set = w->chosen.sets[place];

    w->chosen.sets[place] = w->chosen.sets[--w->chosen.count];
    w->set[set] = (struct walk_set){0, w->step};
    EACH_MEMBER (member, w->sets, set) {
        struct walk_item *item = &w->item[*member];

        item->covers--;
        item->owners ^= set;
        if (item->covers == 0) {
            shift_holders(w, *member, item->weight);
            item->place = w->nopen;
            w->open[w->nopen++] = *member;
        } else if (item->covers == 1) {
            w->set[item->owners].score += item->weight;
        }
    }
    w->updates += 4 * set_size(w->sets, set) + w->chosen.count;
}

/* Whether `a` beats `b` by `sign` times its score; the older wins a tie. */
static bool is_better(const struct walk *w, uint32_t a, uint32_t b, int sign)
{
    int64_t lead = sign * (w->set[a].score - w->set[b].score);

    return lead > 0 || (lead == 0 && w->set[a].flipped < w->set[b].flipped);
}

/* The place of the chosen set that would be missed least. */
static size_t least_needed(const struct walk *w, uint32_t spared)
{
    const uint32_t *sets = w->chosen.sets;
    size_t best = 0;

    for (size_t i = 1; i < w->chosen.count; i++)
        if (sets[i] != spared &&
            (sets[best] == spared || is_better(w, sets[i], sets[best], -1)))
            best = i;
    return best;
}

static uint32_t best_holder(const struct walk *w, uint32_t item,
                            uint32_t barred)
{
    uint32_t best = NO_SET;

    EACH_MEMBER (set, w->holders, item)
        if (*set != barred && (best == NO_SET || is_better(w, *set, best, 1)))
            best = *set;
    return best == NO_SET ? barred : best;
}

/* Keeps the cover at hand, and goes on with one set fewer. */
static void keep_cover(struct walk *w)
{
    while (!w->nopen) {
        w->best.count = w->chosen.count;
        memcpy(w->best.sets, w->chosen.sets,
               w->chosen.count * sizeof *w->best.sets);
        remove_set(w, least_needed(w, NO_SET));
    }
}

static void swap_once(struct walk *w)
{
    size_t place = least_needed(w, w->last_added);
    uint32_t removed = w->chosen.sets[place];

    w->step++;
    remove_set(w, place);
    w->last_added =
        best_holder(w, w->open[random_below(&w->random, w->nopen)], removed);
    add_set(w, w->last_added);
    for (size_t i = 0; i < w->nopen; i++) {
        w->item[w->open[i]].weight++;
        shift_holders(w, w->open[i], 1);
    }
}

/* Covers the item with the fewest holders first. */
static void cover_greedily(struct walk *w)
{
    while (w->nopen) {
        uint32_t rarest = w->open[0];

        for (size_t i = 1; i < w->nopen; i++)
            if (set_size(w->holders, w->open[i]) < set_size(w->holders, rarest))
                rarest = w->open[i];
        add_set(w, best_holder(w, rarest, NO_SET));
    }
}

struct walk *walk_start(struct arena *arena, const struct sets *sets,
                        const struct sets *holders)
{
    struct walk *w = NEW(arena, struct walk, 1);

    *w = (struct walk){
        .sets = sets,
        .holders = holders,
        .set = NEW(arena, struct walk_set, sets->nsets),
        .item = NEW(arena, struct walk_item, sets->nitems),
        .chosen.sets = NEW(arena, uint32_t, sets->nsets),
        .best.sets = NEW(arena, uint32_t, sets->nsets),
        .open = NEW(arena, uint32_t, sets->nitems),
        .nopen = sets->nitems,
        .last_added = NO_SET,
    };
    for (uint32_t item = 0; item < sets->nitems; item++) {
        w->item[item] = (struct walk_item){.weight = 1, .place = item};
        w->open[item] = item;
    }
    for (size_t set = 0; set < sets->nsets; set++)
        w->set[set].score = set_size(sets, set);
    cover_greedily(w);
    keep_cover(w);
    return w;
}

void walk_on(struct walk *walk, size_t goal, uint64_t effort,
             double deadline_ms)
{
    walk->updates = 0;
    while (walk->best.count > goal && walk->chosen.count &&
           walk->updates < effort) {
        swap_once(walk);
        if (!walk->nopen) {
            keep_cover(walk);
            walk->updates = 0;
        }
        if (walk->step % 16 == 0 && clock_ms() > deadline_ms)
            break;
    }
}

struct choice walk_best(const struct walk *walk)
{
    return walk->best;
}
