/* table_dump FILE [KNOWN...]: prints a table as JSON, the header first. A cell
 * that reads as a number is printed as one. */
#include "core/base/file.h"
#include "core/base/json.h"
#include "core/base/table.h"

#include <stdio.h>

static bool dump_row(const struct table *table, struct json_writer *json,
                     struct error *err)
{
    json_array(json, NULL);
    for (size_t i = 0; i < table->ncolumns; i++) {
        const char *text;
        double number;

        if (!table_text(table, i, &text, err))
            return false;
        if (table_number(table, i, &number))
            json_number(json, NULL, number);
        else
            json_string(json, NULL, text);
    }
    json_end_array(json);
    return true;
}

static bool dump(struct arena *arena, const char *const *argv,
                 struct error *err)
{
    struct text out = {.arena = arena};
    struct json_writer json = {.out = &out, .pretty_depth = 1};
    struct table table;
    struct bytes raw;

    if (!file_read(arena, argv[0], 1 << 30, &raw, err) ||
        !table_open(arena, argv[0], raw, argv + 1, &table, err))
        return false;
    json_array(&json, NULL);
    json_strings(&json, NULL, &(struct strings){table.columns, table.ncolumns});
    for (bool more = true; more;)
        if (!table_next(&table, &more, err) ||
            (more && !dump_row(&table, &json, err)))
            return false;
    json_end_array(&json);
    return puts(text_string(&out)) >= 0;
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct error err = {0};
    bool done = argc > 1 && dump(&arena, (const char *const *)argv + 1, &err);

    arena_free(&arena);
    return done ? 0 : error_report("table_dump", &err);
}
