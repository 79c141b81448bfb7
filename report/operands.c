#include "report/operands.h"

#include "core/base/file.h"

#include <string.h>

static const char results_name[] = "results.json";

const char *results_in(struct arena *arena, const char *folder)
{
    return path_join(arena, folder, results_name);
}

/* The results.json in `path` if that is a folder, else `path`. */
static const char *results_path(struct arena *arena, const char *path)
{
    return file_is_folder(path) ? results_in(arena, path) : path;
}

struct strings results_operands(struct arena *arena,
                                const struct operands *operands,
                                const struct strings *folders)
{
    const struct strings *words[] = {&operands->words, &operands->rest};
    struct strings files = {0};

    for (size_t i = 0; i < folders->count; i++)
        strings_add(arena, &files, results_in(arena, folders->items[i]));
    for (size_t w = 0; w < COUNT(words); w++)
        for (size_t i = 0; i < words[w]->count; i++)
            strings_add(arena, &files, results_path(arena, words[w]->items[i]));
    if (!files.count)
        strings_add(arena, &files, results_name);
    return files;
}

bool check_output(struct arena *arena, const char *output,
                  const struct strings *inputs, struct error *err)
{
    const char *target = output ? path_real(arena, output) : NULL;

    for (size_t i = 0; target && i < inputs->count; i++) {
        const char *input = path_real(arena, inputs->items[i]);

        if (input && !strcmp(input, target))
            return error_input(err, "-o would overwrite the input %s", output);
    }
    return true;
}
