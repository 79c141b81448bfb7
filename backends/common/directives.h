/* Finds the names of headers in C-like text, without preprocessing it. */
#pragma once

#include "core/base/text.h"

struct directive {
    const char *name; /* NULL: a macro gives it */
    bool quoted;
    bool is_test; /* __has_include */
    bool is_next; /* #include_next */
};

struct directives {
    struct directive *items;
    size_t count;
};

/* Adds each #include, #embed and __has_include, also those in comments. A NUL
 * must follow `text`. */
void directives_find(struct arena *arena, struct bytes text,
                     struct directives *found);

/* Adds the value of each #define that is spelled like a header's name. */
void directives_find_defined(struct arena *arena, struct bytes text,
                             struct directives *found);

/* The files that a make rule lists after its first colon. */
struct strings directives_of_rule(struct arena *arena, struct bytes rule);
