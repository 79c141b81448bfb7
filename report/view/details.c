/* The report as text: the part on one problem. */
#include "report/view/views.h"

#include <math.h>
#include <string.h>

enum {
    BAR_WIDTH = 30,
    MAX_IMPROVEMENTS = 8,
    MAX_SETTINGS = 16, /* of one parameter, in a table or a heat map */
    MAX_CAUSES = 10,
    LOG_LINES = 8,
};

static void add_entrant(struct grid *grid, const struct analysis *a,
                        const struct finalist *finalist, const char *role,
                        enum tone tone)
{
    struct arena *arena = grid->page->arena;

    grid_cell(grid, tone, role);
    grid_cell(grid, tone, show_time(arena, a->stage, finalist->time_ms));
    grid_cell(grid, tone, show_speedup(arena, finalist));
    grid_cell(grid, tone, show_interval(arena, finalist));
    grid_cell(grid, tone, bindings_describe(arena, &finalist->config));
}

static void print_race(struct page *page, const struct analysis *a)
{
    const struct problem_result *problem = a->problem;
    struct finalist baseline = {
        problem->baseline, problem->baseline_ms, 1, NAN, NAN, false};
    struct key best = bindings_key(&problem->best.config);
    struct grid grid = {.page = page};

    grid_column(&grid, "", false);
    grid_column(&grid, a->stage->is_rate ? "rate" : "time", true);
    grid_column(&grid, "speed-up", true);
    grid_column(&grid, "99% interval", true);
    grid_column(&grid, "configuration", false);
    add_entrant(&grid, a, &problem->best, outcome_name(problem), TONE_GOOD);
    for (size_t i = 0; i < problem->nfinalists; i++) {
        const struct finalist *finalist = &problem->finalists[i];

        if (!key_equal(bindings_key(&finalist->config), best))
            add_entrant(&grid, a, finalist,
                        finalist->tied ? "tied" : "finalist", TONE_NORMAL);
    }
    if (problem->has_baseline && !problem->best_is_baseline)
        add_entrant(&grid, a, &baseline, "baseline", TONE_NORMAL);
    page->after_block = true;
    grid_print(&grid);
    if (problem->raced && problem->best_is_baseline)
        page_line(page, TONE_NORMAL,
                  "No candidate was shown to be faster than the baseline.");
    if (problem->flops / problem->best.time_ms > 0)
        page_line(page, TONE_NORMAL, "The best reaches %.1f GFLOP/s.",
                  problem->flops / problem->best.time_ms / 1e6);
}

static void print_spread(struct page *page, const struct analysis *a)
{
    struct arena *arena = page->arena;
    struct grid grid = {.page = page};
    size_t most = 1;

    page_heading(page, 3, arena_printf(arena, "Spread of %ss", cost_name(a)));
    page_line(page, TONE_NORMAL, "Best %s, median %s, worst %s.",
              show_cost(arena, a, cost_quantile(a, 0)),
              show_cost(arena, a, cost_quantile(a, 0.5)),
              show_cost(arena, a, cost_quantile(a, 1)));
    if (a->nworking < NBINS || a->edges[0] == a->edges[NBINS])
        return;
    grid_column(&grid, "from", true);
    grid_column(&grid, "to", true);
    grid_column(&grid, "candidates", true);
    grid_column(&grid, "", false);
    for (size_t i = 0; i < NBINS; i++)
        most = a->bins[i] > most ? a->bins[i] : most;
    for (size_t i = 0; i < NBINS; i++) {
        grid_cell(&grid, TONE_NORMAL, show_cost(arena, a, a->edges[i]));
        grid_cell(&grid, TONE_NORMAL, show_cost(arena, a, a->edges[i + 1]));
        grid_printf(&grid, "%zu", a->bins[i]);
        grid_cell(&grid, TONE_NORMAL,
                  page_bar(page, (double)a->bins[i] / (double)most, BAR_WIDTH));
    }
    grid_print(&grid);
}

static void print_progress(struct page *page, const struct analysis *a)
{
    size_t count = a->nimprovements;
    size_t shown = count < MAX_IMPROVEMENTS ? count : MAX_IMPROVEMENTS;
    struct grid grid = {.page = page};

    page_heading(page, 3, "Best so far");
    grid_column(&grid, "tries", true);
    grid_column(&grid, cost_name(a), true);
    grid_column(&grid, "", false);
    for (size_t i = 0; i < shown; i++) {
        struct improvement step =
            a->improvements[i ? i * (count - 1) / (shown - 1) : 0];

        grid_printf(&grid, "%zu", step.tries);
        grid_cell(&grid, TONE_NORMAL, show_cost(page->arena, a, step.cost));
        grid_cell(&grid, TONE_NORMAL,
                  page_bar(page, step.cost / a->improvements->cost, BAR_WIDTH));
    }
    grid_print(&grid);
}

