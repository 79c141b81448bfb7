/* The report as text: the parts on the whole run. */
#include "report/view/views.h"

#include <math.h>

enum {
    MAX_MATRIX_ROWS = 60
};

static void add_outcome(struct grid *grid, const struct analysis *a,
                        size_t number)
{
    const struct problem_result *problem = a->problem;
    struct arena *arena = grid->page->arena;
    bool has_best = problem->has_best;

    grid_printf(grid, "%zu", number);
    grid_cell(grid, TONE_NORMAL, a->title);
    grid_cell(grid, TONE_NORMAL,
              problem->has_baseline
                  ? show_time(arena, a->stage, problem->baseline_ms)
                  : "-");
    grid_cell(grid, TONE_NORMAL,
              has_best ? show_time(arena, a->stage, problem->best.time_ms)
                       : "-");
    grid_cell(grid, TONE_GOOD,
              has_best ? show_speedup(arena, &problem->best) : "-");
    grid_cell(grid, TONE_NORMAL,
              has_best ? show_interval(arena, &problem->best) : "-");
    grid_cell(grid, has_best ? TONE_NORMAL : TONE_BAD, outcome_name(problem));
    grid_cell(grid, TONE_NORMAL,
              has_best ? bindings_describe(arena, &problem->best.config) : "");
}

static void print_outcomes(struct page *page, const struct overview *overview)
{
    struct grid grid = {.page = page};

    grid_column(&grid, "", true);
    grid_column(&grid, "problem", false);
    grid_column(&grid, "baseline", true);
    grid_column(&grid, "best", true);
    grid_column(&grid, "speed-up", true);
    grid_column(&grid, "99% interval", true);
    grid_column(&grid, "outcome", false);
    grid_column(&grid, "configuration", false);
    for (size_t i = 0; i < overview->nanalyses; i++)
        add_outcome(&grid, &overview->analyses[i], i + 1);
    grid_print(&grid);
}

static void add_share(struct grid *grid, double share)
{
    if (isnan(share))
        grid_cell(grid, TONE_DIM, "-");
    else if (share == 0)
        grid_cell(grid, TONE_BAD, "failed");
    else
        grid_cell(grid, share >= 0.95 ? TONE_GOOD : TONE_NORMAL,
                  arena_printf(grid->page->arena, "%.0f%%", 100 * share));
}

static void print_matrix(struct page *page, const struct matrix *matrix)
{
    struct grid grid = {.page = page}, legend = {.page = page};

    page_heading(page, 2, "Problems by configurations");
    page_line(page, TONE_DIM,
              "Each configuration's speed, as a share of the problem's best.");
    grid_column(&grid, "problem", false);
    grid_column(&legend, "", false);
    grid_column(&legend, "configuration", false);
    grid_column(&legend, "role", false);
    for (size_t i = 0; i < matrix->ncolumns; i++) {
        const char *letter = arena_printf(page->arena, "%c", (int)('A' + i));

        grid_column(&grid, letter, true);
        grid_cell(&legend, TONE_STRONG, letter);
        grid_cell(&legend, TONE_NORMAL,
                  bindings_describe(page->arena, matrix->columns[i].config));
        grid_cell(&legend, TONE_NORMAL, matrix->columns[i].role);
    }
    for (size_t row = 0; row < matrix->nrows && row < MAX_MATRIX_ROWS; row++) {
        grid_cell(&grid, TONE_NORMAL, matrix->rows[row].title);
        for (size_t i = 0; i < matrix->ncolumns; i++)
            add_share(&grid, matrix->columns[i].shares[row]);
    }
    grid_print(&grid);
    grid_print(&legend);
    if (matrix->nrows > MAX_MATRIX_ROWS)
        page_line(page, TONE_DIM, "%zu more problems are in the HTML report.",
                  matrix->nrows - MAX_MATRIX_ROWS);
}

void report_prose(struct page *page, const struct overview *overview,
                  const struct view_options *options)
{
    const struct results *results = overview->results;
    const struct work *work = &results->work;
    size_t shown = 0;

    page_heading(page, 1,
                 arena_printf(page->arena, "Tuning report: %s",
                              results->name ? results->name : ""));
    if (!results->complete)
        page_line(page, TONE_WARNING,
                  "The run has not ended, so these results are partial.");
    page_line(
        page, TONE_NORMAL,
        "Compiled %zu and timed %zu; reused %zu compiles and %zu timings.",
        work->compiled, work->timed, work->compiles_reused,
        work->timings_reused);
    for (size_t i = 0; i < results->warnings.count; i++)
        page_line(page, TONE_WARNING, "Warning: %s",
                  results->warnings.items[i]);
    if (overview->nanalyses > 1) {
        page->after_block = true;
        print_outcomes(page, overview);
    }
    for (size_t i = 0; i < overview->nmatrices; i++)
        if (overview->matrices[i].ncolumns)
            print_matrix(page, &overview->matrices[i]);
    for (size_t i = options->first;
         i < overview->nanalyses && shown < options->count; i++, shown++)
        report_details(page, &overview->analyses[i], options);
    if (shown < overview->nanalyses) {
        page->after_block = true;
        page_line(
            page, TONE_DIM,
            "For the other problems in detail, give --problem N or --all.");
    }
}
