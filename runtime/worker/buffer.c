#include "runtime/worker/buffer.h"

#include <stdlib.h>
#include <string.h>

size_t buffer_whole_size(const struct buffer *buffer)
{
    return (buffer->size + 3 * (size_t)GUARD_BYTES - 1) / GUARD_BYTES *
           GUARD_BYTES;
}

struct place buffer_data(const struct buffer *buffer)
{
    return (struct place){buffer->live, GUARD_BYTES};
}

bool buffer_restore(struct unit *unit, const struct buffer *buffer,
                    struct error *err)
{
    return unit->driver->copy(unit->device, (struct place){buffer->live, 0},
                              (struct place){buffer->pristine, 0},
                              buffer_whole_size(buffer), err);
}

void buffer_free(struct unit *unit, struct buffer *buffer)
{
    if (buffer->live)
        unit->driver->release(unit->device, buffer->live,
                              buffer_whole_size(buffer));
    if (buffer->pristine)
        unit->driver->release(unit->device, buffer->pristine,
                              buffer_whole_size(buffer));
    free(buffer);
}

static bool allocate(struct worker *worker, struct unit *unit, size_t size,
                     struct memory **memory, struct error *err)
{
    if (unit->driver->allocate(unit->device, size, memory, err))
        return true;
    kernel_tidy(worker, true);
    if (unit->driver->allocate(unit->device, size, memory, err))
        return true;
    *memory = NULL;
    return false;
}

/* The pattern differs by argument, so that copying past the end of one buffer
 * into another's guard shows. Read as floats, it is NaN. */
static void fill_guards(const struct argument *argument,
                        const struct buffer *buffer, unsigned char *image)
{
    size_t end = GUARD_BYTES + buffer->size;
    size_t step = type_size(argument->type);
    unsigned char mark =
        (unsigned char)key_of(argument->name, strlen(argument->name)).low;

    for (size_t i = 0; end + i < buffer_whole_size(buffer); i++) {
        bool is_last = i % step == step - 1;
        unsigned char byte = is_last && step > 1 ? 0x7f
                             : i % step          ? 0xff
                                                 : mark | 0x81;

        image[i % GUARD_BYTES] = image[end + i] = byte;
    }
}

static bool initialise(struct worker *worker, struct unit *unit,
                       const struct argument *argument, struct buffer *buffer,
                       struct error *err)
{
    size_t size = buffer_whole_size(buffer);

    if (!allocate(worker, unit, size, &buffer->live, err) ||
        !allocate(worker, unit, size, &buffer->pristine, err))
        return false;

    bool direct = unit->driver->in_process;
    unsigned char *image =
        direct ? (void *)buffer->pristine : xmalloc_huge(size);
    fill_guards(argument, buffer, image);

    bool ok = fill_data(worker, argument, image + GUARD_BYTES, err);
    if (!direct) {
        ok = ok && unit->driver->write(unit->device,
                                       (struct place){buffer->pristine, 0},
                                       image, size, err);
        free(image);
    }
    return ok && buffer_restore(unit, buffer, err);
}

struct buffer *buffer_get(struct worker *worker, struct unit *unit,
                          const struct argument *argument, struct error *err)
{
    struct hasher hasher = hasher_start(worker->arena, "buffer");

    argument_hash_content(argument, &hasher);

    struct key key = hasher_key(&hasher);
    struct buffer *buffer = shelf_get(&unit->buffers, key, worker->request);
    if (buffer)
        return buffer;
    buffer = xmalloc(sizeof *buffer);
    *buffer =
        (struct buffer){.size = argument->count * type_size(argument->type)};
    if (!initialise(worker, unit, argument, buffer, err)) {
        error_note(err, "for the argument '%s'", argument->name);
        buffer_free(unit, buffer);
        return NULL;
    }
    shelf_put(&unit->buffers,
              (struct shelved){key, buffer, 2 * buffer_whole_size(buffer),
                               worker->request});
    return buffer;
}
