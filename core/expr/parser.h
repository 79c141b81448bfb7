/* Text to tree, with the names not yet looked up. */
#pragma once

#include "core/expr/ast.h"

/* Parses `expr->text`. NULL on failure. */
struct node *parse_tree(struct arena *arena, const struct expr *expr,
                        struct error *err);
