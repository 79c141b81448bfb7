/* Headings, lines and tables, for a terminal or as Markdown. All text that is
 * given here is escaped here. */
#pragma once

#include "core/base/text.h"

enum page_kind {
    PAGE_PLAIN,
    PAGE_COLOR,
    PAGE_MARKDOWN,
};

/* Shown only in colour. */
enum tone {
    TONE_NORMAL,
    TONE_STRONG,
    TONE_DIM,
    TONE_GOOD,
    TONE_WARNING,
    TONE_BAD,
};

struct page {
    struct arena *arena;
    struct text *out;
    enum page_kind kind;
    bool after_block; /* of lines or a table, which a gap must follow */
};

struct cell {
    const char *text;
    enum tone tone;
};

/* Starts as {.page = ...}. The first row is the header. */
struct grid {
    struct page *page;
    struct cell *cells;
    size_t ncells;
    bool *to_right; /* for each column */
    size_t ncolumns;
};

/* PAGE_COLOR if standard output is a terminal that wants colour. */
enum page_kind terminal_kind(void);

/* `level` is from 1 to 3. */
void page_heading(struct page *page, int level, const char *text);
void page_line(struct page *page, enum tone tone, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* The first `nlines` of a tool's output, as it was laid out. */
void page_log(struct page *page, const char *log, size_t nlines);
/* A bar `share` of `width` characters long. */
const char *page_bar(const struct page *page, double share, int width);

/* All columns come before any cell. */
void grid_column(struct grid *grid, const char *title, bool to_right);
void grid_cell(struct grid *grid, enum tone tone, const char *text);
void grid_printf(struct grid *grid, const char *format, ...) PRINTF_LIKE(2, 3);
void grid_print(const struct grid *grid);

/* Safe between HTML tags. */
void text_html(struct text *out, const char *string);
