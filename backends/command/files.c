#include "backends/command/files.h"

#include "backends/command/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* What separates the names within an argument, such as a line for sh -c. */
#define SEPARATORS " \t\n;&|()'\"=,<>"

#define C_ENDINGS " c h cc cpp cxx hh hpp cu cuh cl hip m mm S ispc "

/* No benchmark writes these. One that it might write, such as a log, must stay
 * out: it would change the key with every run. */
static const char code_endings[] =
    C_ENDINGS "s asm f f90 F90 rs go zig d java jar cs swift py pyz sh bash pl "
              "rb lua js mjs ts jl R awk tcl mk cmake ll bc mlir ptx cubin spv "
              "wasm o a so onnx tflite npy npz yaml yml toml ini cfg conf ";

static const char interpreters[] =
    " sh bash dash zsh ksh python pypy perl ruby node lua luajit julia Rscript "
    "php tclsh ";

/* What is known of a word before a look at the disk. */
enum guess {
    GUESS_PROGRAM,
    GUESS_SCRIPT,
    GUESS_ANY,
};

/* `list` has a space on each side of every word. */
static bool is_listed(const char *list, const char *word, size_t size)
{
    for (const char *at = list; size > 0 && at[1]; at = strchr(at + 1, ' '))
        if (strncmp(at + 1, word, size) == 0 && at[1 + size] == ' ')
            return true;
    return false;
}

static bool has_ending(const char *path, const char *endings)
{
    const char *dot = strrchr(path_name(path), '.');

    return dot && is_listed(endings, dot + 1, strlen(dot + 1));
}

bool file_is_c_like(const char *path)
{
    return has_ending(path, C_ENDINGS);
}

static bool is_interpreter(const char *word)
{
    const char *name = path_name(word);

    return is_listed(interpreters, name, strcspn(name, "0123456789"));
}

static bool is_a_out(const char *word)
{
    return strcmp(path_name(word), "a.out") == 0;
}

/* On some file systems, even a log is executable. */
static bool is_code(const struct subject *subject, const char *word,
                    enum guess guess)
{
    const char *folder = inputs_folder(subject->spec->inputs);
    struct stat status;

    if (stat(path_join(subject->arena, folder, word), &status) != 0 ||
        !S_ISREG(status.st_mode))
        return false;
    return guess != GUESS_ANY || has_ending(word, code_endings) ||
           ((status.st_mode & S_IXUSR) &&
            (is_a_out(word) || !has_ending(word, " log out txt ")));
}

/* `file->path` stays NULL if `word` names no code. */
static bool look_up(const struct subject *subject, const char *word,
                    enum guess guess, struct keyed_file *file,
                    struct error *err)
{
    const struct spec *spec = subject->spec;

    file->on_path = guess == GUESS_PROGRAM && !strchr(word, '/');
    if (file->on_path)
        file->path =
            path_of_program(spec->arena, inputs_folder(spec->inputs), word);
    else if (is_code(subject, word, guess))
        file->path = arena_strdup(spec->arena, word);
    return !file->path ||
           inputs_hash(spec->inputs, file->path, &file->key, err);
}

static void add_file(struct arena *arena, struct keyed_files *files,
                     struct keyed_file file)
{
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->items[i].path, file.path) == 0)
            return;
    PUSH(arena, files->items, files->count) = file;
}

/* The disk is asked once about a word, however many candidates have it. */
static bool add_word(const struct subject *subject, const char *word,
                     enum guess guess, struct keyed_files *files,
                     struct error *err)
{
    struct settings *settings = subject->code->options;

    if (*word == '-' || word[strspn(word, "0123456789.")] == '\0')
        return true;
    struct key name = key_of(word, strlen(word));
    name.low += guess;
    struct keyed_file *file = map_get(&settings->looked_up, name);
    if (!file) {
        file = NEW(subject->spec->arena, struct keyed_file, 1);
        if (!look_up(subject, word, guess, file, err))
            return false;
        map_put(&settings->looked_up, name, file);
    }
    if (file->path)
        add_file(subject->arena, files, *file);
    return true;
}

/* What `word` says of the one after it, if `guess` was said of `word`. */
static enum guess guess_after(const char *word, enum guess guess)
{
    if (is_interpreter(word))
        return GUESS_SCRIPT;
    if (guess == GUESS_SCRIPT && strcmp(word, "-c") == 0)
        return GUESS_PROGRAM;
    if (guess == GUESS_SCRIPT && *word == '-')
        return GUESS_SCRIPT;
    if (strcmp(word, "exec") == 0 || strcmp(word, "env") == 0)
        return GUESS_PROGRAM;
    return GUESS_ANY;
}

/* The names within an argument, but for those that it writes: a line for a
 * shell may build a program, perhaps as a.out, and then start it. */
static bool add_parts(const struct subject *subject, const char *argument,
                      enum guess guess, struct keyed_files *files,
                      struct error *err)
{
    struct strings written = {0};
    bool is_written = false;

    while (*argument) {
        size_t gap = strspn(argument, SEPARATORS);
        size_t size = strcspn(argument + gap, SEPARATORS);
        const char *word = arena_copy(subject->arena, argument + gap, size);
        const char *name = starts_with(word, "./") ? word + 2 : word;

        if (is_written || memchr(argument, '>', gap) ||
            (guess == GUESS_ANY && is_a_out(word)))
            strings_add(subject->arena, &written, name);
        if (!strings_contain(&written, name) &&
            !add_word(subject, word, guess, files, err))
            return false;
        guess = guess_after(word, guess);
        is_written = strcmp(word, "-o") == 0 || starts_with(word, "--out");
        argument += gap + size;
    }
    return true;
}

bool files_of_command(const struct subject *subject, const struct strings *argv,
                      struct keyed_files *files, struct error *err)
{
    enum guess guess = GUESS_PROGRAM;

    for (size_t i = 0; i < argv->count; i++) {
        const char *word = argv->items[i];

        if (i > 0 && strcmp(argv->items[i - 1], "-o") == 0)
            continue;
        if (!add_word(subject, word, guess, files, err))
            return false;
        if (i > 0 && strpbrk(word, SEPARATORS) &&
            !add_parts(subject, word, guess, files, err))
            return false;
        guess = guess_after(word, guess);
    }
    return true;
}

bool files_of_inputs(const struct subject *subject, struct keyed_files *files,
                     struct error *err)
{
    const struct templates *inputs = &subject->code->inputs;
    struct strings paths = {0};

    for (size_t i = 0; i < inputs->count; i++) {
        const char *path;
        struct key key;

        if (!subject->env && !template_is_fixed(inputs->items[i]))
            continue;
        if (!template_expand(inputs->items[i], subject->env, NULL, &path,
                             err) ||
            !inputs_hash(subject->spec->inputs, path, &key, err))
            return template_blame(inputs->items[i], err);
        strings_add(subject->arena, &paths, path);
    }
    strings_sort(&paths);
    for (size_t i = 0; i < paths.count; i++) {
        struct keyed_file file = {.path = paths.items[i]};

        if (!inputs_hash(subject->spec->inputs, file.path, &file.key, err))
            return false;
        add_file(subject->arena, files, file);
    }
    return true;
}
