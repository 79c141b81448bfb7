#include "report/cover/read_table.h"

#include "core/base/table.h"
#include "core/spec/perf_config.h"
#include "report/cover/kind.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const char *const known_columns[] = {
    "problem", "config", "time_ms", "PerfConfig", "TFlops", "DataType", NULL};

/* What makes a problem in a .debug file. As in rocMLIR's own selection, the
 * output type and the number of compute units do not. */
static const char *const debug_columns[] = {
    "Direction",
    "FilterLayout",
    "InputLayout",
    "OutputLayout",
    "TransA",
    "TransB",
    "TransC",
    "TransQ",
    "TransK",
    "TransV",
    "TransO",
    "Causal",
    "ReturnLSE",
    "SplitKV",
    "WithAttnScale",
    "WithAttnBias",
    "G",
    "M",
    "N",
    "C",
    "H",
    "W",
    "K",
    "O",
    "Y",
    "X",
    "DilationH",
    "DilationW",
    "StrideH",
    "StrideW",
    "PaddingH",
    "PaddingW",
    "SeqLenQ",
    "SeqLenK",
    "NumHeadsQ",
    "NumHeadsKV",
    "HeadDimQK",
    "HeadDimV",
};

static const char *const failure_words[] = {
    "",         "nan",  "-nan", "n/a", "#n/a", "na",     "inf",
    "infinity", "none", "null", "-",   "fail", "failed", "error",
};

/* Where the cells of a row lead. */
struct place {
    struct cover_group *group;
    struct cover_problem *problem;
};

struct reader {
    struct cover_data *data;
    struct arena *scratch;
    struct table table;
    bool is_debug;
    const char *operation;
    int config, figure, status;
    int kinds[KIND_COUNT];
    /* The columns of the problem, then of its kind. */
    int *columns;
    size_t ncolumns, nproblem;
    const char **names; /* of the problem's */

    int first, last; /* of `columns` */

    /* Of the last row. */
    struct place *place;
    struct bytes span; /* the source of its columns from `first` to `last` */
    struct cover_config *previous;

    struct cover_config **added;
    size_t nadded;
    struct text cells;
    struct map places; /* by the cells of `columns` */
};

static void add_problem_column(struct reader *r, int column, const char *name)
{
    PUSH(r->scratch, r->columns, r->ncolumns) = column;
    PUSH(r->data->arena, r->names, r->nproblem) = name;
}

static void find_debug_columns(struct reader *r)
{
    const struct table *table = &r->table;

    for (size_t i = 0; i < COUNT(debug_columns); i++)
        if (table_column(table, debug_columns[i]) >= 0)
            add_problem_column(r, table_column(table, debug_columns[i]),
                               debug_columns[i]);
    for (size_t i = 0; i < table->ncolumns; i++)
        if (strcasestr(table->columns[i], "scale") &&
            strcasecmp(table->columns[i], "WithAttnScale") != 0)
            add_problem_column(r, i,
                               arena_strdup(r->data->arena, table->columns[i]));
    if (table_column(table, "TransQ") >= 0)
        r->operation = "attention";
    else if (table_column(table, "Direction") >= 0)
        r->operation = "conv";
    else if (table_column(table, "TransA") >= 0)
        r->operation = "gemm";
}

static bool fail_column(const struct reader *r, const char *name,
                        struct error *err)
{
    error_format(err, EXIT_BAD_INPUT, 0, "%s: there is no column '%s'",
                 r->table.source.name, name);
    error_note(err, "a table has the columns problem, config and time_ms; a "
                    "rocMLIR .debug file has its sizes, PerfConfig and TFlops");
    return false;
}