/* "8: 1.00  16: 1.42": each value's best cost, over the best of all. */
static const char *effect_of(struct arena *arena, const struct analysis *a,
                             const struct factor *factor)
{
    struct text text = {.arena = arena};

    for (size_t i = 0; i < factor->nsettings && i < MAX_SETTINGS; i++) {
        const struct setting *setting = &factor->settings[i];

        text_printf(&text, "%s%s: ", i ? ", " : "", setting->label);
        if (!setting->working)
            text_add(&text, setting->failed ? "failed" : "-");
        else if (a->costs[0] > 0)
            text_printf(&text, "%.2f", setting->best / a->costs[0]);
        else
            text_add(&text, show_cost(arena, a, setting->best));
    }
    if (factor->nsettings > MAX_SETTINGS)
        text_add(&text, ", ...");
    return text_string(&text);
}

static void print_factors(struct page *page, const struct analysis *a)
{
    struct grid grid = {.page = page};

    page_heading(page, 3, "Which parameters matter");
    grid_column(&grid, "parameter", false);
    grid_column(&grid, "explains", true);
    grid_column(&grid, "", false);
    grid_column(&grid,
                a->costs[0] > 0
                    ? "each value's best, where 1.00 is the best of all"
                    : "each value's best",
                false);
    for (size_t i = 0; i < a->nvarying; i++) {
        const struct factor *factor = a->by_importance[i];
        double share = round(100 * factor->importance) / 100;

        grid_cell(&grid, TONE_NORMAL, factor->name);
        grid_printf(&grid, "%.0f%%", 100 * share);
        grid_cell(&grid, TONE_NORMAL, page_bar(page, share, BAR_WIDTH / 3));
        grid_cell(&grid, TONE_NORMAL, effect_of(page->arena, a, factor));
    }
    grid_print(&grid);
}

static const struct factor *heat_factor(const struct analysis *a,
                                        const struct view_options *options,
                                        size_t which)
{
    for (size_t i = 0; options->heat[which] && i < a->nfactors; i++)
        if (strcmp(a->factors[i].name, options->heat[which]) == 0)
            return &a->factors[i];
    return !options->heat[which] && a->nvarying > 1 ? a->by_importance[which]
                                                    : NULL;
}

static size_t settings_shown(const struct factor *factor)
{
    return factor->nsettings < MAX_SETTINGS ? factor->nsettings : MAX_SETTINGS;
}

/* The best cost of each pair: NAN if untried, infinite if all failed. */
static double *heat_cells(struct arena *arena, const struct analysis *a,
                          const struct factor *down,
                          const struct factor *across)
{
    size_t nrows = settings_shown(down), ncolumns = settings_shown(across);
    double *cells = NEW(arena, double, nrows *ncolumns);

    for (size_t i = 0; i < nrows * ncolumns; i++)
        cells[i] = NAN;
    for (size_t i = 0; i < a->problem->ncandidates; i++) {
        size_t row = down->setting_of[i], column = across->setting_of[i];
        double cost = isnan(cost_at(a, i)) ? INFINITY : cost_at(a, i);

        if (row < nrows && column < ncolumns &&
            a->problem->candidates[i].verdict.status != STATUS_NOT_MEASURED)
            cells[row * ncolumns + column] =
                fmin(cells[row * ncolumns + column], cost);
    }
    return cells;
}

static void add_heat_cell(struct grid *grid, const struct analysis *a,
                          double cost)
{
    double excess = (cost - a->costs[0]) / fabs(a->costs[0]);

    if (isinf(cost))
        grid_cell(grid, TONE_BAD, "failed");
    else
        grid_cell(grid,
                  excess < 0.05 ? TONE_GOOD
                  : excess < 1  ? TONE_NORMAL
                                : TONE_DIM,
                  show_cost(grid->page->arena, a, cost));
}

static void print_heat_map(struct page *page, const struct analysis *a,
                           const struct factor *down,
                           const struct factor *across)
{
    const double *cell = heat_cells(page->arena, a, down, across);
    struct grid grid = {.page = page};

    page_heading(page, 3,
                 arena_printf(page->arena,
                              "Heat map: best %s by %s (down) and %s",
                              cost_name(a), down->name, across->name));
    grid_column(&grid, "", true);
    for (size_t i = 0; i < settings_shown(across); i++)
        grid_column(&grid, across->settings[i].label, true);
    for (size_t row = 0; row < settings_shown(down); row++) {
        grid_cell(&grid, TONE_DIM, down->settings[row].label);
        for (size_t i = 0; i < settings_shown(across); i++)
            add_heat_cell(&grid, a, *cell++);
    }
    grid_print(&grid);
    if (down->nsettings > MAX_SETTINGS || across->nsettings > MAX_SETTINGS)
        page_line(page, TONE_DIM, "More values are in the HTML report.");
}

