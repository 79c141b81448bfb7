/* Finds things in MLIR as iree-opt prints it: one operation a line, aliases
 * inlined. It is never given text that a person typed. */
#pragma once

#include "core/base/text.h"

/* Just past the first `word` in `text`. NULL if there is none, or no `text`. */
const char *scan_after(const char *text, const char *word);
/* The integer after `word`, or `fallback`. */
int64_t scan_integer(const char *text, const char *word, int64_t fallback);
/* A copy of what lies between `word` and the next of the characters in `ends`,
 * or NULL. */
char *scan_between(struct arena *arena, const char *text, const char *word,
                   const char *ends);
/* Copies the line at `*cursor` and moves past it. NULL at the end. */
char *scan_line(struct arena *arena, const char **cursor);
/* The pieces between separators, without spaces around them or empty ones. */
struct strings scan_split(struct arena *arena, const char *text,
                          char separator);

/* Users' names and attributes are strings, and must not be taken for code. This
 * copy has every string emptied. */
const char *scan_without_strings(struct arena *arena, const char *text);
/* The symbol after `word`, which ends with its "@", less any quotes; or NULL.
 */
const char *scan_symbol(struct arena *arena, const char *text,
                        const char *word);
/* The bytes that the inside of a string stands for. */
const char *scan_unescape(struct arena *arena, const char *text);

enum {
    MAX_RANK = 12
};

/* "tensor<2x?xf32>", or a bare "f32". */
struct tensor {
    const char *text; /* "2x?xf32" */
    const char *element;
    size_t rank;
    int64_t shape[MAX_RANK]; /* -1 if dynamic */
};

/* Reads "2x?xf32", up to the first character that is no part of it. */
bool scan_shape(struct arena *arena, const char *text, struct tensor *tensor);
bool scan_tensor(struct arena *arena, const char *text, struct tensor *tensor);
/* The width of an element such as "bf16" or "f8E4M3FN"; 0 if it has none. */
int element_bits(const char *element);
