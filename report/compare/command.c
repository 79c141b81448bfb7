/* ctuner compare. */
#include "core/base/file.h"
#include "report/commands.h"
#include "report/compare/compare.h"
#include "report/operands.h"
#include "report/view/views.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    COMPARE_FORMAT = 1
};

static const struct {
    const char *name, *words;
    enum tone tone;
} outcomes[] = {
    [OUTCOME_SAME] = {"same", "the same", TONE_NORMAL},
    [OUTCOME_FASTER] = {"faster", "faster", TONE_GOOD},
    [OUTCOME_SLOWER] = {"slower", "slower", TONE_BAD},
    [OUTCOME_LOST] = {"no_winner", "without a winner", TONE_BAD},
    [OUTCOME_NEW] = {"new", "new", TONE_DIM},
    [OUTCOME_REMOVED] = {"removed", "removed", TONE_WARNING},
    [OUTCOME_OTHER_DEVICE] = {"other_device", "on another device",
                              TONE_WARNING},
};

struct gate {
    struct results old, new;
    struct criteria criteria;
    struct comparison comparison;
};

static bool passes(const struct gate *gate)
{
    const size_t *counts = gate->comparison.outcomes;

    return !counts[OUTCOME_SLOWER] && !counts[OUTCOME_LOST];
}

static const struct problem_result *either(const struct change *change)
{
    return change->new ? change->new : change->old;
}

static void json_winner(struct json_writer *json, const char *name,
                        const struct problem_result *problem)
{
    if (!has_winner(problem))
        return;
    json_object(json, name);
    bindings_to_json(json, "config", &problem->best.config);
    json_figure(json, "time_ms", problem->best.time_ms);
    json_end_object(json);
}

static void json_change(struct json_writer *json, const struct change *change)
{
    json_object(json, NULL);
    bindings_to_json(json, "problem", &either(change)->problem);
    json_string(json, "device", either(change)->device);
    json_string(json, "outcome", outcomes[change->outcome].name);
    json_winner(json, "old", change->old);
    json_winner(json, "new", change->new);
    if (!isnan(change->ratio)) {
        json_figure(json, "ratio", change->ratio);
        json_bool(json, "by_baseline", change->by_baseline);
        json_interval(json, "interval", change->low, change->high);
    }
    json_end_object(json);
}

static void print_json(struct text *out, const struct gate *gate)
{
    struct json_writer json = {.out = out, .pretty_depth = 3};

    json_object(&json, NULL);
    json_int(&json, "format", COMPARE_FORMAT);
    json_figure(&json, "threshold", gate->criteria.threshold);
    json_bool(&json, "passed", passes(gate));
    json_array(&json, "problems");
    for (size_t i = 0; i < gate->comparison.count; i++)
        json_change(&json, &gate->comparison.changes[i]);
    json_end_array(&json);
    json_end_object(&json);
    text_char(out, '\n');
}

static void add_time(struct grid *grid, const struct results *results,
                     const struct problem_result *problem)
{
    grid_cell(grid, TONE_NORMAL,
              show_time(grid->page->arena, results_last(results),
                        has_winner(problem) ? problem->best.time_ms : NAN));
}

static void add_change(struct grid *grid, const struct gate *gate,
                       const struct change *change)
{
    struct arena *arena = grid->page->arena;
    const char *problem = bindings_describe(arena, &either(change)->problem);

    grid_cell(grid, TONE_NORMAL, *problem ? problem : "-");
    grid_cell(grid, TONE_NORMAL, either(change)->device);
    add_time(grid, &gate->old, change->old);
    add_time(grid, &gate->new, change->new);
    if (isnan(change->ratio)) {
        grid_cell(grid, TONE_NORMAL, "-");
        grid_cell(grid, TONE_NORMAL, "-");
    } else {
        grid_printf(grid, "%+.1f%%%s", 100 * (change->ratio - 1),
                    change->by_baseline ? " by baseline" : "");
        grid_printf(grid, "%+.1f%% to %+.1f%%", 100 * (change->low - 1),
                    100 * (change->high - 1));
    }
    grid_cell(grid, outcomes[change->outcome].tone,
              outcomes[change->outcome].words);
    grid_cell(grid, TONE_NORMAL,
              has_winner(change->new)
                  ? bindings_describe(arena, &change->new->best.config)
                  : "");
}

static void print_doubt(struct page *page, const struct gate *gate)
{
    for (size_t i = 0; i < gate->comparison.count; i++) {
        const struct change *change = &gate->comparison.changes[i];

        if (change->outcome == OUTCOME_SLOWER && !change->by_baseline &&
            change->baseline_ratio > 1 + gate->criteria.threshold) {
            page_line(
                page, TONE_WARNING,
                "an unchanged baseline took %.0f%% longer too; if the machine "
                "is to blame, --by-baseline cancels that",
                100 * (change->baseline_ratio - 1));
            return;
        }
    }
}

