/* What a buffer holds before a launch: the same on every machine. */
#include "core/base/random.h"
#include "core/npy.h"
#include "runtime/worker/buffer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    HALVES = 1 << 16
};

/* Rounding to 16 bits is slow, so each value is rounded once. */
static void fill_random_halves(struct arena *arena, const struct argument *it,
                               struct random *random, uint16_t *data)
{
    uint16_t *table = NEW(arena, uint16_t, HALVES);

    for (size_t i = 0; i < HALVES; i++)
        type_store(it->type, table, i,
                   it->low + (it->high - it->low) * (double)i / HALVES);
    for (size_t i = 0; i < it->count; i++)
        data[i] = table[random_next(random) >> 48];
}

static enum type sorted_type; /* qsort takes no context */

static int compare_elements(const void *left, const void *right)
{
    double a = type_load(sorted_type, left, 0);
    double b = type_load(sorted_type, right, 0);

    return (a > b) - (a < b);
}

static void fill_random(struct arena *arena, const struct argument *it,
                        void *data)
{
    struct random random = {key_of(it->name, strlen(it->name)).low};
    double low = it->low, width = it->high - it->low;

    if (it->type == TYPE_F32) {
        for (size_t i = 0; i < it->count; i++)
            ((float *)data)[i] = (float)(low + width * random_unit(&random));
    } else if (it->type == TYPE_F16 || it->type == TYPE_BF16) {
        fill_random_halves(arena, it, &random, data);
    } else {
        for (size_t i = 0; i < it->count; i++) {
            double step = width * random_unit(&random);

            type_store(it->type, data, i,
                       low + (it->type == TYPE_F64 ? step : floor(step)));
        }
    }
    sorted_type = it->type;
    if (it->sorted)
        qsort(data, it->count, type_size(it->type), compare_elements);
}

static void fill_number(const struct argument *it, char *data)
{
    size_t size = it->count * type_size(it->type);

    if (it->count)
        type_store(it->type, data, 0, it->low);
    for (size_t done = type_size(it->type); done < size; done *= 2)
        memcpy(data + done, data, done < size - done ? done : size - done);
}

bool fill_from_file(struct worker *worker, const struct argument *argument,
                    struct key file, size_t least, void *data,
                    struct error *err)
{
    const char *path = worker_file(worker, file, err);
    const char *name =
        arena_printf(worker->arena, "the file for %s", argument->name);
    struct bytes content;
    struct array array;

    if (!path)
        return false;
    if (!file_map(worker->arena, path, &content))
        return error_system(err, "cannot read '%s'", path);
    if (!npy_parse(worker->arena, name, content, argument->type, &array, err))
        return false;
    if (array.count < least || array.count > argument->count)
        return error_input(err, "%s holds %zu elements, but the size is %zu",
                           name, array.count, argument->count);
    npy_convert(&array, argument->type, data);
    return true;
}

bool fill_data(struct worker *worker, const struct argument *argument,
               void *data, struct error *err)
{
    /* Poison is NaN in every float, and an unlikely integer. */
    int poison = type_is_float(argument->type) ? 0xff : 0xa5;

    if (argument->fill == FILL_FILE)
        return fill_from_file(worker, argument, argument->file, argument->count,
                              data, err);
    if (argument->fill == FILL_RANDOM)
        fill_random(worker->arena, argument, data);
    else if (argument->fill == FILL_NUMBER)
        fill_number(argument, data);
    else
        memset(data, poison, argument->count * type_size(argument->type));
    return true;
}
