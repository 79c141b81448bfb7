/* Memory by lifetime. Allocation succeeds or ends the program. */
#pragma once

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* What dies together. Starts as {0}. */
struct arena {
    struct arena_block *block;
    size_t used; /* bytes taken from the newest block */
    struct arena_cleanup *cleanups;
};

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_array(struct arena *arena, size_t count, size_t size);
#define NEW(arena, type, count)                                                \
    ((type *)arena_array(arena, count, sizeof(type)))

/* A copy with a NUL after it. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strdup(struct arena *arena, const char *string);
char *arena_printf(struct arena *arena, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* Returns `items`, or a copy of it, with room for one more after `count`. The
 * capacity follows from `count`, so the array must have grown here from empty.
 */
void *arena_grow(struct arena *arena, const void *items, size_t count,
                 size_t size);

/* Adds an element and gives it: PUSH(arena, list, count) = item; The right
 * side must not read `items` or `count`. */
#define PUSH(arena, items, count)                                              \
    (*((items) = arena_grow(arena, items, count, sizeof *(items)),             \
       &(items)[(count)++]))

/* Calls `release(data)` when the arena is reset or freed, the latest first. */
void arena_defer(struct arena *arena, void (*release)(void *), void *data);

/* Frees all that was allocated, and keeps one block for the next round. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

void *xmalloc(size_t size);
/* For a large block that will be written in full: huge pages spare it most of
 * the faults. */
void *xmalloc_huge(size_t size);
void *xrealloc(void *memory, size_t size);
