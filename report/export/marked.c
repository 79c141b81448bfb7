#include "report/export/marked.h"

#include <ctype.h>
#include <string.h>

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

static const char *skip_blanks(const char *text)
{
    if (starts_with(text, "\xef\xbb\xbf"))
        text += 3;
    return text + strspn(text, " \t");
}

/* The first line from `line` on that starts with the two words, or NULL. */
static const char *find_line(const char *line, const char *lead,
                             const char *word)
{
    for (; *line; line = next_line(line)) {
        const char *at = skip_blanks(line);

        if (!starts_with(at, lead))
            continue;
        at = skip_blanks(at + strlen(lead));
        if (!starts_with(at, word))
            continue;
        at += strlen(word);
        if (!isalnum((unsigned char)*at) && *at != '_')
            return line;
    }
    return NULL;
}

static const char *find_marker(const struct marked *file, const char *from,
                               const char *edge, const char *name)
{
    return find_line(from, "//",
                     arena_printf(file->arena, "%s_%s", edge, name));
}

bool marked_has(const struct marked *file, const char *name)
{
    return find_marker(file, file->text, "BEGIN", name) != NULL;
}

/* `*start` is NULL if the markers are absent. */
static bool find_block(const struct marked *file, const char *name,
                       const char **start, const char **end, struct error *err)
{
    const char *begin = find_marker(file, file->text, "BEGIN", name);
    struct source source = {file->path, file->text, strlen(file->text)};

    *start = begin ? next_line(begin) : NULL;
    *end = find_marker(file, begin ? begin : file->text, "END", name);
    if (!begin && *end)
        return error_at(err, &source, *end - file->text,
                        "there is no BEGIN_%s before this", name);
    if (!begin)
        return true;

    const char *other = strstr(*start, "// BEGIN_");

    if (!*end || (other && other < *end))
        return error_at(err, &source, begin - file->text,
                        "this block does not end with END_%s", name);
    return true;
}

bool marked_get(const struct marked *file, const char *name, const char **lines,
                struct error *err)
{
    const char *start, *end;

    if (!find_block(file, name, &start, &end, err))
        return false;
    *lines = start ? arena_copy(file->arena, start, end - start) : "";
    return true;
}

static void splice(struct marked *file, const char *start, const char *end,
                   const char *lines)
{
    struct text out = {.arena = file->arena};
    bool crlf = strstr(file->text, "\r\n") != NULL;

    text_append(&out, file->text, start - file->text);
    for (; *lines; lines++) {
        if (*lines == '\n' && crlf)
            text_char(&out, '\r');
        text_char(&out, *lines);
    }
    text_add(&out, end);
    file->text = text_string(&out);
}

/* The #endif that matches the #ifdef at `line`, or NULL. */
static const char *section_end(const char *line)
{
    for (int depth = 0; line && *line; line = next_line(line)) {
        depth += starts_with(skip_blanks(line), "#if");
        if (starts_with(skip_blanks(line), "#endif") && !--depth)
            return line;
    }
    return NULL;
}

void marked_add(struct marked *file, const char *section, const char *lines)
{
    const char *end = section_end(find_line(file->text, "#ifdef", section));

    if (end) {
        splice(file, end, end, arena_printf(file->arena, "%s\n", lines));
        return;
    }
    end = file->text + strlen(file->text);
    splice(file, end, end,
           arena_printf(file->arena, "\n#ifdef %s\n\n%s\n#endif  // %s\n",
                        section, lines, section));
}

bool marked_set(struct marked *file, const char *section, const char *name,
                const char *lines, struct error *err)
{
    const char *start, *end;

    if (!find_block(file, name, &start, &end, err))
        return false;
    if (start)
        splice(file, start, end, lines);
    else
        marked_add(file, section,
                   arena_printf(file->arena, "// BEGIN_%s\n%s// END_%s\n", name,
                                lines, name));
    return true;
}
