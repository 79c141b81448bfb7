#include "backends/iree/tools.h"

#include "backends/iree/scan.h"

#include <string.h>
#include <unistd.h>

enum {
    MAX_LAUNCHER = 4096,
    MAX_OUTPUT = 1 << 30,
    MAX_COMPLAINT = 400,
};

/* PREFIX/lib/python3.N/{site,dist}-packages/`file`, or NULL. */
static const char *find_in_packages(struct arena *arena, const char *prefix,
                                    const char *file)
{
    const char *lib = path_join(arena, prefix, "lib");
    struct strings names = folder_list(arena, lib);
    const char *found = NULL;

    for (size_t i = 0; i < 2 * names.count; i++) {
        const char *path =
            arena_printf(arena, "%s/%s/%s-packages/%s", lib, names.items[i / 2],
                         i % 2 ? "dist" : "site", file);

        if (access(path, X_OK) != 0)
            continue;
        if (found) /* of two Pythons, only the launcher knows its own */
            return NULL;
        found = path;
    }
    return found;
}

/* A launcher costs more to start than a sample takes. */
static const char *behind_launcher(struct arena *arena, const char *path,
                                   const char *name)
{
    struct error ignored;
    struct bytes text;
    const char *real = path_real(arena, path), *folder = NULL;

    if (!real || !file_read(arena, real, MAX_LAUNCHER, &text, &ignored))
        return path;
    if (strstr(text.data, "from iree.compiler."))
        folder = "iree/compiler/_mlir_libs";
    else if (strstr(text.data, "from iree._runtime."))
        folder = "iree/_runtime_libs";
    else
        return path;
    const char *prefix = path_folder(arena, path_folder(arena, real));
    const char *program =
        find_in_packages(arena, prefix, path_join(arena, folder, name));

    return program ? program : path;
}

bool tool_find(struct arena *arena, const char *name, const char **path,
               struct error *err)
{
    const char *found = path_of_program(arena, path_real(arena, "."), name);

    if (!found)
        return error_job(err,
                         "%s is not on PATH: pip install iree-base-compiler "
                         "iree-base-runtime",
                         name);
    *path = behind_launcher(arena, found, name);
    return true;
}

bool tool_pinned(struct arena *arena, struct inputs *inputs, const char *name,
                 const char **path, struct error *err)
{
    const char *pin = arena_printf(arena, "iree tool %s", name);
    struct bytes pinned;

    if (inputs_recall(inputs, pin, &pinned)) {
        *path = arena_copy(arena, pinned.data, pinned.size);
        return true;
    }
    if (!tool_find(arena, name, path, err))
        return false;
    inputs_pin(inputs, pin, bytes_of(*path));
    return true;
}

/* The program is a few lines; the compiler is a library beside it. */
static bool installation_stamp(struct arena *arena, const char *compiler,
                               struct key *key)
{
    static const char *const libraries[] = {
        "libIREECompiler.so",
        "../lib/libIREECompiler.so",
    };
    struct hasher hasher = hasher_start(arena, "iree version 1");
    struct key stamp;

    if (!file_stamp(compiler, &stamp))
        return false;
    hash_key(&hasher, "program", stamp);
    for (size_t i = 0; i < COUNT(libraries); i++) {
        const char *folder = path_folder(arena, compiler);

        if (!file_stamp(path_join(arena, folder, libraries[i]), &stamp) &&
            !key_is_zero(stamp))
            return false;
        hash_key(&hasher, libraries[i], stamp);
    }
    *key = hasher_key(&hasher);
    return true;
}

bool tool_version(struct arena *arena, struct inputs *inputs,
                  const char *compiler, const char **version, struct error *err)
{
    const char *argv[] = {compiler, "--version", NULL};
    struct bytes text;
    struct key key;

    if (!inputs_recall(inputs, "iree version", &text)) {
        bool stamped = installation_stamp(arena, compiler, &key);

        if (!stamped || !memo_get(inputs, key, &text)) {
            if (!tool_output(arena, &(struct command){.argv = argv},
                             "print its version", &text, err))
                return false;
            if (stamped)
                memo_put(inputs, key, text);
        }
        inputs_pin(inputs, "iree version", text);
    }
    *version = arena_copy(arena, text.data, text.size);
    return true;
}

bool tool_output(struct arena *arena, const struct command *command,
                 const char *what, struct bytes *output, struct error *err)
{
    struct command unlimited = *command;
    struct process_result result;
    struct text log = {.arena = arena};

    unlimited.output_limit = MAX_OUTPUT;
    if (!process_run(arena, &unlimited, &result, err))
        return false;
    *output = (struct bytes){
        arena_copy(arena, result.out.data, result.out.size), result.out.size};
    if (process_succeeded(&result))
        return true;
    text_printable(&log, arena_copy(arena, result.err.data, result.err.size),
                   true);
    error_format(
        err, process_hit_by_machine(&result) ? EXIT_JOB_FAILED : EXIT_BAD_INPUT,
        0, "%s cannot %s: it %s\n%.2000s", path_name(command->argv[0]), what,
        process_describe(arena, &result), text_string(&log));
    return false;
}

const char *tool_complaint(struct arena *arena, const char *log)
{
    const char *cause = scan_between(arena, log, "error: ", "\n");

    /* The runtime says "file.c:12: NOT_FOUND; cause". */
    for (char *line; !cause && (line = scan_line(arena, &log));)
        if (strstr(line, ".c:") || strstr(line, ".cc:"))
            cause = scan_after(line, ": ");
    return cause ? arena_printf(arena, "%.*s", MAX_COMPLAINT, cause) : NULL;
}