static bool find_columns(struct reader *r, struct error *err)
{
    const struct table *table = &r->table;

    r->is_debug = table_column(table, "PerfConfig") >= 0;

    const char *config = r->is_debug ? "PerfConfig" : "config";
    const char *figure = r->is_debug ? "TFlops" : "time_ms";

    if (r->is_debug)
        find_debug_columns(r);
    else if (table_column(table, "problem") >= 0)
        add_problem_column(r, table_column(table, "problem"), "problem");
    r->config = table_column(table, config);
    r->figure = table_column(table, figure);
    r->status = r->is_debug ? -1 : table_column(table, "status");
    if (!r->nproblem)
        return fail_column(r, r->is_debug ? "M" : "problem", err);
    if (r->config < 0 || r->figure < 0)
        return fail_column(r, r->config < 0 ? config : figure, err);

    for (int kind = 0; kind < KIND_COUNT; kind++)
        r->kinds[kind] = -1;
    for (size_t i = 0; i < table->ncolumns; i++) {
        int kind = kind_of_name(table->columns[i]);

        if (kind >= 0 && r->kinds[kind] < 0)
            PUSH(r->scratch, r->columns, r->ncolumns) = r->kinds[kind] = i;
    }
    r->first = r->last = r->columns[0];
    for (size_t i = 1; i < r->ncolumns; i++) {
        r->first = r->columns[i] < r->first ? r->columns[i] : r->first;
        r->last = r->columns[i] > r->last ? r->columns[i] : r->last;
    }
    return true;
}

/* The fields of "A=1 B=x", or of a perf config. */
static struct bindings text_fields(struct arena *arena, const char *text)
{
    struct bindings fields;
    struct strings names = {0};
    struct value *values = NULL;
    size_t count = 0;
    char *rest;

    if (perf_config_parse(arena, text, &fields))
        return fields;
    for (char *word = strtok_r(arena_strdup(arena, text), " ,;", &rest); word;
         word = strtok_r(NULL, " ,;", &rest)) {
        char *sign = strchr(word, '=');

        if (!sign)
            return (struct bindings){0};
        *sign = '\0';
        strings_add(arena, &names, word);
        PUSH(arena, values, count) = value_from_text(arena, sign + 1);
    }
    return (struct bindings){count, names.items, values};
}

static struct label problem_label(const struct reader *r)
{
    struct arena *arena = r->data->arena;
    struct value *values = NEW(arena, struct value, r->nproblem);

    if (!r->is_debug) {
        const char *text = arena_strdup(arena, r->table.cells[r->columns[0]]);

        return (struct label){text, text_fields(arena, text)};
    }
    for (size_t i = 0; i < r->nproblem; i++) {
        const char *cell = arena_strdup(arena, r->table.cells[r->columns[i]]);
        double number;

        if (!strcasecmp(cell, "true") || !strcasecmp(cell, "false"))
            values[i] = value_bool(!strcasecmp(cell, "true"));
        else if (table_number(&r->table, r->columns[i], &number) &&
                 fabs(number) < 0x1p53 && number == floor(number))
            values[i] = value_int((int64_t)number);
        else
            values[i] = value_from_text(arena, cell);
    }
    return (struct label){NULL, {r->nproblem, r->names, values}};
}

static struct place *new_place(struct reader *r, struct error *err)
{
    struct place *place = NEW(r->scratch, struct place, 1);
    const char *texts[KIND_COUNT] = {[KIND_OPERATION] = r->operation};
    struct label label = problem_label(r);

    for (int kind = 0; kind < KIND_COUNT; kind++)
        if (r->kinds[kind] >= 0)
            texts[kind] = r->table.cells[r->kinds[kind]];

    struct bindings kind = kind_bindings(r->data->arena, texts);

    place->group = cover_group(r->data, &kind, &label, err);
    if (!place->group)
        return NULL;
    place->problem = cover_problem(r->data, place->group, label);
    return place;
}

/* Most rows belong where the last one did, and begin as it does. */
static bool is_last_place(struct reader *r)
{
    const struct table *table = &r->table;
    struct bytes last = r->span;

    if ((size_t)r->last + 1 == table->ncolumns)
        return false;

    size_t start = table_offset(table, r->first);
    size_t end = table_offset(table, r->last + 1);

    r->span = (struct bytes){0};
    if (end == table_offset(table, r->last))
        return false; /* a short row */
    r->span = (struct bytes){table->source.text + start, end - start};
    return last.size == r->span.size &&
           !memcmp(last.data, r->span.data, last.size);
}

