#include "report/status/print.h"

#include "core/run/gather.h"
#include "report/view/views.h"

#include <math.h>
#include <string.h>

enum {
    STATUS_FORMAT = 1,
    BAR_WIDTH = 40,
};

static const struct {
    const char *name, *advice;
    enum tone tone;
} phases[] = {
    [RUN_PLANNED] = {"planned", "; `ninja` starts it", TONE_STRONG},
    [RUN_RUNNING] = {"running", "", TONE_STRONG},
    [RUN_INTERRUPTED] = {"interrupted", "; `ninja` goes on from here",
                         TONE_WARNING},
    [RUN_FINISHED] = {"finished", "", TONE_GOOD},
};

struct row {
    const struct stage_result *stage;
    const struct problem_result *problem;
    struct counts counts;
    bool names_device; /* its stage has several kinds */
};

static bool has_several_kinds(const struct stage_result *stage)
{
    for (size_t i = 1; i < stage->nproblems; i++)
        if (strcmp(stage->problems[i].device, stage->problems->device) != 0)
            return true;
    return false;
}

static size_t list_rows(struct arena *arena, const struct results *results,
                        struct row **rows)
{
    size_t count = 0;

    *rows = NULL;
    for (size_t s = 0; s < results->nstages; s++) {
        bool several = has_several_kinds(&results->stages[s]);

        for (size_t i = 0; i < results->stages[s].nproblems; i++) {
            struct row *row = &PUSH(arena, *rows, count);

            row->stage = &results->stages[s];
            row->problem = &row->stage->problems[i];
            row->names_device = several;
            counts_add(&row->counts, row->problem);
        }
    }
    return count;
}

static size_t first_open(const struct row *rows, size_t count)
{
    size_t i = 0;

    while (i < count && (rows[i].problem->raced || rows[i].problem->skipped ||
                         rows[i].problem->error))
        i++;
    return i;
}

static const char *span_text(struct arena *arena, double seconds)
{
    long whole = lround(fmin(seconds, 1e9));

    if (whole < 60)
        return arena_printf(arena, "%ld s", whole);
    if (whole < 3600)
        return arena_printf(arena, "%ld min %ld s", whole / 60, whole % 60);
    return arena_printf(arena, "%ld h %ld min", whole / 3600, whole / 60 % 60);
}

static const char *headline(struct arena *arena, const struct progress *it)
{
    const struct counts *counts = &it->counts;
    struct text text = {.arena = arena};

    text_add(&text, phases[it->phase].name);
    if (!isnan(it->elapsed_s))
        text_printf(&text, " %s %s", it->phase == RUN_FINISHED ? "in" : "for",
                    span_text(arena, it->elapsed_s));
    text_printf(&text, ": %zu of %zu done, %zu failed", counts->done,
                counts->planned, counts->failed);
    if (it->phase == RUN_RUNNING && counts->done == counts->planned)
        text_add(&text, "; racing the finalists");
    else if (it->phase == RUN_RUNNING && !isnan(it->left_s))
        text_printf(&text, "; about %s left", span_text(arena, it->left_s));
    text_add(&text, phases[it->phase].advice);
    return text.data;
}

static const char *row_name(struct arena *arena, const struct results *results,
                            const struct row *row)
{
    const struct stage_result *stage = row->stage;
    const char *problem = bindings_describe(arena, &row->problem->problem);
    bool staged = results->nstages > 1 && stage->name;

    return arena_printf(arena, "%s%s%s%s%s", staged ? stage->name : "",
                        staged ? " " : "", *problem || staged ? problem : "-",
                        row->names_device ? " on " : "",
                        row->names_device ? row->problem->device : "");
}

static const char *row_state(const struct problem_result *problem)
{
    if (problem->skipped && strcmp(problem->skipped, JOB_WAITS) == 0)
        return "waits";
    if (!problem->has_best && !problem->error && !problem->skipped)
        return "none yet";
    return outcome_name(problem);
}

