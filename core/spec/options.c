#include "core/spec/options.h"

#include "core/backend.h"
#include "core/base/flags.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char default_spec[] = "ctuner.json";

static bool translate(struct arena *arena, const char *const **argv,
                      const struct backend *const *backends,
                      struct options *options, struct error *err)
{
    static const char *const nothing[] = {NULL};

    for (; *backends && !options->spec_text; backends++) {
        struct strings rest = {0};

        if (!(*backends)->translate)
            continue;
        if (!(*backends)->translate(arena, *argv, &options->spec_text, &rest,
                                    err))
            return false;
        if (options->spec_text)
            *argv = rest.count ? rest.items : nothing;
    }
    return true;
}

struct strings split_list(struct arena *arena, const char *text, char separator)
{
    struct strings pieces = {0};

    for (const char *end; *text; text = end + (*end != '\0')) {
        size_t size;

        text += strspn(text, " \t");
        end = strchrnul(text, separator);
        size = (size_t)(end - text);
        while (size && isblank((unsigned char)text[size - 1]))
            size--;
        if (size)
            strings_add(arena, &pieces, arena_copy(arena, text, size));
    }
    return pieces;
}

void split_devices(struct arena *arena, const char *text,
                   struct strings *devices)
{
    struct strings pieces = split_list(arena, text, ',');

    for (size_t i = 0; i < pieces.count;) {
        const char *name = pieces.items[i++];

        if (starts_with(name, "--devices="))
            name += strlen("--devices=");
        /* A comma inside one name, as in a set of cores: cpu://0-3,8. */
        while (i < pieces.count && strstr(name, "://") &&
               isdigit((unsigned char)pieces.items[i][0]))
            name = arena_printf(arena, "%s,%s", name, pieces.items[i++]);
        if (!strings_contain(devices, name))
            strings_add(arena, devices, name);
    }
}

static void add_shared_caches(struct arena *arena, struct options *options)
{
    const char *setting = getenv("CTUNER_SHARED_CACHE");
    struct strings folders = split_list(arena, setting ? setting : "", ':');

    for (size_t i = 0; i < folders.count; i++)
        if (!strings_contain(&options->shared_caches, folders.items[i]))
            strings_add(arena, &options->shared_caches, folders.items[i]);
}

static bool take_spec_path(struct arena *arena, const struct operands *operands,
                           struct options *options, struct error *err)
{
    size_t count = operands->words.count + operands->rest.count;
    const char *path;

    options->spec_path = options->spec_text ? "command line" : default_spec;
    if (!count)
        return true;
    path = operands->rest.count
               ? operands->rest.items[operands->rest.count - 1]
               : operands->words.items[operands->words.count - 1];
    if (count > 1 || options->spec_text)
        return error_input(err, "unexpected argument '%s': give one spec",
                           path);
    if (file_is_folder(path_join(arena, options->working_folder, path)))
        path = path_join(arena, path, default_spec);
    options->spec_path = path;
    return true;
}

bool options_parse(struct arena *arena, const char *const *argv,
                   const char *working_folder,
                   const struct backend *const *backends,
                   struct options *options, struct error *err)
{
    struct strings devices = {0};
    struct operands operands = {0};
    const struct flag flags[] = {
        {"-B", .text = &options->build_folder},
        {"--cache", .text = &options->cache},
        {"--shared-cache", .list = &options->shared_caches},
        {"--devices", .list = &devices},
        {"--strategy", .text = &options->strategy},
        {"--budget", .text = &options->budget},
        {"--seed", .text = &options->seed},
        {"--patience", .text = &options->patience},
        {"--time-limit", .text = &options->time_limit},
        {"--finalists", .text = &options->finalists},
        {"--space", .text = &options->space},
        {"--problems", .text = &options->problems},
        {"--set", .list = &options->sets},
        {"--where", .list = &options->wheres},
        {"--remeasure", .on = &options->remeasure},
        {"--count", .on = &options->count},
        {"--help", .on = &options->help},
        {"-h", .on = &options->help},
        {"--version", .on = &options->version},
        {0},
    };

    *options =
        (struct options){.working_folder = working_folder, .build_folder = "."};
    if (!translate(arena, &argv, backends, options, err) ||
        !flags_parse(arena, argv, flags, &operands, err))
        return false;
    for (size_t i = 0; i < devices.count; i++)
        split_devices(arena, devices.items[i], &options->devices);
    if (devices.count && !options->devices.count)
        return error_input(err, "--devices names no device");
    if (!*options->build_folder || (options->cache && !*options->cache))
        return error_input(err, "%s needs a folder",
                           *options->build_folder ? "--cache" : "-B");
    add_shared_caches(arena, options);
    return take_spec_path(arena, &operands, options, err);
}
