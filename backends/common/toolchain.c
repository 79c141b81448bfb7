#include "backends/common/toolchain.h"

#include "backends/common/cpu.h"
#include "backends/common/wrapper.h"
#include "core/base/process.h"

#include <stdlib.h>
#include <string.h>

/* What a compiler says of itself. */
struct answer {
    struct key behaviour;    /* its version, inner commands and macros */
    struct strings programs; /* those that it runs: paths, or names in PATH */
    struct strings folders;
};

static const char *const common_variables[] = {
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "LIBRARY_PATH",
    "LD_RUN_PATH",
    "CCC_OVERRIDE_OPTIONS",
    "GCC_COMPARE_DEBUG",
    "NIX_CFLAGS_COMPILE",
    NULL,
};

static const char *const *const family_variables[] = {
    [COMPILER_CC] = (const char *const[]){NULL},
    [COMPILER_NVCC] =
        (const char *const[]){"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                              "NVCC_CCBIN", "PTXAS_FLAGS", "INCLUDES", NULL},
    [COMPILER_HIPCC] =
        (const char *const[]){"HIPCC_COMPILE_FLAGS_APPEND",
                              "HIPCC_LINK_FLAGS_APPEND", "HIP_PLATFORM",
                              "HIP_CLANG_PATH", "HIP_PATH", "ROCM_PATH",
                              "HIP_DEVICE_LIB_PATH", "DEVICE_LIB_PATH", NULL},
};

/* The parts of `list` between the characters of `separators`. */
static struct strings split(struct arena *arena, const char *list,
                            const char *separators)
{
    struct strings parts = {0};

    for (;; list++) {
        size_t length = strcspn(list, separators);

        strings_add(arena, &parts, arena_copy(arena, list, length));
        list += length;
        if (!*list)
            return parts;
    }
}

static void hash_variables(const struct subject *subject,
                           const char *const *names, struct hasher *hasher)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        struct strings parts;

        if (!value)
            continue;
        parts = split(subject->arena, value, ":");
        for (size_t i = 0; i < parts.count; i++)
            parts.items[i] = source_portable_path(subject, parts.items[i]);
        hash_list(hasher, *names, &parts);
    }
}

void toolchain_hash_environment(enum compiler_family family,
                                const struct subject *subject,
                                struct hasher *hasher)
{
    hash_variables(subject, common_variables, hasher);
    hash_variables(subject, family_variables[family], hasher);
}

/* How many words at `flag` choose the compiler's programs, folders or target.
 * Only those go into the question, so that other flags cost no new one. */
static size_t choosing_words(const char *const *flag)
{
    static const char *const pairs[] = {
        "-B",     "-target", "--sysroot",        "-isysroot",
        "-specs", "-ccbin",  "--compiler-bindir"};
    static const char *const prefixes[] = {
        "-m",       "-B",        "--target=",         "--sysroot=", "-isysroot",
        "-stdlib=", "-nostdinc", "-fuse-ld=",         "--gcc-",     "-specs=",
        "--specs=", "-ccbin=",   "--compiler-bindir="};

    for (size_t i = 0; i < COUNT(pairs); i++)
        if (strcmp(*flag, pairs[i]) == 0)
            return 2;
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (starts_with(*flag, prefixes[i]))
            return strcmp(*flag, "-mllvm") != 0;
    return 0;
}

static struct strings choosing_flags(struct arena *arena,
                                     const struct strings *flags)
{
    struct strings chosen = {0};

    for (size_t i = 0; i < flags->count; i++) {
        size_t count = choosing_words(flags->items + i);

        if (i + count > flags->count)
            break;
        if (count)
            strings_add(arena, &chosen, flags->items[i]);
        if (count == 2)
            strings_add(arena, &chosen, flags->items[++i]);
    }
    return chosen;
}

/* The words of a command that the compiler printed, without their quotes. */
static struct strings words_of(struct arena *arena, const char *line)
{
    struct strings words = {0};

    while (*(line += strspn(line, " "))) {
        struct text word = {.arena = arena};

        for (bool quoted = false; *line && (quoted || *line != ' '); line++) {
            if (*line == '"')
                quoted = !quoted;
            else
                text_char(&word, *(line += *line == '\\' && line[1]));
        }
        strings_add(arena, &words, text_string(&word));
    }
    return words;
}

