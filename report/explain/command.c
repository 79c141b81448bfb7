/* ctuner explain. */
#include "core/base/file.h"
#include "core/base/flags.h"
#include "report/commands.h"
#include "report/explain/explain.h"

bool explain_command(struct arena *arena, const char *const *argv,
                     struct error *err)
{
    struct question question = {.folder = "."};
    const struct flag flags[] = {
        {"-B", .text = &question.folder},
        {"--stage", .text = &question.stage},
        {"--best", .on = &question.best},
        {"--baseline", .on = &question.baseline},
        {"--json", .on = &question.json},
        {"--script", .on = &question.script},
        {"--keys", .on = &question.keys},
        {0},
    };
    struct text out = {.arena = arena};
    struct operands operands;

    if (!flags_parse(arena, argv, flags, &operands, err))
        return false;
    question.values = operands.words;
    strings_add_all(arena, &question.values, &operands.rest);

    bool of_one = question.values.count || question.best || question.baseline;
    if (question.best && question.baseline)
        return error_input(err, "give --best or --baseline, not both");
    if (question.json && question.script)
        return error_input(err, "give --json or --script, not both");
    if (!of_one && (question.script || question.keys || question.stage))
        return error_input(
            err, "name a candidate: NAME=VALUE..., --best or --baseline");
    return (of_one ? explain_candidate : explain_work)(&question, &out, err) &&
           file_output(NULL, text_bytes(&out), err);
}
