#include "report/cover/read.h"

#include "report/cover/read_parts.h"
#include "report/cover/read_results.h"
#include "report/cover/read_table.h"

#include <string.h>

bool cover_read(struct cover_data *data, const char *path, struct error *err)
{
    struct arena scratch = {0};
    struct mapped file;
    bool ok = mapped_open(&scratch, path, &file, err);

    if (ok) {
        const char *text = file.source.text;
        struct span all = {0, file.source.size};

        if (text[strspn(text, " \t\r\n")] == '{' || ends_with(path, ".json"))
            ok = cover_read_results(data, &scratch, &file, err);
        else if (!cover_read_parts(data, &file))
            ok = cover_read_table(data, &scratch, &file, &all, err);
    }
    mapped_close(&file);
    arena_free(&scratch);
    return ok;
}