/* `name` in the first of `folders` that has it, else in PATH. */
static void add_program(struct arena *arena, struct answer *answer,
                        const struct strings *folders, const char *name)
{
    for (size_t i = 0; i < folders->count; i++) {
        const char *path = path_join(arena, folders->items[i], name);

        strings_add(arena, &answer->programs, path);
        if (file_exists(path))
            return;
    }
    strings_add(arena, &answer->programs, name);
}

/* Most of a distribution's clang is in two libraries beside its folder. */
static void add_clang_libraries(struct arena *arena, struct answer *answer,
                                const char *clang)
{
    const char *folder = path_join(arena, path_folder(arena, clang), "../lib");
    struct strings names = folder_list(arena, folder), found = {0};

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *path;

        if (!starts_with(name, "libclang-cpp.so.") &&
            !(starts_with(name, "libLLVM") && strstr(name, ".so.")))
            continue;
        path = path_real(arena, path_join(arena, folder, name));
        if (path && !strings_contain(&found, path)) {
            strings_add(arena, &found, path);
            strings_add(arena, &answer->programs, path);
        }
    }
}

/* The call of cc1, which spells out -march=native and what a wrapper adds. */
static void read_inner_command(struct arena *arena, const char *line,
                               struct hasher *hasher, struct answer *answer)
{
    struct strings words = words_of(arena, line);

    strings_add(arena, &answer->programs, words.items[0]);
    if (strings_contain(&words, "-cc1"))
        add_clang_libraries(arena, answer, words.items[0]);
    for (size_t i = 1; i < words.count; i++)
        if (!strchr(words.items[i], '/'))
            hash_text(hasher, "argument", words.items[i]);
}

static const char *after(const char *line, const char *prefix)
{
    size_t size = strlen(prefix);

    return strncmp(line, prefix, size) == 0 ? line + size : NULL;
}

static void add_linker(struct arena *arena, const struct strings *flags,
                       const struct strings *folders, struct answer *answer)
{
    const char *name = "ld", *choice;

    for (size_t i = 0; i < flags->count; i++)
        if ((choice = after(flags->items[i], "-fuse-ld=")))
            name = strchr(choice, '/') ? choice
                                       : arena_printf(arena, "ld.%s", choice);
    add_program(arena, answer, folders, name);
}

/* Reads what gcc or clang prints under -E -v. A folder that does not exist has
 * lost its place in the order, so it goes first. */
static void read_verbose(struct arena *arena, const char *text,
                         const struct strings *flags, struct hasher *hasher,
                         struct answer *answer)
{
    struct strings lines = split(arena, text, "\n"), tools = {0};
    bool in_folders = false;

    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *rest;

        if (ends_with(line, "search starts here:") ||
            starts_with(line, "End of search list"))
            in_folders = *line == '#';
        else if (in_folders && *line == ' ')
            strings_add(arena, &answer->folders, line + 1);
        else if ((rest = after(line, "ignoring nonexistent directory \"")))
            strings_add(arena, &answer->folders,
                        arena_copy(arena, rest, strcspn(rest, "\"")));
        else if ((rest = after(line, "COLLECT_GCC=")))
            strings_add(arena, &answer->programs, rest);
        else if ((rest = after(line, "COMPILER_PATH=")) ||
                 (rest = after(line, "InstalledDir: ")))
            tools = split(arena, rest, ":");
        else if (*line == ' ' && strstr(line, " -E "))
            read_inner_command(arena, line, hasher, answer);
        else if (!strchr(line, '/') &&
                 (strstr(line, "version") || strstr(line, "march")))
            hash_text(hasher, "says", line);
    }
    add_program(arena, answer, &tools, "as");
    add_linker(arena, flags, &tools, answer);
}

/* Reads what nvcc prints under --dryrun, or hipcc under --version. */
static void read_offload(struct arena *arena, const char *text,
                         const struct strings *flags, struct hasher *hasher,
                         struct answer *answer)
{
    static const char *const nvcc_tools[] = {
        "nvcc", "ptxas", "cudafe++", "../nvvm/bin/cicc",
        "../nvvm/libdevice/libdevice.10.bc"};
    struct strings lines = split(arena, text, "\n");

