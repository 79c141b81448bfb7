/* ctuner report. */
#include "backends/backends.h"
#include "core/base/file.h"
#include "core/run/gather.h"
#include "report/commands.h"
#include "report/operands.h"
#include "report/view/views.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    DEFAULT_TOP = 10,
    DEFAULT_PROBLEMS = 6,
};

enum format {
    FORMAT_TEXT,
    FORMAT_MARKDOWN,
    FORMAT_HTML,
    FORMAT_JSON,
};

static const struct {
    const char *name, *suffix;
    enum format format;
} formats[] = {
    {"text", ".txt", FORMAT_TEXT},        {"terminal", ".txt", FORMAT_TEXT},
    {"markdown", ".md", FORMAT_MARKDOWN}, {"md", ".markdown", FORMAT_MARKDOWN},
    {"html", ".html", FORMAT_HTML},       {"html", ".htm", FORMAT_HTML},
    {"json", ".json", FORMAT_JSON},
};

struct report_request {
    const char *folder, *file, *format, *output, *heat;
    double top, problem;
    bool all;
};

static bool is_count(double number, double least)
{
    return number >= least && number == floor(number) && number < 1e15;
}

static bool read_request(struct arena *arena, const char *const *argv,
                         struct report_request *request, struct error *err)
{
    bool json = false, html = false, markdown = false;
    const struct flag flags[] = {{"-B", .text = &request->folder},
                                 {"--format", .text = &request->format},
                                 {"--json", .on = &json},
                                 {"--html", .on = &html},
                                 {"--markdown", .on = &markdown},
                                 {"-o", .text = &request->output},
                                 {"--output", .text = &request->output},
                                 {"--top", .number = &request->top},
                                 {"--problem", .number = &request->problem},
                                 {"--all", .on = &request->all},
                                 {"--heat", .text = &request->heat},
                                 {0}};
    struct operands operands = {0};

    if (!flags_parse(arena, argv, flags, &operands, err))
        return false;
    if (operands.rest.count || operands.words.count + !!request->folder > 1)
        return error_input(err, "give one run: -B DIR, or a results.json");
    if (json + html + markdown + !!request->format > 1)
        return error_input(err, "give one format");
    if (!is_count(request->top, 0))
        return error_input(err, "--top takes a whole number");
    if (json || html || markdown)
        request->format = json ? "json" : html ? "html" : "markdown";
    request->file = operands.words.count ? operands.words.items[0] : NULL;
    return true;
}

/* By name, else by the output's suffix. */
static bool choose_format(const struct report_request *request,
                          enum format *format, struct error *err)
{
    const char *suffix = request->output ? strrchr(request->output, '.') : NULL;

    for (size_t i = 0; i < COUNT(formats); i++) {
        *format = formats[i].format;
        if (request->format
                ? strcasecmp(request->format, formats[i].name) == 0
                : suffix && strcasecmp(suffix, formats[i].suffix) == 0)
            return true;
    }
    *format = FORMAT_TEXT;
    return !request->format ||
           error_input(err,
                       "unknown format '%s'; give text, markdown, html or json",
                       request->format);
}

static bool find_parameter(struct arena *arena, const struct overview *overview,
                           const char *name, struct error *err)
{
    struct strings known = {0};

    for (size_t i = 0; i < overview->nanalyses; i++)
        for (size_t k = 0; k < overview->analyses[i].nfactors; k++)
            strings_add(arena, &known, overview->analyses[i].factors[k].name);
    if (strings_contain(&known, name))
        return true;

    const char *nearest = nearest_word(name, known.items, known.count);

    return error_input(
        err, "--heat: unknown parameter '%s'%s", name,
        nearest ? arena_printf(arena, "; did you mean '%s'?", nearest) : "");
}

static bool choose_view(struct arena *arena,
                        const struct report_request *request,
                        const struct overview *overview,
                        struct view_options *options, struct error *err)
{
    *options = (struct view_options){.top = (size_t)request->top,
                                     .count = request->all ? SIZE_MAX
                                                           : DEFAULT_PROBLEMS};
    if (!isnan(request->problem)) {
        if (!is_count(request->problem, 1) ||
            request->problem > (double)overview->nanalyses)
            return error_input(err, "--problem takes a number from 1 to %zu",
                               overview->nanalyses);
        options->first = (size_t)request->problem - 1;
        options->count = 1;
    }
    if (!request->heat)
        return true;

    char *second = arena_strdup(arena, request->heat);

    options->heat[0] = strsep(&second, ",");
    if (!second)
        return error_input(err, "--heat takes two parameters: --heat A,B");
    options->heat[1] = second + strspn(second, " ");
    return find_parameter(arena, overview, options->heat[0], err) &&
           find_parameter(arena, overview, options->heat[1], err);
}

static bool load(struct arena *arena, struct report_request *request,
                 struct results *results, struct error *err)
{
    if (request->file && !file_is_folder(request->file))
        return results_read(arena, request->file, results, err);

    const char *folder = request->file ? request->file : request->folder;

    folder = folder ? folder : ".";
    request->file = results_in(arena, folder);
    if (!file_exists(path_join(arena, folder, RUN_FOLDER)))
        return results_read(arena, request->file, results, err);
    return results_of_folder(arena, folder, backends, results, err);
}

bool report_command(struct arena *arena, const char *const *argv,
                    struct error *err)
{
    struct report_request request = {.top = DEFAULT_TOP, .problem = NAN};
    struct text out = {.arena = arena};
    struct page page = {.arena = arena, .out = &out};
    struct view_options options;
    struct results results;
    enum format format;

    if (!read_request(arena, argv, &request, err) ||
        !choose_format(&request, &format, err) ||
        !load(arena, &request, &results, err) ||
        !check_output(arena, request.output,
                      &(struct strings){&request.file, 1}, err))
        return false;

    struct overview overview = overview_of(arena, &results);

    if (!choose_view(arena, &request, &overview, &options, err))
        return false;
    if (format == FORMAT_MARKDOWN)
        page.kind = PAGE_MARKDOWN;
    else if (!request.output)
        page.kind = terminal_kind();
    if (format == FORMAT_JSON)
        report_json(&out, &overview, false);
    else if (format == FORMAT_HTML)
        report_html(arena, &out, &overview, &options);
    else
        report_prose(&page, &overview, &options);
    return file_output(request.output, text_bytes(&out), err);
}