static bool find_place(struct reader *r, struct error *err)
{
    if (is_last_place(r))
        return true;
    text_clear(&r->cells);
    for (size_t i = 0; i < r->ncolumns; i++) {
        const char *cell = r->table.cells[r->columns[i]];

        text_append(&r->cells, cell, strlen(cell) + 1);
    }

    struct key key = key_of(r->cells.data, r->cells.size);

    const struct cover_group *group = r->place ? r->place->group : NULL;

    r->place = map_get(&r->places, key);
    if (!r->place) {
        r->place = new_place(r, err);
        if (r->place)
            map_put(&r->places, key, r->place);
    }
    if (r->place && r->place->group != group)
        r->previous = NULL;
    return r->place != NULL;
}

/* Problems mostly list their configurations in one order. */
static struct cover_config *find_config(struct reader *r, const char *text)
{
    struct cover_config *config = r->previous ? r->previous->follower : NULL;

    if (config && !strcmp(config->label.text, text))
        return r->previous = config;
    config =
        cover_config(r->data, r->place->group, (struct label){.text = text});
    if (config->label.text == text) {
        config->label.text = arena_strdup(r->data->arena, text);
        PUSH(r->scratch, r->added, r->nadded) = config;
    }
    if (r->previous)
        r->previous->follower = config;
    return r->previous = config;
}

static bool is_failure(const char *cell)
{
    enum status status;

    for (size_t i = 0; i < COUNT(failure_words); i++)
        if (!strcasecmp(cell, failure_words[i]))
            return true;
    return status_parse(cell, &status) && status != STATUS_OK;
}

/* 0 for a failure. */
static bool read_rate(const struct reader *r, double *rate, struct error *err)
{
    const struct table *table = &r->table;
    const char *status = r->status < 0 ? "" : table->cells[r->status];
    double figure;

    *rate = 0;
    if (*status && strcasecmp(status, "ok") != 0)
        return true;
    if (!table_number(table, r->figure, &figure))
        return is_failure(table->cells[r->figure]) ||
               table_need_number(table, r->figure, &figure, err);
    if (figure < 0)
        return error_at(err, &table->source, table_offset(table, r->figure),
                        "%s is negative; leave it empty for a failure",
                        table->columns[r->figure]);
    if (isnormal(figure))
        *rate = r->is_debug ? figure : 1 / figure;
    return true;
}

static bool read_row(struct reader *r, struct error *err)
{
    const struct table *table = &r->table;
    const char *text = table->cells[r->config];
    int needed = *text ? r->columns[0] : r->config;
    double rate;

    if (!*table->cells[needed])
        return error_at(err, &table->source, table_offset(table, needed),
                        "this row has no %s", table->columns[needed]);
    if (!find_place(r, err) || !read_rate(r, &rate, err))
        return false;

    const struct cover_config *config = find_config(r, text);

    if (rate > 0)
        cover_add(r->place->problem, config, rate);
    return true;
}

/* Last, so that what each row looks at lies close together in memory. */
static void find_fields(const struct reader *r)
{
    for (size_t i = 0; i < r->nadded; i++) {
        struct label *label = &r->added[i]->label;

        label->fields = text_fields(r->data->arena, label->text);
    }
}

bool cover_read_table(struct cover_data *data, struct arena *scratch,
                      struct mapped *file, struct span *span, struct error *err)
{
    struct reader r = {.data = data,
                       .scratch = scratch,
                       .cells.arena = scratch,
                       .places.arena = scratch};
    bool more;

    if (!table_open(scratch, file->source.name,
                    (struct bytes){file->source.text, file->source.size},
                    known_columns, &r.table, err) ||
        !find_columns(&r, err))
        return false;
    if (span->start)
        table_seek(&r.table, span->start);
    for (bool first = true; table_next(&r.table, &more, err); first = false) {
        size_t at = more ? table_offset(&r.table, 0) : file->source.size;

        if (first)
            span->start = at;
        if (at >= span->end) {
            span->end = at;
            find_fields(&r);
            return true;
        }
        if (!read_row(&r, err))
            return false;
        mapped_release(file, at);
    }
    return false;
}