    (void)flags;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *rest, *clang;

        if ((rest = after(line, "#$ _HERE_="))) {
            for (size_t t = 0; t < COUNT(nvcc_tools); t++)
                strings_add(arena, &answer->programs,
                            path_join(arena, rest, nvcc_tools[t]));
        } else if ((rest = after(line, "#$ ")) && strstr(rest, " -E ")) {
            /* The host's compiler preprocesses. */
            struct strings words = words_of(arena, rest);

            strings_add(arena, &answer->programs, words.items[0]);
        } else if ((rest = after(line, "InstalledDir: ")) &&
                   (clang =
                        path_real(arena, path_join(arena, rest, "clang")))) {
            strings_add(arena, &answer->programs, clang);
            add_clang_libraries(arena, answer, clang);
        } else if (!rest && !strchr(line, '/') && strstr(line, "version")) {
            hash_text(hasher, "says", line);
        }
    }
}

/* The macros come in no fixed order. Those of the C library and of the clock
 * are no part of the compiler. */
static void hash_macros(struct arena *arena, const char *text,
                        struct hasher *hasher)
{
    struct strings lines = split(arena, text, "\n");
    struct key sum = {0};

    for (size_t i = 0; i < lines.count; i++) {
        struct key key = key_of(lines.items[i], strlen(lines.items[i]));

        if (!starts_with(lines.items[i], "#define ") ||
            strchr(lines.items[i], '/'))
            continue;
        sum.high += key.high;
        sum.low += key.low;
    }
    hash_key(hasher, "macros", sum);
}

/* `*understood` is false if the compiler refused the question. */
static bool ask(const struct compiler *compiler, const struct subject *subject,
                const struct strings *argv, const struct strings *flags,
                struct answer *answer, bool *understood, struct error *err)
{
    static const char *const questions[] = {
        [COMPILER_CC] = "-E -v -dM -x %s /dev/null",
        [COMPILER_NVCC] = "--dryrun -E -x %s /dev/null",
        [COMPILER_HIPCC] = "--version",
    };
    static const char *const env[] = {"LC_ALL=C", "DEPENDENCIES_OUTPUT",
                                      "SUNPRO_DEPENDENCIES", NULL};
    struct arena *arena = subject->arena;
    struct hasher hasher = hasher_start(arena, "compiler's answer 1");
    struct strings line = {0}, words;
    struct process_result result;
    bool is_cc = compiler->family == COMPILER_CC;

    words = split(arena, questions[compiler->family], " ");
    for (size_t i = 0; i < words.count; i++)
        if (*words.items[i] == '%')
            words.items[i] = compiler->language;
    strings_add_all(arena, &line, argv);
    strings_add_all(arena, &line, flags);
    strings_add_all(arena, &line, &words);
    if (!process_run(arena,
                     &(struct command){
                         .argv = line.items,
                         .folder = inputs_folder(subject->spec->inputs),
                         .env = env,
                         .timeout_s = 120,
                         .merge_output = !is_cc,
                     },
                     &result, err))
        return false;
    if (result.end != PROCESS_EXITED || process_hit_by_machine(&result))
        return error_job(err, "the compiler '%s' %s when asked for its version",
                         argv->items[0], process_describe(arena, &result));
    *answer = (struct answer){0};
    *understood = process_succeeded(&result);
    (is_cc ? read_verbose
           : read_offload)(arena, is_cc ? result.err.data : result.out.data,
                           flags, &hasher, answer);
    hash_macros(arena, result.out.data, &hasher);
    answer->behaviour = hasher_key(&hasher);
    return true;
}

/* The content of the answer's programs as they are now. */
static struct key programs_key(const struct subject *subject,
                               const struct answer *answer)
{
    struct hasher hasher = hasher_start(subject->arena, "programs 1");
    struct inputs *inputs = subject->spec->inputs;

    for (size_t i = 0; i < answer->programs.count; i++) {
        const char *path = answer->programs.items[i];
        struct error ignored;
        struct key key;

        if (!strchr(path, '/'))
            path = path_of_program(subject->arena, inputs_folder(inputs), path);
        if (path && file_exists(path) &&
            inputs_hash(inputs, path, &key, &ignored))
            hash_key(&hasher, "program", key);
    }
    return hasher_key(&hasher);
}

