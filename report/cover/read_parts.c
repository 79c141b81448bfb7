#include "report/cover/read_parts.h"

#include "core/base/process.h"
#include "report/cover/read_table.h"

#include <pthread.h>
#include <string.h>

enum {
    LEAST_PART_BYTES = 4 << 20,
    MOST_PARTS = 8,
};

struct part {
    struct arena arena; /* holds the labels, so it lives as long as they do */
    struct cover_data data;
    struct mapped file;
    struct span span;
    pthread_t thread;
    bool has_thread, ok;
};

static void *read_part(void *context)
{
    struct part *part = context;
    struct arena scratch = {0};
    struct error ignored;

    part->ok = cover_read_table(&part->data, &scratch, &part->file, &part->span,
                                &ignored);
    arena_free(&scratch);
    return NULL;
}

static size_t line_after(const struct source *source, size_t offset)
{
    const char *end =
        memchr(source->text + offset, '\n', source->size - offset);

    return end ? (size_t)(end + 1 - source->text) : source->size;
}

static void free_arena(void *arena)
{
    arena_free(arena);
}

static void start_part(const struct cover_data *data, const struct mapped *file,
                       struct span span, struct part *part)
{
    *part = (struct part){
        .data = {.arena = &part->arena,
                 .regroup = data->regroup,
                 .group_by = data->group_by},
        .file = mapped_from(file, span.start),
        .span = span,
    };
    arena_defer(data->arena, free_arena, &part->arena);
    part->has_thread = span.end < file->source.size &&
                       !pthread_create(&part->thread, NULL, read_part, part);
    if (!part->has_thread)
        read_part(part);
}

bool cover_read_parts(struct cover_data *data, const struct mapped *file)
{
    const struct source *source = &file->source;
    size_t count = source->size / LEAST_PART_BYTES, cores = process_cores();
    struct span span = {0};
    bool ok = true;

    count = count < cores ? count : cores;
    count = count < MOST_PARTS ? count : MOST_PARTS;
    if (count < 2)
        return false;

    struct part *parts = NEW(data->arena, struct part, count);

    for (size_t i = 0; i < count; i++) {
        span.start = span.end;
        span.end = i + 1 < count
                       ? line_after(source, source->size / count * (i + 1))
                       : source->size;
        start_part(data, file, span, &parts[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (parts[i].has_thread)
            pthread_join(parts[i].thread, NULL);
        ok &= parts[i].ok &&
              (i == 0 || parts[i - 1].span.end == parts[i].span.start);
    }
    for (size_t i = 0; i < count; i++) {
        if (ok)
            cover_data_merge(data, &parts[i].data);
        cover_data_free(&parts[i].data);
    }
    return ok;
}
