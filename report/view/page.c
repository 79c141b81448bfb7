#include "report/view/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_LOG_COLUMNS = 400
};

enum page_kind terminal_kind(void)
{
    const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

    if (!isatty(STDOUT_FILENO) || (no_color && *no_color) ||
        (term && strcmp(term, "dumb") == 0))
        return PAGE_PLAIN;
    return PAGE_COLOR;
}

static void add_html_character(struct text *out, char c)
{
    if (c == '<')
        text_add(out, "&lt;");
    else if (c == '>')
        text_add(out, "&gt;");
    else if (c == '&')
        text_add(out, "&amp;");
    else
        text_char(out, c);
}

void text_html(struct text *out, const char *string)
{
    for (; *string; string++)
        add_html_character(out, *string);
}

static bool is_alphanumeric(char c)
{
    return (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

/* An underscore inside a word marks nothing up, so TILE_M stays as it is. */
static void add_markdown(struct text *out, const char *string)
{
    for (const char *at = string; *at; at++) {
        bool after_word = at > string && is_alphanumeric(at[-1]);
        bool before_word = is_alphanumeric(at[1]);

        if (strchr("\\`*[]|~#$", *at) ||
            (*at == '_' && !(after_word && before_word)))
            text_char(out, '\\');
        add_html_character(out, *at);
        /* Or a pull request would notify someone. */
        if (*at == '@' && before_word)
            text_add(out, "&#8203;");
    }
}

static const char *escaped(const struct page *page, const char *string)
{
    struct text safe = {.arena = page->arena}, marked = {.arena = page->arena};

    text_printable(&safe, string, false);
    if (page->kind != PAGE_MARKDOWN)
        return text_string(&safe);
    add_markdown(&marked, text_string(&safe));
    return text_string(&marked);
}

static void add_toned(struct page *page, enum tone tone, const char *safe)
{
    static const char *const codes[] = {"", "1", "2", "32", "33", "31"};

    if (page->kind == PAGE_COLOR && tone != TONE_NORMAL && *safe)
        text_printf(page->out, "\033[%sm%s\033[0m", codes[tone], safe);
    else
        text_add(page->out, safe);
}

static void add_gap(struct page *page)
{
    if (page->out->size && (page->after_block || page->kind == PAGE_MARKDOWN))
        text_char(page->out, '\n');
    page->after_block = false;
}

static size_t width_of(const char *string)
{
    size_t width = 0;

    for (; *string; string++)
        width += (*string & 0xc0) != 0x80;
    return width;
}

static void add_repeated(struct text *out, const char *piece, size_t count)
{
    while (count--)
        text_add(out, piece);
}

void page_heading(struct page *page, int level, const char *text)
{
    const char *safe = escaped(page, text);

    page->after_block = true;
    add_gap(page);
    if (page->kind == PAGE_MARKDOWN)
        text_printf(page->out, "%.*s ", level + 1, "####");
    add_toned(page, TONE_STRONG, safe);
    text_char(page->out, '\n');
    if (page->kind != PAGE_MARKDOWN && level < 3) {
        add_repeated(page->out, level == 1 ? "=" : "-",
                     width_of(safe) < 80 ? width_of(safe) : 80);
        text_char(page->out, '\n');
    }
}

void page_line(struct page *page, enum tone tone, const char *format, ...)
{
    struct text line = {.arena = page->arena};
    va_list args;

    va_start(args, format);
    text_vprintf(&line, format, args);
    va_end(args);
    add_gap(page);
    add_toned(page, tone, escaped(page, text_string(&line)));
    text_char(page->out, '\n');
}

void page_log(struct page *page, const char *log, size_t nlines)
{
    bool is_markdown = page->kind == PAGE_MARKDOWN;

    add_gap(page);
    text_add(page->out, is_markdown ? "<pre>\n" : "");
    for (; *log && nlines; nlines--) {
        size_t length = strcspn(log, "\n");
        size_t shown = length < MAX_LOG_COLUMNS ? length : MAX_LOG_COLUMNS;
        struct text line = {.arena = page->arena};

        text_add(&line, is_markdown ? "" : "    ");
        text_printable(&line, arena_copy(page->arena, log, shown), true);
        if (is_markdown)
            text_html(page->out, text_string(&line));
        else
            add_toned(page, TONE_DIM, text_string(&line));
        text_char(page->out, '\n');
        log += length + (log[length] == '\n');
    }
    text_add(page->out, is_markdown ? "</pre>\n" : "");
}

const char *page_bar(const struct page *page, double share, int width)
{
    struct text bar = {.arena = page->arena};

    if (share > 0)
        add_repeated(&bar, page->kind == PAGE_PLAIN ? "#" : "\xe2\x96\x88",
                     (size_t)fmax(round(fmin(share, 1) * width), 1));
    return text_string(&bar);
}

void grid_cell(struct grid *grid, enum tone tone, const char *text)
{
    struct cell cell = {escaped(grid->page, text), tone};

    PUSH(grid->page->arena, grid->cells, grid->ncells) = cell;
}

void grid_column(struct grid *grid, const char *title, bool to_right)
{
    PUSH(grid->page->arena, grid->to_right, grid->ncolumns) = to_right;
    grid_cell(grid, TONE_DIM, title);
}

void grid_printf(struct grid *grid, const char *format, ...)
{
    struct text text = {.arena = grid->page->arena};
    va_list args;

    va_start(args, format);
    text_vprintf(&text, format, args);
    va_end(args);
    grid_cell(grid, TONE_NORMAL, text_string(&text));
}

static void print_markdown(const struct grid *grid)
{
    struct text *out = grid->page->out;

    for (size_t i = 0; i < grid->ncells; i++) {
        text_printf(out, "| %s ", grid->cells[i].text);
        if ((i + 1) % grid->ncolumns == 0)
            text_add(out, "|\n");
        if (i + 1 != grid->ncolumns)
            continue;
        for (size_t k = 0; k < grid->ncolumns; k++)
            text_add(out, grid->to_right[k] ? "| ---: " : "| --- ");
        text_add(out, "|\n");
    }
}

static void print_aligned(const struct grid *grid)
{
    size_t *widths = NEW(grid->page->arena, size_t, grid->ncolumns);
    size_t owed = 0; /* spaces, which the end of a line does without */

    for (size_t i = 0; i < grid->ncells; i++)
        if (widths[i % grid->ncolumns] < width_of(grid->cells[i].text))
            widths[i % grid->ncolumns] = width_of(grid->cells[i].text);
    for (size_t i = 0; i < grid->ncells; i++) {
        const struct cell *cell = &grid->cells[i];
        size_t column = i % grid->ncolumns;
        size_t spare = widths[column] - width_of(cell->text);

        owed += 2 + (grid->to_right[column] ? spare : 0);
        if (*cell->text) {
            add_repeated(grid->page->out, " ", owed);
            add_toned(grid->page, cell->tone, cell->text);
            owed = 0;
        }
        owed += grid->to_right[column] ? 0 : spare;
        if (column + 1 == grid->ncolumns) {
            text_char(grid->page->out, '\n');
            owed = 0;
        }
    }
}

void grid_print(const struct grid *grid)
{
    add_gap(grid->page);
    if (grid->page->kind == PAGE_MARKDOWN)
        print_markdown(grid);
    else
        print_aligned(grid);
    grid->page->after_block = true;
}