static bool answer_recall(const struct subject *subject, struct key question,
                          struct answer *answer)
{
    struct arena *arena = subject->arena;
    struct key programs;
    struct bytes text;
    const cJSON *json;

    if (!memo_get(subject->spec->inputs, question, &text))
        return false;
    json = json_parse(arena, text);
    answer->programs = json_get_strings(arena, json, "programs");
    answer->folders = json_get_strings(arena, json, "folders");
    return json_get_key(json, "behaviour", &answer->behaviour) &&
           json_get_key(json, "content", &programs) &&
           key_equal(programs, programs_key(subject, answer));
}

static void answer_remember(const struct subject *subject, struct key question,
                            struct answer *answer)
{
    struct text text = {.arena = subject->arena};
    struct json_writer json = {.out = &text};

    for (size_t i = 0; i < answer->folders.count; i++)
        answer->folders.items[i] =
            source_portable_path(subject, answer->folders.items[i]);
    json_object(&json, NULL);
    json_key(&json, "behaviour", answer->behaviour);
    json_key(&json, "content", programs_key(subject, answer));
    json_strings(&json, "programs", &answer->programs);
    json_strings(&json, "folders", &answer->folders);
    json_end_object(&json);
    memo_put(subject->spec->inputs, question, text_bytes(&text));
}

/* Writes the identity, then a folder a line. */
static bool describe(const struct compiler *compiler,
                     const struct subject *subject, const struct strings *argv,
                     const struct strings *flags, struct text *out,
                     struct error *err)
{
    struct hasher identity = hasher_start(subject->arena, "compiler 1");
    struct hasher local = hasher_start(subject->arena, "compiler's question 1");
    struct answer answer;
    bool understood;

    if (!wrapper_hash(subject, argv, &identity, &local, err))
        return false;
    hash_key(&local, "command", hasher_key(&identity));
    hash_text(&local, "language", compiler->language);
    hash_list(&local, "flags", flags);
    hash_text(&local, "PATH", getenv("PATH"));
    toolchain_hash_environment(compiler->family, subject, &local);
    cpu_fingerprint(&local);
    if (!answer_recall(subject, hasher_key(&local), &answer)) {
        /* A bad flag is for the compiles to report. */
        if (!ask(compiler, subject, argv, flags, &answer, &understood, err) ||
            (!understood && flags->count &&
             !ask(compiler, subject, argv, &(struct strings){0}, &answer,
                  &understood, err)))
            return false;
        answer_remember(subject, hasher_key(&local), &answer);
    }
    hash_key(&identity, "behaviour", answer.behaviour);
    hash_key(&identity, "programs", programs_key(subject, &answer));
    text_add(out, key_hex(hasher_key(&identity)).text);
    for (size_t i = 0; i < answer.folders.count; i++)
        text_printf(out, "\n%s", answer.folders.items[i]);
    return true;
}

bool toolchain_find(const struct compiler *compiler,
                    const struct subject *subject, const struct strings *argv,
                    const struct strings *flags, struct toolchain *toolchain,
                    struct error *err)
{
    struct arena *arena = subject->arena;
    struct strings chosen = choosing_flags(arena, flags), lines;
    struct hasher name = hasher_start(arena, compiler->language);
    struct text text = {.arena = arena};
    struct bytes pinned;
    const char *pin;

    hash_list(&name, "command", argv);
    hash_list(&name, "flags", &chosen);
    pin = arena_printf(arena, "compiler %s", key_hex(hasher_key(&name)).text);
    if (!inputs_recall(subject->spec->inputs, pin, &pinned)) {
        if (!describe(compiler, subject, argv, &chosen, &text, err))
            return false;
        pinned = text_bytes(&text);
        inputs_pin(subject->spec->inputs, pin, pinned);
    }
    lines = split(arena, arena_copy(arena, pinned.data, pinned.size), "\n");
    toolchain->folders = (struct strings){lines.items + 1, lines.count - 1};
    return key_parse(lines.items[0], &toolchain->identity) ||
           error_job(err, "the plan is damaged: run ctuner-gen again");
}
