/* A C-like source as words, without running the preprocessor: enough to guess
 * from, and it needs no compiler. */
#pragma once

#include "core/base/error.h"

struct tokens {
    /* Identifiers, numbers, literals and operators. At least TOKEN_MARGIN empty
     * words lie before and after them, so that a look around needs no check. */
    const char **words;
    size_t count;
};

enum {
    TOKEN_MARGIN = 8
};

struct source_tokens {
    struct tokens code;
    struct tokens directives; /* each ends with a word "\n" */
    /* Of the headers beside it that it includes, the directives too. */
    struct tokens headers;
};

bool tokens_read(struct arena *arena, const char *path,
                 struct source_tokens *tokens, struct error *err);

bool word_is(const char *word, const char *text);
/* `list` has a space before and after each word. */
bool word_in(const char *word, const char *list);
/* The bracket that closes the one at `open`, or the word after the last. */
const char **closing_bracket(const char **open);
bool tokens_contain(const struct tokens *tokens, const char *word);
