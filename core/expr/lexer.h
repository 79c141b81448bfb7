/* The tokens of an expression. */
#pragma once

#include "core/expr/ast.h"

enum token_kind {
    TOKEN_END,
    TOKEN_LITERAL,
    TOKEN_NAME,
    TOKEN_SYMBOL, /* keywords too; && and || arrive as `and` and `or` */
    TOKEN_BAD,    /* the lexer has filled the error */
};

struct token {
    enum token_kind kind;
    size_t offset, end;
    const char *text; /* of a name or a symbol */
    struct value value;
};

/* The token of `expr->text` that starts at or after `offset`. */
struct token lex(struct arena *arena, const struct expr *expr, size_t offset,
                 struct error *err);
