#include "report/operands.h"

#include "core/base/file.h"

static const char results_name[] = "results.json";

/* The results.json in `path` if that is a folder, else `path`. */
static const char *results_path(struct arena *arena, const char *path)
{
    if (file_is_folder(path))
        return path_join(arena, path, results_name);
    return path;
}

struct strings results_operands(struct arena *arena,
                                const struct operands *operands,
                                const struct strings *folders)
{
    const struct strings *words[] = {&operands->words, &operands->rest};
    struct strings files = {0};

    for (size_t i = 0; i < folders->count; i++)
        strings_add(arena, &files,
                    path_join(arena, folders->items[i], results_name));
    for (size_t w = 0; w < COUNT(words); w++)
        for (size_t i = 0; i < words[w]->count; i++)
            strings_add(arena, &files, results_path(arena, words[w]->items[i]));
    if (!files.count)
        strings_add(arena, &files, results_name);
    return files;
}
