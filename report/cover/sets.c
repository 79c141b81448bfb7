#include "report/cover/sets.h"

#include "core/base/clock.h"

enum {
    SKETCH_WORDS = 16
};

/* A set folded into a few words: enough to refute most claims of "subset". */
struct sketch {
    uint64_t words[SKETCH_WORDS];
};

struct sets sets_new(struct arena *arena, size_t nsets, size_t nitems,
                     size_t size)
{
    return (struct sets){
        .nitems = nitems,
        .starts = NEW(arena, size_t, nsets + 1),
        .items = NEW(arena, uint32_t, size + 1),
        .ids = NEW(arena, uint32_t, nsets + 1),
    };
}

struct sets sets_transpose(struct arena *arena, const struct sets *sets)
{
    size_t size = sets->starts[sets->nsets];
    struct sets out = sets_new(arena, sets->nitems, sets->nsets, size);
    size_t *next = NEW(arena, size_t, sets->nitems + 1);

    out.nsets = sets->nitems;
    for (size_t i = 0; i < size; i++)
        out.starts[sets->items[i] + 1]++;
    for (size_t item = 0; item < sets->nitems; item++) {
        next[item] = out.starts[item];
        out.starts[item + 1] += out.starts[item];
    }
    for (size_t set = 0; set < sets->nsets; set++)
        EACH_MEMBER (item, sets, set)
            out.items[next[*item]++] = set;
    return out;
}

struct sets sets_without(struct arena *arena, const struct sets *sets,
                         const bool *set_gone, const bool *item_gone)
{
    uint32_t *renamed = NEW(arena, uint32_t, sets->nitems + 1);
    size_t nitems = 0, room = 0, size = 0;

    for (size_t item = 0; item < sets->nitems; item++)
        renamed[item] = item_gone && item_gone[item] ? UINT32_MAX : nitems++;
    for (size_t set = 0; set < sets->nsets; set++)
        room += set_gone && set_gone[set] ? 0 : set_size(sets, set);

    struct sets out = sets_new(arena, sets->nsets, nitems, room);

    for (size_t set = 0; set < sets->nsets; set++) {
        if (set_gone && set_gone[set])
            continue;
        EACH_MEMBER (item, sets, set)
            if (renamed[*item] != UINT32_MAX)
                out.items[size++] = renamed[*item];
        if (size > out.starts[out.nsets]) {
            out.ids[out.nsets] = sets->ids[set];
            out.starts[++out.nsets] = size;
        }
    }
    return out;
}

static uint32_t find_root(uint32_t *parents, uint32_t item)
{
    while (parents[item] != item)
        item = parents[item] = parents[parents[item]];
    return item;
}

/* Gives each item the number of its part, and returns how many there are. */
static size_t label_parts(struct arena *arena, const struct sets *sets,
                          uint32_t *labels)
{
    uint32_t *parents = NEW(arena, uint32_t, sets->nitems + 1);
    size_t count = 0;

    for (size_t item = 0; item < sets->nitems; item++)
        parents[item] = item;
    for (size_t set = 0; set < sets->nsets; set++) {
        uint32_t root = find_root(parents, sets->items[sets->starts[set]]);

        EACH_MEMBER (item, sets, set)
            parents[find_root(parents, *item)] = root;
    }
    for (size_t item = 0; item < sets->nitems; item++)
        if (parents[item] == item)
            labels[item] = count++;
    for (size_t item = 0; item < sets->nitems; item++)
        labels[item] = labels[find_root(parents, item)];
    return count;
}

size_t sets_split(struct arena *arena, const struct sets *sets,
                  struct sets **parts)
{
    uint32_t *labels = NEW(arena, uint32_t, sets->nitems + 1);
    uint32_t *renamed = NEW(arena, uint32_t, sets->nitems + 1);
    size_t count = label_parts(arena, sets, labels);
    size_t *nsets = NEW(arena, size_t, count + 1);
    size_t *sizes = NEW(arena, size_t, count + 1);

    *parts = NEW(arena, struct sets, count + 1);
    for (size_t set = 0; set < sets->nsets; set++) {
        uint32_t label = labels[sets->items[sets->starts[set]]];

        nsets[label]++;
        sizes[label] += set_size(sets, set);
    }
    for (size_t i = 0; i < count; i++)
        (*parts)[i] = sets_new(arena, nsets[i], 0, sizes[i]);
    for (size_t item = 0; item < sets->nitems; item++)
        renamed[item] = (*parts)[labels[item]].nitems++;
    for (size_t set = 0; set < sets->nsets; set++) {
        struct sets *part = *parts + labels[sets->items[sets->starts[set]]];
        size_t size = part->starts[part->nsets];

        EACH_MEMBER (item, sets, set)
            part->items[size++] = renamed[*item];
        part->ids[part->nsets] = sets->ids[set];
        part->starts[++part->nsets] = size;
    }
    return count;
}

