/* What every fuzz target shares. Each defines `fuzz`. */
#pragma once

#include "core/base/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A NUL follows `input`, as after a file that was read. */
static void fuzz(struct arena *arena, struct bytes input, struct error *err);

#define REQUIRE(condition) ((condition) ? (void)0 : broken(#condition))

_Noreturn static inline void broken(const char *condition)
{
    fprintf(stderr, "broken: %s\n", condition);
    abort();
}

/* Cuts `input` at its first form feed, and gives what followed. */
static inline struct bytes second_part(struct arena *arena, struct bytes *input)
{
    const char *mark = memchr(input->data, '\f', input->size);
    size_t size = mark ? (size_t)(mark - input->data) : input->size;
    struct bytes rest = {input->data + size + !!mark,
                         input->size - size - !!mark};

    *input = (struct bytes){arena_copy(arena, input->data, size), size};
    return rest;
}

/* A descriptor from which `content` can be read. */
static inline int memory_file(struct bytes content)
{
    int fd = memfd_create("input", MFD_CLOEXEC);

    REQUIRE(write_all(fd, content.data, content.size));
    lseek(fd, 0, SEEK_SET);
    return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error err = {0};
    /* From malloc, so that a read past its end is seen. */
    char *copy = memcpy(xmalloc(size + 1), data, size);

    copy[size] = '\0';
    fuzz(&arena, (struct bytes){copy, size}, &err);
    arena_free(&arena);
    free(copy);
    return 0;
}
