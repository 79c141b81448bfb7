#include "backends/command/judge.h"

enum {
    LOG_SIZE = 2000 /* of each stream */
};

static void add_tail(struct text *text, struct bytes stream)
{
    size_t start = stream.size > LOG_SIZE ? stream.size - LOG_SIZE : 0;

    while (stream.size > start && stream.data[stream.size - 1] == '\n')
        stream.size--;
    if (start < stream.size)
        text_add(text, start > 0 ? "\n..." : "\n");
    for (size_t i = start; i < stream.size; i++)
        text_char(text, stream.data[i] ? stream.data[i] : '?');
}

const char *with_log(struct arena *arena, const char *cause,
                     const struct process_result *result)
{
    struct text text = {.arena = arena};

    text_add(&text, cause);
    add_tail(&text, result->err);
    add_tail(&text, result->out);
    return text_string(&text);
}

bool judge(struct arena *arena, const struct command *command,
           const struct process_result *result, enum status blame,
           struct verdict *verdict, struct error *err)
{
    const char *key = blame == STATUS_COMPILE_FAILED ? "compile"
                      : blame == STATUS_WRONG_RESULT ? "verify"
                                                     : "run";

    if (process_succeeded(result))
        return true;
    if (result->end == PROCESS_TIMED_OUT) {
        const char *cause = arena_printf(arena, "'%s' took longer than %g s",
                                         key, command->timeout_s);

        *verdict =
            (struct verdict){STATUS_TIMEOUT, with_log(arena, cause, result)};
        return true;
    }
    const char *cause =
        arena_printf(arena, "'%s' %s", key, process_describe(arena, result));
    if (process_hit_by_machine(result))
        return error_job(err, "%s", with_log(arena, cause, result));
    *verdict = (struct verdict){blame, with_log(arena, cause, result)};
    return true;
}
