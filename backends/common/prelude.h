/* The lines at the top of a source that are the same for every candidate. */
#pragma once

#include "core/base/text.h"

/* The length of the directives and comments with which `text` begins, up to the
 * last #include <...> that comes before any code and any of the `macros`. It
 * ends outside every #if. 0 if there is none. */
size_t prelude_size(const char *text, const struct strings *macros);

/* Whether the text, outside its comments and strings, has one of the `macros`,
 * or a name made of one, an underscore and more. A NUL must come at or after
 * its end. */
bool text_mentions(struct bytes text, const struct strings *macros);

/* Whether it pastes tokens, which can spell any macro, or has a pragma other
 * than `once`, which may not outlive a precompiled header. */
bool text_is_intricate(struct bytes text);