static struct sketch *sketch_all(struct arena *arena, const struct sets *sets)
{
    struct sketch *sketches = NEW(arena, struct sketch, sets->nsets + 1);

    for (size_t set = 0; set < sets->nsets; set++)
        EACH_MEMBER (item, sets, set)
            sketches[set].words[*item % SKETCH_WORDS] |=
                UINT64_C(1) << (*item / SKETCH_WORDS % 64);
    return sketches;
}

static bool is_subset(const struct sets *sets, const struct sketch *sketches,
                      size_t small, size_t large)
{
    const uint32_t *other = sets->items + sets->starts[large];
    const uint32_t *end = other + set_size(sets, large);

    if (set_size(sets, small) > set_size(sets, large))
        return false;
    for (size_t i = 0; i < SKETCH_WORDS; i++)
        if (sketches[small].words[i] & ~sketches[large].words[i])
            return false;
    EACH_MEMBER (item, sets, small) {
        while (other < end && *other < *item)
            other++;
        if (other == end || *other != *item)
            return false;
    }
    return true;
}

static uint32_t rarest_member(const struct sets *sets,
                              const struct sets *holders, size_t set)
{
    uint32_t rarest = sets->items[sets->starts[set]];

    EACH_MEMBER (item, sets, set)
        if (set_size(holders, *item) < set_size(holders, rarest))
            rarest = *item;
    return rarest;
}

/* Of each pair of sets of which one holds the other, marks the smaller, or else
 * the larger. Returns how many. No set is empty. */
static size_t mark_nested(struct arena *arena, const struct sets *sets,
                          const struct sets *holders, bool smaller,
                          double deadline_ms, bool *gone)
{
    const struct sketch *sketches = sketch_all(arena, sets);
    size_t count = 0;

    for (size_t set = 0; set < sets->nsets; set++) {
        if (set % 256 == 255 && clock_ms() > deadline_ms)
            break;

        uint32_t rarest = rarest_member(sets, holders, set);

        EACH_MEMBER (other, holders, rarest) {
            if (gone[set])
                break;
            if (*other == set || gone[*other] ||
                !is_subset(sets, sketches, set, *other))
                continue;
            gone[smaller ? set : *other] = true;
            count++;
        }
    }
    return count;
}

/* Takes each set that alone holds some item. Returns how many. */
static size_t take_needed(struct arena *arena, const struct sets *sets,
                          const struct sets *holders, bool *covered,
                          struct choice *taken)
{
    size_t count = 0;

    for (size_t item = 0; item < sets->nitems; item++) {
        if (covered[item] || set_size(holders, item) != 1)
            continue;

        uint32_t set = holders->items[holders->starts[item]];

        PUSH(arena, taken->sets, taken->count) = sets->ids[set];
        EACH_MEMBER (member, sets, set)
            covered[*member] = true;
        count++;
    }
    return count;
}

static bool has_empty_set(const struct sets *sets)
{
    for (size_t set = 0; set < sets->nsets; set++)
        if (!set_size(sets, set))
            return true;
    return false;
}

bool sets_reduce(struct arena *arena, struct sets *sets, double deadline_ms,
                 struct choice *taken)
{
    /* Each round reads from one arena and writes to the other. */
    struct arena rounds[2] = {{0}};
    bool possible = true;

    for (int round = 0;; round++) {
        struct arena *scratch = &rounds[round % 2];

        arena_reset(scratch);

        struct sets holders = sets_transpose(scratch, sets);
        bool *set_gone = NEW(scratch, bool, sets->nsets + 1);
        bool *item_gone = NEW(scratch, bool, sets->nitems + 1);

        possible = !has_empty_set(&holders);
        if (!possible)
            break;

        /* A set inside another adds nothing; nor does an item that is covered
         * whenever some other item is. */
        bool shrinks =
            take_needed(arena, sets, &holders, item_gone, taken) ||
            mark_nested(scratch, sets, &holders, true, deadline_ms, set_gone) ||
            mark_nested(scratch, &holders, sets, false, deadline_ms, item_gone);

        if (!shrinks)
            break;
        *sets = sets_without(scratch, sets, set_gone, item_gone);
        if (clock_ms() > deadline_ms)
            break;
    }
    *sets = sets_without(arena, sets, NULL, NULL);
    arena_free(&rounds[0]);
    arena_free(&rounds[1]);
    return possible;
}
