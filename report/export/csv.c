/* A row for each candidate. The parameters come first and `time_ms` next, as in
 * a recording. */
#include "report/export/export.h"

#include <math.h>
#include <string.h>

static const char *const fixed_columns[] = {"time_ms", "status", "best",
                                            "device", "detail"};

struct sheet {
    struct text *out;
    struct strings parameters, problem;
    bool in_row;
};

static void start_cell(struct sheet *sheet)
{
    if (sheet->in_row)
        text_char(sheet->out, ',');
    sheet->in_row = true;
}

static void end_row(struct sheet *sheet)
{
    text_char(sheet->out, '\n');
    sheet->in_row = false;
}

/* A spreadsheet would run text that starts like a formula. */
static void text_cell(struct sheet *sheet, const char *raw)
{
    struct text safe = {.arena = sheet->out->arena};
    char first = raw[strspn(raw, " \t\r\n")];

    if (first && strchr("=+-@", first))
        text_char(&safe, '\'');
    text_printable(&safe, raw, true);

    const char *text = text_string(&safe);
    bool quoted = strpbrk(text, ",;\"\t\n") || *text == ' ' || *text == '#' ||
                  ends_with(text, " ");

    start_cell(sheet);
    text_add(sheet->out, quoted ? "\"" : "");
    for (; *text; text++) {
        if (*text == '"')
            text_char(sheet->out, '"');
        text_char(sheet->out, *text);
    }
    text_add(sheet->out, quoted ? "\"" : "");
}

static void value_cell(struct sheet *sheet, const struct value *value)
{
    struct text text = {.arena = sheet->out->arena};

    if (value && !value_is_number(*value)) {
        value_print(&text, *value);
        text_cell(sheet, text_string(&text));
        return;
    }
    start_cell(sheet);
    if (value && value->kind == VALUE_BOOL)
        text_add(sheet->out, value->integer ? "true" : "false");
    else if (value)
        value_print(sheet->out, *value);
}

static void add_names(struct arena *arena, struct strings *names,
                      const struct bindings *bindings)
{
    for (size_t i = 0; i < bindings->count; i++)
        if (!strings_contain(names, bindings->names[i]))
            strings_add(arena, names, bindings->names[i]);
}

static void name_cells(struct sheet *sheet, const struct strings *names,
                       const char *prefix)
{
    for (size_t i = 0; i < names->count; i++) {
        bool taken = false;

        for (size_t j = 0; j < COUNT(fixed_columns); j++)
            taken |= !strcmp(names->items[i], fixed_columns[j]);
        text_cell(sheet, arena_printf(sheet->out->arena, "%s%s",
                                      taken ? prefix : "", names->items[i]));
    }
}

static void write_header(struct sheet *sheet, const struct request *request)
{
    for (size_t t = 0; t < request->ntuned; t++) {
        const struct problem_result *result = request->tuned[t].result;

        add_names(request->arena, &sheet->problem, &result->problem);
        for (size_t i = 0; i < result->ncandidates; i++)
            add_names(request->arena, &sheet->parameters,
                      &result->candidates[i].config);
        if (result->has_best)
            add_names(request->arena, &sheet->parameters, &result->best.config);
    }
    name_cells(sheet, &sheet->parameters, "config.");
    for (size_t i = 0; i + 1 < COUNT(fixed_columns); i++)
        text_cell(sheet, fixed_columns[i]);
    name_cells(sheet, &sheet->problem, "problem.");
    text_cell(sheet, fixed_columns[COUNT(fixed_columns) - 1]);
    end_row(sheet);
}

static void write_row(struct sheet *sheet, const struct problem_result *result,
                      const struct candidate_result *candidate, bool best)
{
    const char *detail = candidate->verdict.detail;

    for (size_t i = 0; i < sheet->parameters.count; i++)
        value_cell(sheet, bindings_get(&candidate->config,
                                       sheet->parameters.items[i]));
    start_cell(sheet);
    if (isfinite(candidate->time_ms))
        text_double(sheet->out, candidate->time_ms);
    text_cell(sheet, status_name(candidate->verdict.status));
    text_cell(sheet, best ? "true" : "false");
    text_cell(sheet, result->device);
    for (size_t i = 0; i < sheet->problem.count; i++)
        value_cell(sheet,
                   bindings_get(&result->problem, sheet->problem.items[i]));
    text_cell(sheet, detail ? arena_copy(sheet->out->arena, detail,
                                         strcspn(detail, "\n"))
                            : "");
    end_row(sheet);
}

static void write_problem(struct sheet *sheet,
                          const struct problem_result *result, bool winner_only)
{
    struct candidate_result best = {.config = result->best.config,
                                    .time_ms = result->best.time_ms};
    bool won = result->has_best && !result->error;

    if (winner_only) {
        write_row(sheet, result, &best, true);
        return;
    }
    for (size_t i = 0; i < result->ncandidates; i++)
        write_row(sheet, result, &result->candidates[i],
                  won && key_equal(bindings_key(&result->candidates[i].config),
                                   bindings_key(&best.config)));
}

bool export_csv(const struct request *request, struct text *out,
                struct error *err)
{
    struct sheet sheet = {.out = out};

    (void)err;
    write_header(&sheet, request);
    for (size_t t = 0; t < request->ntuned; t++)
        write_problem(&sheet, request->tuned[t].result, request->winners_only);
    return true;
}
