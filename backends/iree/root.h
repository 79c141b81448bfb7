/* The root operation of a dispatch, as a nest of loops. */
#pragma once

#include "backends/iree/scan.h"

/* By the operands that a loop indexes. */
enum loop_role {
    LOOP_BATCH,  /* all three; a convolution's depth or group */
    LOOP_M,      /* lhs and result; a convolution's batch */
    LOOP_N,      /* rhs and result; output channels */
    LOOP_K,      /* lhs and rhs; input channels */
    LOOP_IMAGE,  /* result, and a sum in lhs */
    LOOP_FILTER, /* rhs, and a sum in lhs */
};

enum {
    LHS,
    RHS,
    RESULT,
};

struct loop {
    enum loop_role role;
    int64_t size;
};

struct root {
    const char *unsupported; /* why it cannot be tuned; then nothing is set */
    bool is_convolution, is_strided;
    struct loop loops[MAX_RANK];
    size_t nloops;
    const char *maps; /* the three indexing maps, in brackets */
    struct tensor operands[3];
    int indices[3][MAX_RANK]; /* each dimension's loop; -1 for a sum */
};

/* `text` is a whole dispatch. */
void root_read(struct arena *arena, const char *text, struct root *root);
/* Whether one matcher fits both. */
bool root_same(const struct root *a, const struct root *b);
/* The innermost loop of a role, or -1. */
int root_last(const struct root *root, enum loop_role role);
bool loop_reduces(const struct loop *loop);
double root_flops(const struct root *root);
