#include "backends/common/wrapper.h"

#include "backends/common/source.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SCRIPT_LIMIT = 64 << 10, /* longer ones are hashed, but not searched */
    SCRIPT_DEPTH = 4,
};

struct walk {
    struct arena *arena;
    struct inputs *inputs;
    struct hasher *identity, *local;
    struct map seen;
};

static bool is_script(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char start[2];
    bool yes = fd >= 0 && read_all(fd, start, 2) && !memcmp(start, "#!", 2);

    if (fd >= 0)
        close(fd);
    return yes;
}

static bool is_system_file(const char *path)
{
    return starts_with(path, "/usr/") || starts_with(path, "/bin/") ||
           starts_with(path, "/sbin/");
}

/* Whether the script redirects output to `word`: a log, say. */
static bool is_written(const char *script, const char *word)
{
    for (const char *at = script; (at = strchr(at, '>'));) {
        at += strspn(at, "> \t\"'");
        if (memmem(at, strcspn(at, "\n;|&"), word, strlen(word)))
            return true;
    }
    return false;
}

/* The file that `word` of the script in `folder` may name, or NULL. */
static const char *file_named(const struct walk *walk, const char *folder,
                              const char *word, bool is_read)
{
    const char *home = inputs_folder(walk->inputs);
    const char *slash = strchr(word, '/');
    const char *paths[] = {
        is_read ? path_join(walk->arena, home, word)
                : path_of_program(walk->arena, home, word),
        /* As in "$(dirname "$0")/cc" and "$here/cc". */
        slash ? path_join(walk->arena, folder, slash + 1) : NULL,
    };

    for (size_t i = 0; i < COUNT(paths); i++)
        if (paths[i] && file_is_regular(paths[i]) &&
            !starts_with(paths[i], "/proc/") &&
            (is_read || access(paths[i], X_OK) == 0))
            return paths[i];
    return NULL;
}

static void visit(struct walk *walk, const char *path, bool is_given,
                  bool is_text, int depth);

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || (c & 0x80) ||
           (c && strchr("_./+-@", c));
}

static void visit_words(struct walk *walk, const char *script,
                        const char *folder, int depth)
{
    bool is_read = false; /* this command reads the files that it names */

    for (const char *at = script; *at;) {
        const char *start = at, *word, *path;

        while (is_word_character(*at))
            at++;
        if (at == start) {
            is_read = *at == '<' || (is_read && !strchr("\n;|&>", *at));
            at++;
            continue;
        }
        word = arena_copy(walk->arena, start, at - start);
        path = file_named(walk, folder, word, is_read);
        if (path && !is_written(script, word))
            visit(walk, path, false, is_read, depth);
        is_read |= !strcmp(word, "cat") || !strcmp(word, ".") ||
                   !strcmp(word, "source");
    }
}

/* Those of a shell script, after '$', and of others, in quotes. */
static void visit_variables(struct walk *walk, const char *script,
                            const char *folder, int depth)
{
    for (const char *at = script; (at = strpbrk(at, "${\"'"));) {
        size_t length = strspn(++at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
        const char *name = arena_copy(walk->arena, at, length);
        const char *value = length > 1 ? getenv(name) : NULL, *path;

        if (!value)
            continue;
        hash_text(walk->local, name, value);
        path = file_named(walk, folder, value, false);
        if (path)
            visit(walk, path, false, false, depth);
    }
}

static void visit(struct walk *walk, const char *path, bool is_given,
                  bool is_text, int depth)
{
    struct key seen = key_of(path, strlen(path)), key;
    /* The shell and its tools differ between machines, and compile nothing. */
    bool is_ours = is_given || !is_system_file(path);
    const char *folder = path_folder(walk->arena, path);
    struct error ignored;
    struct bytes script;

    if (map_get(&walk->seen, seen))
        return;
    map_put(&walk->seen, seen, walk);
    if (!inputs_hash(walk->inputs, path, &key, &ignored))
        return;
    hash_key(is_ours ? walk->identity : walk->local, path_name(path), key);
    if (is_ours && depth < SCRIPT_DEPTH && (is_text || is_script(path)) &&
        file_read(walk->arena, path, SCRIPT_LIMIT, &script, &ignored)) {
        visit_words(walk, script.data, folder, depth + 1);
        visit_variables(walk, script.data, folder, depth + 1);
    }
}

static bool no_compiler(const struct subject *subject, const char *word,
                        struct error *err)
{
    const struct templates *named = &subject->code->compiler;

    if (!named->count)
        return error_input(err,
                           "%s: cannot find the compiler '%s': install it, or "
                           "name another with \"compiler\"",
                           subject->spec->doc.source.name, word);
    (void)error_input(err, "cannot find the compiler '%s': %s", word,
                      strchr(word, ' ') ? "for several words, write a list"
                                        : "install it, or name another");
    return template_blame(named->items[0], err);
}

bool wrapper_hash(const struct subject *subject, const struct strings *argv,
                  struct hasher *identity, struct hasher *local,
                  struct error *err)
{
    struct arena *arena = subject->arena;
    struct walk walk = {arena, subject->spec->inputs, identity, local,
                        .seen.arena = arena};
    const char *folder = inputs_folder(walk.inputs);

    for (size_t i = 0; i < argv->count; i++) {
        const char *word = argv->items[i];
        const char *path = path_of_program(arena, folder, word);
        const char *file = path_join(arena, folder, word);

        if (!path && i == 0)
            return no_compiler(subject, word, err);
        /* A script given to an interpreter; other files may be its logs. */
        if (!path && i == 1 && file_is_regular(file) &&
            (is_script(file) || ends_with(file, ".sh") ||
             ends_with(file, ".py")))
            path = file;
        hash_text(identity, "compiler",
                  path ? path_name(word) : source_portable_path(subject, word));
        if (path)
            visit(&walk, path, true, path == file, 0);
    }
    return true;
}