static void print_page(struct page *page, const struct gate *gate)
{
    static const char *const titles[] = {"problem", "device", "old",
                                         "new",     "time",   "with noise",
                                         "outcome", "winner"};
    const struct comparison *comparison = &gate->comparison;
    struct text tally = {.arena = page->arena};
    struct grid grid = {.page = page};

    for (size_t i = 0; i < COUNT(titles); i++)
        grid_column(&grid, titles[i], i >= 2 && i < 6);
    for (size_t i = 0; i < comparison->count; i++)
        add_change(&grid, gate, &comparison->changes[i]);
    grid_print(&grid);
    print_doubt(page, gate);
    for (size_t i = 0; i < OUTCOME_KINDS; i++)
        if (comparison->outcomes[i])
            text_printf(&tally, "%s%zu %s", tally.size ? ", " : "",
                        comparison->outcomes[i], outcomes[i].words);
    page_line(page, passes(gate) ? TONE_GOOD : TONE_BAD,
              "%s at a threshold of %g%%: %s",
              passes(gate) ? "passed" : "failed",
              100 * gate->criteria.threshold, text_string(&tally));
}

/* A bare 5 is more likely a slip for 5% than 500%. */
static bool read_threshold(const char *text, double *share, struct error *err)
{
    char *end;
    double number = strtod(text, &end);
    bool in_percent = strcmp(end + strspn(end, " "), "%") == 0;

    *share = in_percent ? number / 100 : number;
    return (end > text && number >= 0 && isfinite(number) &&
            (in_percent || (!*end && number < 1))) ||
           error_input(
               err, "--threshold takes a share such as 5%% or 0.05, not '%s'",
               text);
}

/* A gate that compared nothing must not pass. */
static bool check_overlap(const struct gate *gate, const struct strings *files,
                          struct error *err)
{
    const size_t *counts = gate->comparison.outcomes;

    if (counts[OUTCOME_SAME] || counts[OUTCOME_FASTER] || !passes(gate))
        return true;
    (void)error_input(err, "'%s' and '%s' have no winners to compare",
                      files->items[0], files->items[1]);
    error_note(err, counts[OUTCOME_OTHER_DEVICE]
                        ? "they ran on different devices; --any-device "
                          "compares them all the same"
                        : "no problem has a winner in the first and is also "
                          "in the second");
    return false;
}

static struct strings choose_files(struct arena *arena, const char *folder,
                                   const struct operands *operands)
{
    struct strings files = {0};

    if (operands->words.count || operands->rest.count)
        files = results_operands(arena, operands, &(struct strings){0});
    if (folder || files.count == 1)
        strings_add(arena, &files, results_in(arena, folder ? folder : ""));
    return files;
}

bool compare_command(struct arena *arena, const char *const *argv,
                     struct error *err)
{
    const char *folder = NULL, *threshold = "5%";
    bool json = false, markdown = false;
    struct gate gate = {0};
    const struct flag flags[] = {
        {"-B", .text = &folder},
        {"--threshold", .text = &threshold},
        {"--any-device", .on = &gate.criteria.any_device},
        {"--by-baseline", .on = &gate.criteria.by_baseline},
        {"--json", .on = &json},
        {"--markdown", .on = &markdown},
        {0},
    };
    struct text out = {.arena = arena};
    struct page page = {.arena = arena, .out = &out, .kind = terminal_kind()};
    struct operands operands;

    if (!flags_parse(arena, argv, flags, &operands, err) ||
        !read_threshold(threshold, &gate.criteria.threshold, err))
        return false;

    struct strings files = choose_files(arena, folder, &operands);
    if (files.count != 2)
        return error_input(err, "compare takes the old results, then the new");
    if (json && markdown)
        return error_input(err, "give one format");
    if (!results_read(arena, files.items[0], &gate.old, err) ||
        !results_read(arena, files.items[1], &gate.new, err))
        return false;
    gate.comparison = compare_stages(arena, results_last(&gate.old),
                                     results_last(&gate.new), gate.criteria);
    if (!check_overlap(&gate, &files, err))
        return false;
    if (markdown)
        page.kind = PAGE_MARKDOWN;
    if (json)
        print_json(&out, &gate);
    else
        print_page(&page, &gate);
    return file_output(NULL, text_bytes(&out), err) &&
           (passes(&gate) || error_job(err, "%s", ""));
}
