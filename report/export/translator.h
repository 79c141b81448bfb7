/* The parts of the translation of expressions to C. For others, see
 * translate.h.
 *
 * What the configuration alone decides is evaluated now. The rest becomes C on
 * doubles. No list exists there: what takes a list becomes a loop. */
#pragma once

#include "core/expr/ast.h"
#include "report/export/translate.h"

enum term_kind {
    TERM_KNOWN,
    TERM_NUMBER,
    TERM_STRING,
    TERM_ITEMS, /* a list or a tuple that is written out */
};

struct term {
    enum term_kind kind;
    /* If known. Of items, their kind and count; VALUE_BOOL for a C truth. */
    struct value value;
    const char *code;
    const struct term *items;
};

struct translator {
    struct arena *arena;
    const struct translation *job;
    struct text *body; /* statements that the code of a term relies on */
    int depth, ntemporaries;
    size_t steps;
    bool failed; /* something has no translation; the terms are then junk */
};

/* A node, with what its names mean. */
struct place {
    const struct expr *expr;
    const struct node *node;
    struct term *locals;
};

struct place child_of(struct place place, size_t index);
/* Follows derived names and values(). */
struct place resolve(struct translator *t, struct place place);
bool evaluate_now(struct translator *t, struct place place,
                  struct value *value);

struct term term_known(struct value value);
struct term term_number(struct translator *t, const char *format, ...)
    PRINTF_LIKE(2, 3);
struct term term_truth(struct translator *t, const char *format, ...)
    PRINTF_LIKE(2, 3);
struct term term_fail(struct translator *t);
/* The item of a term that is known or written out. */
struct term term_item(struct term list, size_t index);
bool term_is_list(struct term term);

const char *code_of_number(struct translator *t, struct term term);
const char *code_of_truth(struct translator *t, struct term term);

struct term term_equal(struct translator *t, struct term a, struct term b);
struct term term_choose(struct translator *t, const char *condition,
                        struct term yes, struct term no);
/* `both`: and, else or. Each gives 0 or 1. */
struct term term_join(struct translator *t, bool both, struct term a,
                      struct term b);

void emit(struct translator *t, const char *format, ...) PRINTF_LIKE(2, 3);
const char *temporary(struct translator *t);

/* Its statements run only if `guard` holds. */
struct term translate_if(struct translator *t, const char *guard,
                         struct place place);
struct term translate(struct translator *t, struct place place);

/* In translate_lists.c. */
struct term translate_member(struct translator *t, struct term item,
                             struct place list);
struct term translate_index(struct translator *t, struct place place);
/* len, sum, prod, min, max, any or all of one list. */
struct term translate_reduction(struct translator *t, struct place call);
