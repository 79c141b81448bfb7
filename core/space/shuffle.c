/* Seeded orders of a space, and its key. Both rest on a hash of a configuration
 * that is a sum over its names and values, so that their order is nothing. */
#include "core/space/state.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_REPEATS = 1000, /* in a row: then a sampled space has run out */
    KEY_SAMPLES = 16,
};

/* For each axis, a hash of the name with each value. */
static uint64_t **hash_axes(struct arena *arena, const struct space *space)
{
    uint64_t **hashes = NEW(arena, uint64_t *, space->naxes);
    struct text text = {.arena = arena};

    for (size_t i = 0; i < space->naxes; i++) {
        const struct axis *axis = &space->axes[i];

        hashes[i] = NEW(arena, uint64_t, axis->count);
        for (size_t k = 0; k < axis->count; k++) {
            text_clear(&text);
            text_add(&text, axis->name);
            text_char(&text, axis->values[k].kind == VALUE_STRING ? '"' : '=');
            value_print(&text, axis->values[k]);
            hashes[i][k] = key_of(text.data, text.size).low;
        }
    }
    return hashes;
}

static uint64_t hash_point(uint64_t *const *hashes, size_t naxes,
                           const uint32_t *point)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < naxes; i++)
        sum += hashes[i][point[i]];
    return sum;
}

struct ticket {
    uint64_t hash;
    const uint32_t *point;
};

static int by_hash(const void *left, const void *right)
{
    const struct ticket *a = left, *b = right;

    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->point > b->point) - (a->point < b->point);
}

/* At least the `limit` lowest, sorted. Hashes are uniform, so most points can
 * be ruled out without sorting them. */
static struct ticket *lowest_tickets(struct arena *scratch,
                                     const struct space *space, uint64_t seed,
                                     size_t limit)
{
    uint64_t **hashes = hash_axes(scratch, space), salt = hash_mix(0, seed);
    struct ticket *tickets = NULL;
    size_t count = 0, total = space->points.count;

    for (size_t wanted = limit + limit / 4 + 32; count < limit; wanted *= 2) {
        uint64_t most =
            total && wanted < total ? UINT64_MAX / total * wanted : UINT64_MAX;

        count = 0;
        tickets = NULL;
        for (size_t i = 0; i < space->points.count; i++) {
            const uint32_t *point = space->points.indices + i * space->naxes;
            uint64_t hash =
                hash_mix(salt, hash_point(hashes, space->naxes, point));

            if (hash <= most)
                PUSH(scratch, tickets, count) = (struct ticket){hash, point};
        }
    }
    if (tickets)
        qsort(tickets, count, sizeof *tickets, by_hash);
    return tickets;
}

static void add_point(struct points *points, const uint32_t *point,
                      size_t naxes)
{
    memcpy(points->indices + points->count++ * naxes, point,
           naxes * sizeof *point);
}

static void sample(struct arena *scratch, const struct space *space,
                   uint64_t seed, size_t limit, struct points *points)
{
    struct model *model = space->state->model;
    struct groups *groups = &space->state->groups;
    struct random random = {hash_mix(0, seed)};
    struct map seen = {.arena = scratch};

    memset(model->point, 0, space->naxes * sizeof *model->point);
    for (int repeats = 0; points->count < limit && repeats < MAX_REPEATS;) {
        /* The limit on steps is one point's, however many are asked for. */
        model->effort.steps = 0;
        for (size_t i = 0; i < groups->count; i++)
            if (!group_draw(model, &groups->items[i], &random))
                return;

        struct key key =
            key_of(model->point, space->naxes * sizeof *model->point);

        repeats = map_get(&seen, key) ? repeats + 1 : 0;
        if (!repeats) {
            map_put(&seen, key, model);
            add_point(points, model->point, space->naxes);
        }
    }
}

bool space_shuffled(struct arena *arena, const struct space *space,
                    uint64_t seed, size_t limit, struct points *points,
                    struct error *err)
{
    size_t most = space->listed ? space->points.count : SPACE_MAX_LISTED;
    struct arena scratch = {0};

    limit = limit < most ? limit : most;
    *points =
        (struct points){NEW(arena, uint32_t, limit * space->naxes + 1), 0};
    model_enter(space->state->model, err);
    if (space->listed) {
        struct ticket *tickets = lowest_tickets(&scratch, space, seed, limit);

        for (size_t i = 0; i < limit; i++)
            add_point(points, tickets[i].point, space->naxes);
    } else {
        sample(&scratch, space, seed, limit, points);
    }
    arena_free(&scratch);
    return model_leave(space->state->model);
}

/* A sampled space is known by its axes, its tests, its size and some points. */
static struct points describe_sampled(struct arena *arena,
                                      const struct space *space,
                                      uint64_t *const *hashes,
                                      struct hasher *hasher)
{
    const struct model *model = space->state->model;
    struct points points;
    struct error err;
    uint64_t sum = 0;

    for (size_t i = 0; i < space->naxes; i++)
        for (size_t k = 0; k < space->axes[i].count; k++)
            sum += hashes[i][k];
    hash_int(hasher, "axes", (int64_t)sum);
    for (size_t i = 0; i < model->ntests; i++)
        if (model->tests[i].node)
            hash_text(hasher, "test", expr_text(model->tests[i].expr));
    space_shuffled(arena, space, 0, KEY_SAMPLES, &points, &err);
    return points;
}

struct key space_key(const struct space *space)
{
    struct arena arena = {0};
    struct hasher hasher = hasher_start(&arena, "space 1");
    uint64_t **hashes = hash_axes(&arena, space);
    struct points points =
        space->listed ? space->points
                      : describe_sampled(&arena, space, hashes, &hasher);
    struct key sum = {0};

    for (size_t i = 0; i < points.count; i++) {
        uint64_t hash =
            hash_point(hashes, space->naxes, points.indices + i * space->naxes);

        sum.high += hash_mix(1, hash);
        sum.low += hash_mix(2, ~hash);
    }
    hash_double(&hasher, "valid", space->valid);
    hash_key(&hasher, "points", sum);

    struct key key = hasher_key(&hasher);

    arena_free(&arena);
    return key;
}
