#include "report/start/draft.h"

#include "core/base/file.h"
#include "core/base/json.h"

#include <stdio.h>
#include <string.h>

enum {
    LINE_WIDTH = 80,
    MAX_REPLACED_BYTES = 64 << 20,
};

struct draft draft_start(struct arena *arena, const char *path, bool force)
{
    struct draft draft = {.arena = arena,
                          .path = path ? path : "ctuner.json",
                          .may_replace = path || force,
                          .text = {.arena = arena},
                          .depth = 1};

    text_add(&draft.text, "{\n");
    return draft;
}

static void indent(struct draft *draft)
{
    text_printf(&draft->text, "%*s", 2 * draft->depth, "");
}

void draft_member(struct draft *draft, const char *format, ...)
{
    va_list args;

    indent(draft);
    va_start(args, format);
    text_vprintf(&draft->text, format, args);
    va_end(args);
    text_add(&draft->text, ",\n");
}

void draft_open(struct draft *draft, const char *key, char bracket)
{
    indent(draft);
    text_printf(&draft->text, "\"%s\": %c\n", key, bracket);
    draft->depth++;
}

void draft_close(struct draft *draft, char bracket)
{
    draft->depth--;
    draft_member(draft, "%c", bracket);
}

void draft_gap(struct draft *draft)
{
    text_char(&draft->text, '\n');
}

static void add_comment(struct draft *draft, const char *text)
{
    size_t room = LINE_WIDTH - 3 - 2 * (size_t)draft->depth;

    while (*text) {
        size_t size = strnlen(text, room + 1);

        if (size > room) {
            const char *space = memrchr(text, ' ', size);

            size = space ? (size_t)(space - text) : strcspn(text, " ");
        }
        indent(draft);
        text_printf(&draft->text, "// %.*s\n", (int)size, text);
        text += size + strspn(text + size, " ");
    }
}

/* A line break in a user's text would end the comment. */
static const char *one_line(struct arena *arena, const char *format,
                            va_list args) PRINTF_LIKE(2, 0);
static const char *one_line(struct arena *arena, const char *format,
                            va_list args)
{
    struct text raw = {.arena = arena}, safe = {.arena = arena};

    text_vprintf(&raw, format, args);
    text_printable(&safe, text_string(&raw), false);
    return text_string(&safe);
}

void draft_comment(struct draft *draft, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    add_comment(draft, one_line(draft->arena, format, args));
    va_end(args);
}

void draft_todo(struct draft *draft, const char *format, ...)
{
    const char *todo;
    va_list args;

    va_start(args, format);
    todo = one_line(draft->arena, format, args);
    va_end(args);
    add_comment(draft, arena_printf(draft->arena, "TODO: %s", todo));
    strings_add(draft->arena, &draft->todos, todo);
}

const char *draft_quote(struct draft *draft, const char *text)
{
    struct text out = {.arena = draft->arena};

    json_string(&(struct json_writer){.out = &out}, NULL, text);
    return text_string(&out);
}

const char *draft_literal(struct draft *draft, const char *text)
{
    struct text doubled = {.arena = draft->arena};

    for (; *text; text++) {
        if (*text == '{' || *text == '}')
            text_char(&doubled, *text);
        text_char(&doubled, *text);
    }
    return draft_quote(draft, text_string(&doubled));
}

/* Resolves the part of `path` that exists. */
static const char *absolute(struct arena *arena, const char *path)
{
    const char *real = path_real(arena, path),
               *folder = path_folder(arena, path);

    if (real || strcmp(folder, path) == 0)
        return real ? real : path;
    return path_join(arena, absolute(arena, folder), path_name(path));
}

const char *draft_path(struct draft *draft, const char *path)
{
    struct arena *arena = draft->arena;
    const char *folder = absolute(arena, path_folder(arena, path));

    return path_relative(arena,
                         absolute(arena, path_folder(arena, draft->path)),
                         path_join(arena, folder, path_name(path)));
}

static bool keep_old_file(struct draft *draft, struct error *err)
{
    const char *backup = arena_printf(draft->arena, "%s.bak", draft->path);
    struct bytes old;

    if (strcmp(draft->path, "-") == 0 || starts_with(draft->path, "/dev/") ||
        !file_exists(draft->path))
        return true;
    if (!file_read(draft->arena, draft->path, MAX_REPLACED_BYTES, &old, err))
        return false;
    if (!old.size || strcmp(old.data, text_string(&draft->text)) == 0)
        return true;
    if (!draft->may_replace)
        return error_input(err,
                           "%s exists already; replace it with --force, or "
                           "name another file with -o",
                           draft->path);
    fprintf(stderr, "Kept the old spec as %s.\n", backup);
    return file_write(backup, old, err);
}

static void print_next_steps(const struct draft *draft)
{
    bool piped = strcmp(draft->path, "-") == 0;
    struct text out = {.arena = draft->arena};

    if (!piped) {
        text_add(&out, "Wrote ");
        text_printable(&out, draft->path, false);
        text_add(&out, ".\n");
    }
    if (draft->todos.count)
        text_add(&out, "\nLeft to fill in or fix (marked TODO in the spec):\n");
    for (size_t i = 0; i < draft->todos.count; i++)
        text_printf(&out, "  %zu. %s\n", i + 1, draft->todos.items[i]);
    if (!piped) {
        text_add(&out, "\nThen run: ctuner-gen ");
        if (strcmp(draft->path, "ctuner.json") != 0) {
            text_shell_word(&out, draft->path);
            text_char(&out, ' ');
        }
        text_add(&out, "&& ninja -j64\n");
    }
    fputs(text_string(&out), piped ? stderr : stdout);
}

bool draft_finish(struct draft *draft, struct error *err)
{
    text_add(&draft->text, "}\n");
    if (!keep_old_file(draft, err) ||
        !file_output(draft->path, text_bytes(&draft->text), err))
        return false;
    print_next_steps(draft);
    return true;
}
