/* Users' names and values as C that means nothing else. */
#pragma once

#include "core/value.h"

/* A string literal. */
void c_string(struct text *out, const char *string);
/* For the inside of a comment. */
void c_comment(struct text *out, const char *string);
/* A number as a literal; anything else as a string. */
void c_value(struct text *out, struct value value);

/* Letters, digits and `_`; no keyword of C or C++, and not among `taken`, to
 * which it is added. `taken` may be NULL. */
const char *c_identifier(struct arena *arena, const char *name,
                         struct strings *taken);
const char *c_upper(struct arena *arena, const char *name);
