/* Steps through the members of a JSON object or list without parsing them. A
 * file may be too large to hold as a tree, and a cache that Kernel Tuner
 * is still writing has no end. */
#pragma once

#include "core/base/error.h"

struct member {
    struct bytes key;  /* as spelt, without its quotes; empty in a list */
    size_t start, end; /* of the value */
    bool is_torn;      /* the file ends inside it */
};

struct members {
    const struct source *source;
    size_t at;
    bool has_keys;
    bool is_torn; /* the file ended before the closing bracket */
};

/* Of the first object or list from `offset` on. */
struct members members_at(const struct source *source, size_t offset);
/* False at the end. What is malformed comes as a member that does not parse. */
bool members_next(struct members *members, struct member *member);
/* The next member's key and start, without passing over its value. */
bool members_peek(struct members *members, struct member *member);
bool member_is(const struct member *member, const char *key);
