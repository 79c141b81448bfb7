#include "report/commands.h"

#include "core/base/file.h"
#include "report/export/export.h"
#include "report/operands.h"

#include <string.h>

enum needs {
    NEEDS_FILES,
    NEEDS_RESULTS,
    NEEDS_WINNERS,
};

static const struct format {
    const char *name, *suffix;
    enum needs needs;
    format_fn *write;
} formats[] = {
    {"header", ".h", NEEDS_WINNERS, export_header},
    {"lookup", NULL, NEEDS_WINNERS, export_lookup},
    {"csv", ".csv", NEEDS_RESULTS, export_csv},
    {"t4", NULL, NEEDS_RESULTS, export_t4},
    {"rocmlir-db", NULL, NEEDS_WINNERS, export_rocmlir_db},
    {"rocmlir-inc", ".inc", NEEDS_FILES, export_rocmlir_inc},
};

/* Without a name, by the output's suffix. NULL on failure. */
static const struct format *find_format(struct arena *arena, const char *name,
                                        const char *output, struct error *err)
{
    struct text known = {.arena = arena};

    for (size_t i = 0; i < COUNT(formats); i++) {
        const struct format *format = &formats[i];

        if (name
                ? !strcmp(name, format->name)
                : output && format->suffix && ends_with(output, format->suffix))
            return format;
        text_printf(&known, "%s%s", i ? ", " : "", format->name);
    }
    error_format(err, EXIT_BAD_INPUT, 0, "%s; the formats are %s",
                 name ? arena_printf(arena, "unknown format '%s'", name)
                      : "export needs --format",
                 text_string(&known));
    return NULL;
}

static bool export(const struct format *format, struct request *request,
                   struct error *err)
{
    struct text out = {.arena = request->arena};
    bool winners = format->needs == NEEDS_WINNERS || request->winners_only;

    if (!check_output(request->arena, request->output, &request->files, err))
        return false;
    if (format->needs == NEEDS_FILES && request->problems.count)
        return error_input(err, "%s takes --where, not --problem",
                           format->name);
    if (format->needs != NEEDS_FILES &&
        (!export_load(request, err) ||
         (winners && !request_keep_winners(request, err))))
        return false;
    return format->write(request, &out, err) &&
           file_output(request->output, text_bytes(&out), err);
}

bool export_command(struct arena *arena, const char *const *argv,
                    struct error *err)
{
    struct request request = {.arena = arena, .cover = cover_defaults()};
    struct strings folders = {0};
    const char *name = NULL;
    const struct flag flags[] = {
        {"--format", .text = &name},
        {"-o", .text = &request.output},
        {"-B", .list = &folders},
        {"--device", .text = &request.device},
        {"--problem", .list = &request.problems},
        {"--name", .text = &request.name},
        {"--winners", .on = &request.winners_only},
        {"--config", .text = &request.config},
        {"--arch", .text = &request.arch},
        {"--num-cu", .text = &request.num_cu},
        {"--op", .text = &request.op},
        {"--data-type", .text = &request.data_type},
        {"--style", .text = &request.style},
        COVER_FLAGS(request.cover),
        {0},
    };
    struct operands operands = {0};

    if (!flags_parse(arena, argv, flags, &operands, err))
        return false;

    const struct format *format = find_format(arena, name, request.output, err);

    request.files = results_operands(arena, &operands, &folders);
    return format && export(format, &request, err);
}