static void print_top(struct page *page, const struct analysis *a, size_t top)
{
    struct grid grid = {.page = page};

    page_heading(page, 3, "Best candidates, as first timed");
    grid_column(&grid, "", true);
    grid_column(&grid, cost_name(a), true);
    for (size_t i = 0; i < a->nfactors; i++)
        if (a->factors[i].nsettings > 1)
            grid_column(&grid, a->factors[i].name, true);
    for (size_t rank = 0; rank < a->nworking && rank < top; rank++) {
        size_t candidate = a->ranked[rank];

        grid_printf(&grid, "%zu", rank + 1);
        grid_cell(&grid, TONE_NORMAL,
                  show_cost(page->arena, a, cost_at(a, candidate)));
        for (const struct factor *f = a->factors; f < a->factors + a->nfactors;
             f++)
            if (f->nsettings > 1)
                grid_cell(&grid, TONE_NORMAL,
                          f->settings[f->setting_of[candidate]].label);
    }
    grid_print(&grid);
}

static void print_causes(struct page *page, const struct analysis *a)
{
    const char *log = a->problem->candidates[a->causes->example].verdict.detail;
    struct grid grid = {.page = page};

    page_heading(page, 3, "Failures by cause");
    grid_column(&grid, "count", true);
    grid_column(&grid, "status", false);
    grid_column(&grid, "all have", false);
    grid_column(&grid, "cause, in the first of them", false);
    for (size_t i = 0; i < a->ncauses && i < MAX_CAUSES; i++) {
        grid_printf(&grid, "%zu", a->causes[i].count);
        grid_cell(&grid, TONE_BAD, status_name(a->causes[i].status));
        grid_cell(&grid, TONE_NORMAL, a->causes[i].shared);
        grid_cell(&grid, TONE_NORMAL, a->causes[i].text);
    }
    grid_print(&grid);
    if (a->ncauses > MAX_CAUSES)
        page_line(page, TONE_DIM, "%zu more causes are in the HTML report.",
                  a->ncauses - MAX_CAUSES);
    log = log ? strchr(log, '\n') : NULL;
    if (log && log[1]) {
        page_line(page, TONE_DIM, "The log of the commonest:");
        page_log(page, log + 1, LOG_LINES);
    }
}

static void print_drift(struct page *page, const struct analysis *a)
{
    const struct problem_result *problem = a->problem;
    struct grid grid = {.page = page};

    page_heading(page, 3, "Drift");
    if (isfinite(problem->drift))
        page_line(page,
                  fabs(problem->drift) > 0.03 ? TONE_WARNING : TONE_NORMAL,
                  "The baseline drifted by %.1f%% during the run.",
                  100 * problem->drift);
    grid_column(&grid, "device", false);
    grid_column(&grid, "checks", true);
    grid_column(&grid, "first", true);
    grid_column(&grid, "last", true);
    for (size_t i = 0; i < problem->ntracks; i++) {
        const struct baseline_track *track = &problem->tracks[i];

        if (!track->count)
            continue;
        grid_cell(&grid, TONE_NORMAL, track->device ? track->device : "");
        grid_printf(&grid, "%zu", track->count);
        grid_cell(&grid, TONE_NORMAL,
                  show_time(page->arena, a->stage, track->times_ms[0]));
        grid_cell(&grid, TONE_NORMAL,
                  show_time(page->arena, a->stage,
                            track->times_ms[track->count - 1]));
    }
    if (grid.ncells > grid.ncolumns)
        grid_print(&grid);
}

static void print_counts(struct page *page, const struct analysis *a)
{
    const struct problem_result *problem = a->problem;
    size_t waiting = a->counts[STATUS_NOT_MEASURED];
    struct text line = {.arena = page->arena};

    text_printf(&line, "Tried %zu", problem->ncandidates - waiting);
    if (isfinite(problem->valid))
        text_printf(&line, " of %s%.0f valid candidates",
                    problem->valid_is_estimate ? "about " : "", problem->valid);
    text_printf(&line, ": %zu ok, %zu failed", a->counts[STATUS_OK],
                count_failed(a->counts));
    if (waiting)
        text_printf(&line, "; %zu not measured", waiting);
    page_line(page, TONE_NORMAL, "%s.", line.data);
}

void report_details(struct page *page, const struct analysis *a,
                    const struct view_options *options)
{
    const struct problem_result *problem = a->problem;
    const struct factor *down = heat_factor(a, options, 0);
    const struct factor *across = heat_factor(a, options, 1);

    page_heading(page, 2, a->title);
    if (problem->skipped) {
        page_line(page, TONE_WARNING, "Skipped: %s", problem->skipped);
        return;
    }
    print_counts(page, a);
    if (problem->error) {
        page_line(page, TONE_BAD, "There is no winner:");
        page_log(page, problem->error, LOG_LINES);
    }
    if (problem->has_best)
        print_race(page, a);
    if (a->nworking > 1) {
        print_spread(page, a);
        print_progress(page, a);
        if (a->nvarying)
            print_factors(page, a);
        if (down && across)
            print_heat_map(page, a, down, across);
        if (options->top)
            print_top(page, a, options->top);
    }
    if (a->ncauses)
        print_causes(page, a);
    if (problem->has_baseline && (problem->ntracks || isfinite(problem->drift)))
        print_drift(page, a);
}
