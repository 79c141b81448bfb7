/* Placeholders whose text is known late, such as {artifact}. A template gives a
 * mark for each, so that keys hold no path and a value that spells a
 * placeholder stays text. */
#pragma once

#include "core/expr/expr.h"

enum mark {
    MARK_DEFINES,
    MARK_FLAGS,
    MARK_ARTIFACT,
    MARK_CONFIG,
    MARK_SOURCE,
    MARK_DEVICE, /* those from here on are not for a compile */
    MARK_OUTPUT,
    MARK_EXPECTED, /* only for `verify` */
    MARK_COUNT,
};

/* Each placeholder with its mark, in that order. */
extern const struct extra marks[MARK_COUNT + 1];

bool marks_in(const struct strings *words, enum mark mark);

/* Replaces each mark whose text is not NULL. */
const char *mark_fill(struct arena *arena, const char *word,
                      const char *const texts[MARK_COUNT]);
struct strings marks_fill(struct arena *arena, const struct strings *words,
                          const char *const texts[MARK_COUNT]);
