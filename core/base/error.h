/* Errors travel up as text; only main prints them and exits. */
#pragma once

#include "core/base/text.h"

/* The exit status that an error earns. */
enum {
    EXIT_JOB_FAILED = 1,
    EXIT_BAD_INPUT = 2,
};

struct error {
    int status;
    bool located; /* `text` starts with a file and a place */
    char text[4096];
};

/* Text that an error can point into. */
struct source {
    const char *name; /* a file as the user named it, or an option */
    const char *text;
    size_t size;
};

void error_format(struct error *err, int status, int number, const char *format,
                  ...) PRINTF_LIKE(4, 5);
void error_locate(struct error *err, const struct source *source, size_t offset,
                  const char *format, ...) PRINTF_LIKE(4, 5);

static inline bool error_false(void)
{
    return false;
}

/* Each fills `err` and gives false, for `return error_...(...)`. They are
 * macros so that the analyser sees the false. */
#define error_input(err, ...)                                                  \
    (error_format(err, EXIT_BAD_INPUT, 0, __VA_ARGS__), error_false())
#define error_job(err, ...)                                                    \
    (error_format(err, EXIT_JOB_FAILED, 0, __VA_ARGS__), error_false())
/* As error_job, followed by the text of errno. */
#define error_system(err, ...)                                                 \
    (error_format(err, EXIT_JOB_FAILED, -1, __VA_ARGS__), error_false())
/* Bad input, with file, line, column, the line's text and a caret. */
#define error_at(err, source, offset, ...)                                     \
    (error_locate(err, source, offset, __VA_ARGS__), error_false())

/* Adds a line of context below the message. */
void error_note(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints to standard error and returns the exit status. */
int error_report(const char *program, const struct error *err);

/* The one of `known` that `word` is probably a slip for, or NULL. */
const char *nearest_word(const char *word, const char *const *known,
                         size_t count);
