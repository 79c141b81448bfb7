/* A commented spec in the making, and the list of what is left to do in it. */
#pragma once

#include "core/base/error.h"

struct draft {
    struct arena *arena;
    const char *path; /* "-": standard output */
    bool may_replace;
    struct text text;
    int depth;
    struct strings todos;
};

/* `path` is that of -o, or NULL for ctuner.json, which must then be new unless
 * `force` is set. Opens the top-level object. */
struct draft draft_start(struct arena *arena, const char *path, bool force);
/* Writes the file, keeps what it replaces as a .bak, and prints the list. */
bool draft_finish(struct draft *draft, struct error *err);

/* One member, which gets its indent and its comma. */
void draft_member(struct draft *draft, const char *format, ...)
    PRINTF_LIKE(2, 3);
/* `"key": {` or `"key": [`, and its end. */
void draft_open(struct draft *draft, const char *key, char bracket);
void draft_close(struct draft *draft, char bracket);
void draft_comment(struct draft *draft, const char *format, ...)
    PRINTF_LIKE(2, 3);
/* A comment that is also listed at the end. */
void draft_todo(struct draft *draft, const char *format, ...) PRINTF_LIKE(2, 3);
void draft_gap(struct draft *draft);

/* As a JSON string. */
const char *draft_quote(struct draft *draft, const char *text);
/* As a JSON string in which braces make no placeholder. */
const char *draft_literal(struct draft *draft, const char *text);
/* The way from the spec's folder to a file, which need not exist. */
const char *draft_path(struct draft *draft, const char *path);
