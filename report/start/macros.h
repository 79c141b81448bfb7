/* The macros of a source that look as if they were meant to be tuned. */
#pragma once

#include "report/start/tokens.h"

enum macro_kind {
    MACRO_GUARDED, /* a default behind #ifndef */
    MACRO_OPEN,    /* used, and defined nowhere */
    MACRO_FIXED,   /* a plain #define, which would override a parameter */
};

struct macro {
    const char *name;
    enum macro_kind kind;
    int64_t value;  /* its default, unless it is open */
    bool is_switch; /* on or off */
    bool is_size;   /* named as a problem's size, which is not to be tuned */
};

struct macros {
    struct macro *items;
    size_t count;
    bool has_tuner_guard; /* defaults stand behind #ifndef kernel_tuner */
};

struct macros macros_find(struct arena *arena,
                          const struct source_tokens *tokens);
