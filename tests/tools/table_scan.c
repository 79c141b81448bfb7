/* table_scan FILE: reads every row, and prints their count and the sum of the
 * last column. For bench/tables.py. */
#include "core/base/file.h"
#include "core/base/table.h"

#include <stdio.h>

static bool scan(struct arena *arena, const char *path, struct error *err)
{
    struct table table;
    struct bytes raw;
    double sum = 0, number;

    if (!file_read(arena, path, SIZE_MAX / 2, &raw, err) ||
        !table_open(arena, path, raw, NULL, &table, err))
        return false;
    for (size_t rows = 0;; rows++, sum += number) {
        bool more;

        if (!table_next(&table, &more, err))
            return false;
        if (!more)
            return printf("%zu %.3f\n", rows, sum) > 0;
        if (!table_need_number(&table, table.ncolumns - 1, &number, err))
            return false;
    }
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct error err = {0};
    bool done = argc == 2 && scan(&arena, argv[1], &err);

    arena_free(&arena);
    return done ? 0 : error_report("table_scan", &err);
}
