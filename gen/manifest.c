#include "gen/manifest.h"

#include "core/base/assets.h"
#include "core/base/file.h"
#include "core/base/process.h"
#include "core/run/run.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIGNATURE "# Written by ctuner-gen"

enum {
    LONGEST_DESCRIPTION = 160
};

/* For the value of a variable. `text` has no control characters. */
static void add_escaped(struct text *out, const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);

    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    for (size_t at = 0; at < length;) {
        const char *dollar = memchr(text + at, '$', length - at);
        size_t plain = dollar ? (size_t)(dollar - text) + 1 - at : length - at;

        text_append(out, text + at, plain);
        text_add(out, dollar ? "$" : "");
        at += plain;
    }
}

static void add_variable(struct text *graph, const char *name,
                         const char *value)
{
    if (!value || !*value)
        return;
    text_add(graph, "  ");
    text_add(graph, name);
    text_add(graph, " = ");
    add_escaped(graph, value, LONGEST_DESCRIPTION);
    text_char(graph, '\n');
}

void manifest_add_edge(struct text *graph, const struct edge *edge)
{
    text_add(graph, "build ");
    text_add(graph, edge->name);
    text_add(graph, ": ");
    text_add(graph, edge->rule);
    text_add(graph, edge->after ? edge->after : "");
    text_char(graph, '\n');
    add_variable(graph, "at", edge->at);
    add_variable(graph, "what", edge->what);
    add_variable(graph, "pool", edge->pool);
}

void manifest_add_pool(struct text *graph, const char *name, size_t depth)
{
    text_printf(graph, "pool %s\n  depth = %zu\n", name, depth);
}

static const char *command_word(struct arena *arena, const char *program)
{
    struct text word = {.arena = arena}, escaped = {.arena = arena};

    text_shell_word(&word, path_of_sibling(arena, program));
    add_escaped(&escaped, word.data, word.size);
    return escaped.data;
}

static struct bytes fill_template(struct arena *arena, const char *graph,
                                  size_t compile_jobs)
{
    const char *const fields[][2] = {
        {"@GRAPH@", graph},
        {"@GEN@", command_word(arena, "ctuner-gen")},
        {"@RUN@", command_word(arena, "ctuner-run")},
        {"@CORES@",
         arena_printf(arena, "%zu",
                      compile_jobs ? compile_jobs : (size_t)process_cores())},
        {"@PLAN_RULES@", asset("rules/plan.ninja").data},
        {"@STEP_RULES@", asset("rules/steps.ninja").data},
    };
    struct text out = {.arena = arena};

    for (const char *at = asset("build.ninja.in").data; *at;) {
        size_t i = 0;

        while (i < COUNT(fields) && !starts_with(at, fields[i][0]))
            i++;
        if (i < COUNT(fields)) {
            text_add(&out, fields[i][1]);
            at += strlen(fields[i][0]);
        } else {
            text_char(&out, *at++);
        }
    }
    return text_bytes(&out);
}

/* ninja reloads its manifest only if this file's time has changed, and two
 * writes may fall in one tick of the file system's clock. */
static bool ask_for_reload(struct arena *arena, const char *folder,
                           struct error *err)
{
    const char *path = path_join(arena, folder, RUN_FOLDER "/replanned");
    struct stat before, after;
    bool existed = stat(path, &before) == 0;

    if (!file_write(path, bytes_of(""), err))
        return false;
    if (existed && stat(path, &after) == 0 &&
        after.st_mtime == before.st_mtime &&
        after.st_mtim.tv_nsec == before.st_mtim.tv_nsec) {
        after.st_mtim.tv_sec -= 2;
        utimensat(AT_FDCWD, path,
                  (struct timespec[]){after.st_atim, after.st_mtim}, 0);
    }
    return true;
}

struct key_hex manifest_graph_name(struct bytes graph)
{
    return key_hex(key_of(graph.data, graph.size));
}

bool manifest_write(struct arena *arena, const char *folder, struct bytes graph,
                    size_t compile_jobs, const char *loaded, struct error *err)
{
    const char *path = path_join(arena, folder, "build.ninja");
    const char *graph_path =
        path_join(arena, folder, RUN_FOLDER "/graph.ninja");
    struct key_hex hex = manifest_graph_name(graph);
    struct bytes text = fill_template(arena, hex.text, compile_jobs);

    if (file_holds(graph_path, graph) && file_holds(path, text) &&
        (!loaded || strcmp(loaded, hex.text) == 0))
        return true;
    /* It lists the edges of old graphs, and ninja would load it each time. */
    unlink(path_join(arena, folder, RUN_FOLDER "/.ninja_log"));
    return file_write(graph_path, graph, err) && file_write(path, text, err) &&
           ask_for_reload(arena, folder, err);
}

bool manifest_may_write(struct arena *arena, const char *folder,
                        struct error *err)
{
    const char *path = path_join(arena, folder, "build.ninja");
    struct bytes text;

    if (!file_map(arena, path, &text) || text.size == 0)
        return true;
    /* Ours may have been cut short. */
    if (text.size > strlen(SIGNATURE))
        text.size = strlen(SIGNATURE);
    if (memcmp(text.data, SIGNATURE, text.size) == 0)
        return true;
    return error_input(err,
                       "'%s' was not written by ctuner-gen, so it stays; name "
                       "another build folder with -B",
                       path);
}