static void add_row(struct grid *grid, const struct results *results,
                    const struct row *row)
{
    struct arena *arena = grid->page->arena;
    const struct problem_result *problem = row->problem;
    bool has_best = problem->has_best;

    grid_cell(grid, TONE_NORMAL, row_name(arena, results, row));
    grid_printf(grid, "%zu/%zu", row->counts.done, row->counts.planned);
    grid_cell(grid, row->counts.failed ? TONE_WARNING : TONE_NORMAL,
              arena_printf(arena, "%zu", row->counts.failed));
    grid_cell(grid, TONE_GOOD,
              has_best ? show_time(arena, row->stage, problem->best.time_ms)
                       : "");
    grid_cell(grid, TONE_NORMAL,
              has_best ? show_speedup(arena, &problem->best) : "");
    grid_cell(grid, problem->error ? TONE_BAD : TONE_DIM, row_state(problem));
    grid_cell(grid, TONE_NORMAL,
              has_best ? bindings_describe(arena, &problem->best.config) : "");
}

static void print_problems(struct page *page, const struct results *results,
                           size_t most)
{
    struct grid grid = {.page = page};
    struct row *rows;
    size_t count = list_rows(page->arena, results, &rows), first = 0;

    if (count > most) {
        first = first_open(rows, count);
        first = first > count - most ? count - most : first;
    }
    grid_column(&grid, "problem", false);
    grid_column(&grid, "done", true);
    grid_column(&grid, "failed", true);
    grid_column(&grid, "best", true);
    grid_column(&grid, "speed-up", true);
    grid_column(&grid, "", false);
    grid_column(&grid, "configuration", false);
    for (size_t i = first; i < count && i - first < most; i++)
        add_row(&grid, results, &rows[i]);
    page->after_block = true;
    grid_print(&grid);
    if (count > most)
        page_line(page, TONE_DIM, "%zu more problems, which --all shows",
                  count - most);
    page->after_block = true;
}

static void add_activity(struct grid *grid, const struct device_progress *it)
{
    if (it->stopped)
        grid_cell(grid, TONE_BAD,
                  arena_printf(grid->page->arena, "set aside: %.*s",
                               (int)strcspn(it->stopped, "\n"), it->stopped));
    else if (it->busy)
        grid_cell(grid, TONE_GOOD,
                  arena_printf(grid->page->arena, "timing%s%s",
                               *it->job ? " " : "", it->job));
    else
        grid_cell(grid, TONE_DIM, "idle");
}

static void print_devices(struct page *page, const struct progress *progress)
{
    struct grid grid = {.page = page};

    grid_column(&grid, "device", false);
    grid_column(&grid, "kind", false);
    grid_column(&grid, "steps", true);
    grid_column(&grid, "busy for", true);
    grid_column(&grid, "now", false);
    for (size_t i = 0; i < progress->ndevices; i++) {
        const struct device_progress *device = &progress->devices[i];

        grid_cell(&grid, TONE_NORMAL, device->uri);
        grid_cell(&grid, TONE_NORMAL, device->name);
        grid_printf(&grid, "%zu", device->turns);
        grid_cell(&grid, TONE_NORMAL, span_text(page->arena, device->busy_s));
        add_activity(&grid, device);
    }
    grid_print(&grid);
}

static void print_work(struct page *page, const struct progress *progress)
{
    const struct work *work = &progress->results.work;
    struct text failures = {.arena = page->arena};

    for (int i = STATUS_OK + 1; i < STATUS_NOT_MEASURED; i++)
        if (progress->counts.by_status[i])
            text_printf(&failures, "%s%zu %s", failures.size ? ", " : "",
                        progress->counts.by_status[i],
                        status_name((enum status)i));
    if (failures.size)
        page_line(page, TONE_NORMAL, "failed: %s", failures.data);
    page_line(
        page, TONE_NORMAL,
        "work: %zu compiled, %zu timed; reused: %zu compiles, %zu timings",
        work->compiled, work->timed, work->compiles_reused,
        work->timings_reused);
}

