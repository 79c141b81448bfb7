#include "report/commands.h"

#include "core/base/file.h"
#include "report/cover/print.h"
#include "report/operands.h"

#include <stdlib.h>
#include <string.h>

static const char usual_thresholds[] = "0.8,0.85,0.9,0.93,0.95,0.97,0.99,1";

static bool read_thresholds(struct arena *arena, const char *list,
                            struct cover_options *options, struct error *err)
{
    for (char *end; list; list = *end ? end + 1 : NULL) {
        double threshold = strtod(list, &end);

        if (!(threshold > 0 && threshold <= 1) || (*end && *end != ','))
            return error_input(err, "--thresholds needs shares above 0 and at "
                                    "most 1, such as 0.9,0.95");
        PUSH(arena, options->thresholds, options->nthresholds) = threshold;
    }
    return true;
}

static bool has_list(const struct cover *cover)
{
    for (size_t g = 0; g < cover->ngroups; g++)
        if (cover->groups[g].list.configs.count)
            return true;
    return false;
}

bool cover_command(struct arena *arena, const char *const *argv,
                   struct error *err)
{
    struct cover_options options = cover_defaults();
    const char *output = NULL, *thresholds = NULL;
    struct strings folders = {0};
    bool json = false, table = false;
    const struct flag flags[] = {
        COVER_FLAGS(options),
        {"--table", .on = &table},
        {"--thresholds", .text = &thresholds},
        {"--leave-one-out", .on = &options.leave_one_out},
        {"--json", .on = &json},
        {"-o", .text = &output},
        {"-B", .list = &folders},
        {0},
    };
    struct operands operands = {0};
    struct text stored = {.arena = arena}, shown = {.arena = arena};
    struct cover cover;

    if (!flags_parse(arena, argv, flags, &operands, err) ||
        !read_thresholds(arena,
                         table && !thresholds ? usual_thresholds : thresholds,
                         &options, err))
        return false;

    struct strings files = results_operands(arena, &operands, &folders);

    if (!check_output(arena, output, &files, err) ||
        !cover_find(arena, &files, &options, &cover, err))
        return false;
    cover_print_json(&stored, &cover, &options);
    cover_print_text(&shown, &cover, &options);
    if (output && has_list(&cover) &&
        !file_output(output, text_bytes(&stored), err))
        return false;
    if (!(output && !strcmp(output, "-")) &&
        !file_output(NULL, text_bytes(json ? &stored : &shown), err))
        return false;
    return has_list(&cover) ||
           error_job(err, "no problem has a configuration to cover it");
}
