/* The options of rocMLIR's operations, in the order that its compiler prints
 * them. Shared by the reader and the writer of keys. */
#pragma once

#include "core/value.h"

enum key_kind {
    KEY_SIZE,     /* a whole number that must be there */
    KEY_EXTRA,    /* anything, in recent keys only */
    KEY_SWITCH,   /* a boolean, in recent keys only */
    KEY_BOOLEAN,  /* expands to false and true */
    KEY_TYPE,     /* expands to the operation's types */
    KEY_OUT_TYPE, /* follows from the type */
    KEY_DIRECTION,
    KEY_LAYOUT,
    KEY_IGNORED, /* MIOpenDriver's, with the value in `fixed` */
};

struct key_option {
    const char *name; /* without its dash; "" is a convolution's first word */
    enum key_kind kind;
    const char *fixed;
};

struct key_operation {
    const char *name;
    const struct key_option *options;
    size_t noptions;
    const char *const *types; /* ends with NULL */
};

extern const struct key_operation key_gemm, key_conv, key_attention;

/* Whether every problem has such an option, given or expanded. */
bool key_is_needed(enum key_kind kind);

/* The problem's name for an option. */
const char *key_identifier(struct arena *arena, const char *option);

/* From "convfp16" to "f16". */
const char *key_conv_type(const char *word);

const char *key_out_type(const char *type);