void progress_print(struct page *page, const struct progress *progress,
                    size_t most)
{
    const struct counts *counts = &progress->counts;
    const char *name = progress->results.name;

    page_line(page, phases[progress->phase].tone, "%s%s%s", name ? name : "",
              name ? ": " : "", headline(page->arena, progress));
    if (progress->phase == RUN_RUNNING && counts->planned) {
        int full = (int)(BAR_WIDTH * counts->done / counts->planned);

        page_line(page, TONE_NORMAL, "[%s%*s]",
                  page_bar(page, (double)full / BAR_WIDTH, BAR_WIDTH),
                  BAR_WIDTH - full, "");
    }
    print_work(page, progress);
    print_problems(page, &progress->results, most);
    print_devices(page, progress);
}

void progress_print_line(struct page *page, const struct progress *progress)
{
    struct arena *arena = page->arena;
    struct text line = {.arena = arena};
    struct row *rows;
    size_t count = list_rows(arena, &progress->results, &rows);
    size_t open = first_open(rows, count);

    text_add(&line, headline(arena, progress));
    if (open < count && rows[open].problem->has_best) {
        const struct finalist *best = &rows[open].problem->best;

        text_printf(&line, "; best %s, %s",
                    show_time(arena, rows[open].stage, best->time_ms),
                    bindings_describe(arena, &best->config));
        if (count > 1)
            text_printf(&line, " for %s",
                        row_name(arena, &progress->results, &rows[open]));
    }
    page_line(page, TONE_NORMAL, "%s", line.data);
}

static void json_counts(struct json_writer *json, const struct counts *counts)
{
    json_int(json, "planned", (int64_t)counts->planned);
    json_int(json, "done", (int64_t)counts->done);
    json_int(json, "failed", (int64_t)counts->failed);
    json_object(json, "by_status");
    for (int i = 0; i < STATUS_NOT_MEASURED; i++)
        json_int(json, status_name((enum status)i),
                 (int64_t)counts->by_status[i]);
    json_end_object(json);
}

static void json_row(struct json_writer *json, const struct row *row)
{
    const struct problem_result *problem = row->problem;

    json_object(json, NULL);
    if (row->stage->name)
        json_string(json, "stage", row->stage->name);
    bindings_to_json(json, "problem", &problem->problem);
    json_string(json, "device", problem->device);
    json_counts(json, &row->counts);
    if (problem->skipped)
        json_string(json, "skipped", problem->skipped);
    if (problem->error)
        json_string(json, "error", problem->error);
    if (problem->has_best) {
        json_object(json, "best");
        bindings_to_json(json, "config", &problem->best.config);
        json_figure(json, "time_ms", problem->best.time_ms);
        json_figure(json, "speedup", problem->best.speedup);
        json_bool(json, "raced", problem->raced);
        json_end_object(json);
    }
    json_end_object(json);
}

static void json_device(struct json_writer *json,
                        const struct device_progress *device)
{
    json_object(json, NULL);
    json_string(json, "device", device->uri);
    json_string(json, "kind", device->name);
    json_string(json, "state",
                device->stopped ? "set_aside"
                : device->busy  ? "busy"
                                : "idle");
    if (device->stopped)
        json_string(json, "detail", device->stopped);
    json_int(json, "steps", (int64_t)device->turns);
    json_figure(json, "busy_s", device->busy_s);
    json_end_object(json);
}

void progress_print_json(struct json_writer *json,
                         const struct progress *progress)
{
    const struct work *work = &progress->results.work;
    struct row *rows;
    size_t count = list_rows(json->out->arena, &progress->results, &rows);

    json_object(json, NULL);
    json_int(json, "format", STATUS_FORMAT);
    json_string(json, "name", progress->results.name);
    json_string(json, "state", phases[progress->phase].name);
    json_counts(json, &progress->counts);
    json_figure(json, "elapsed_s", progress->elapsed_s);
    json_figure(json, "left_s", progress->left_s);
    json_object(json, "work");
    json_int(json, "compiled", (int64_t)work->compiled);
    json_int(json, "timed", (int64_t)work->timed);
    json_end_object(json);
    json_array(json, "problems");
    for (size_t i = 0; i < count; i++)
        json_row(json, &rows[i]);
    json_end_array(json);
    json_array(json, "devices");
    for (size_t i = 0; i < progress->ndevices; i++)
        json_device(json, &progress->devices[i]);
    json_end_array(json);
    json_end_object(json);
    text_char(json->out, '\n');
}
