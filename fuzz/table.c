/* The reader of CSV and TSV. */
#include "core/base/table.h"
#include "core/value.h"
#include "fuzz/target.h"

static void read_row(struct arena *arena, const struct table *table,
                     struct error *err)
{
    for (size_t i = 0; i < table->ncolumns; i++) {
        const char *text;
        double number;

        REQUIRE(table_offset(table, i) <= table->source.size);
        table_need_number(table, i, &number, err);
        if (table_text(table, i, &text, err))
            value_from_text(arena, text);
    }
}

static void fuzz(struct arena *arena, struct bytes input, struct error *err)
{
    static const char *const known[] = {"time_ms", "status", NULL};
    struct table table;
    bool more;

    if (!table_open(arena, "input", input, input.size % 2 ? known : NULL,
                    &table, err))
        return;
    REQUIRE(table_column(&table, "time_ms") < (int)table.ncolumns);
    while (table_next(&table, &more, err) && more)
        read_row(arena, &table, err);
}
