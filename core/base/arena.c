#include "core/base/arena.h"

#include "core/base/text.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FIRST_BLOCK = 16 << 10,
    LARGEST_BLOCK = 1 << 20,
    FIRST_CAPACITY = 4,
    HUGE_PAGE = 2 << 20,
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) char data[];
};

struct arena_cleanup {
    struct arena_cleanup *older;
    void (*release)(void *);
    void *data;
};

_Noreturn static void out_of_memory(void)
{
    fputs("ctuner: error: out of memory\n", stderr);
    _Exit(1);
}

void *xmalloc(size_t size)
{
    return xrealloc(NULL, size);
}

void *xmalloc_huge(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory = xmalloc(size);

    if (size >= HUGE_PAGE)
        madvise(memory + page - (uintptr_t)memory % page, size - 2 * page,
                MADV_HUGEPAGE);
    return memory;
}

void *xrealloc(void *memory, size_t size)
{
    memory = realloc(memory, size ? size : 1);
    if (!memory)
        out_of_memory();
    return memory;
}

/* calloc leaves the untouched pages of a large block unmapped. */
static struct arena_block *block_new(size_t size, struct arena_block *older)
{
    struct arena_block *block = calloc(1, sizeof *block + size);

    if (!block)
        out_of_memory();
    block->older = older;
    block->size = size;
    return block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        out_of_memory();
#ifdef CTUNER_FUZZ
    /* A block for each, so that the sanitizer sees every overrun. */
    if (!arena->block)
        arena->block = block_new(0, NULL);
    arena->block->older = block_new(size, arena->block->older);
    return arena->block->older->data;
#endif
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->block)
        arena->block = block_new(FIRST_BLOCK, NULL);

    struct arena_block *block = arena->block;
    if (size > block->size - arena->used) {
        /* A large one gets a block of its own, behind the one in use. */
        if (size > block->size / 2) {
            block->older = block_new(size, block->older);
            return block->older->data;
        }
        size_t next = block->size * (block->size < LARGEST_BLOCK ? 2 : 1);
        arena->block = block = block_new(next, block);
        arena->used = 0;
    }
    arena->used += size;
    return block->data + arena->used - size;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    size_t total;

    if (__builtin_mul_overflow(count, size, &total))
        out_of_memory();
    return arena_alloc(arena, total);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size + 1);

    return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *string)
{
    return arena_copy(arena, string, strlen(string));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    struct text text = {.arena = arena};
    va_list args;

    va_start(args, format);
    text_vprintf(&text, format, args);
    va_end(args);
    return text.data;
}

void *arena_grow(struct arena *arena, const void *items, size_t count,
                 size_t size)
{
    if (count == 0)
        return arena_array(arena, FIRST_CAPACITY, size);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return (void *)items;
    return memcpy(arena_array(arena, 2 * count, size), items, count * size);
}

void arena_defer(struct arena *arena, void (*release)(void *), void *data)
{
    struct arena_cleanup *cleanup = NEW(arena, struct arena_cleanup, 1);

    *cleanup = (struct arena_cleanup){arena->cleanups, release, data};
    arena->cleanups = cleanup;
}

static void clean_up(struct arena *arena)
{
    for (; arena->cleanups; arena->cleanups = arena->cleanups->older)
        arena->cleanups->release(arena->cleanups->data);
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *older = block->older;

        free(block);
        block = older;
    }
}

void arena_reset(struct arena *arena)
{
    if (!arena->block)
        return;
    clean_up(arena);
    free_blocks(arena->block->older);
    arena->block->older = NULL;
    memset(arena->block->data, 0, arena->used);
    arena->used = 0;
}

void arena_free(struct arena *arena)
{
    clean_up(arena);
    free_blocks(arena->block);
    *arena = (struct arena){0};
}
