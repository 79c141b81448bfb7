#include "backends/common/compiler.h"

#include "backends/common/cpu.h"
#include "backends/common/includes.h"
#include "backends/common/toolchain.h"
#include "core/base/clock.h"
#include "core/base/process.h"

#include <string.h>

enum {
    LOG_LIMIT = 16 << 10
};

/* The spec's part of a compile. */
struct choice {
    struct strings argv, flags;
};

static bool all_fixed(const struct templates *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (!template_is_fixed(list->items[i]))
            return false;
    return true;
}

/* The processor that will run the code, if it is not this one. */
static const char *foreign_target(const struct subject *subject)
{
    const struct device_info *device = subject->device;
    const char *target;

    if (!device || !device->is_remote)
        return NULL;
    target = device->is_cpu ? device->target : device->host_target;
    if (!target || strcmp(target, cpu_target(subject->arena)) == 0)
        return NULL;
    return target;
}

void compiler_add_flag(const struct subject *subject, const char *flag,
                       struct strings *flags)
{
    bool is_native = starts_with(flag, "-m") && ends_with(flag, "=native");
    const char *target = is_native ? foreign_target(subject) : NULL;

    if (!target)
        strings_add(subject->arena, flags, flag);
    else if (!starts_with(flag, "-mtune"))
        cpu_target_flags(subject->arena, target, flags);
}

static void add_flag(const struct compiler *compiler,
                     const struct subject *subject, const char *flag,
                     struct strings *flags)
{
    if (compiler->family == COMPILER_CC)
        compiler_add_flag(subject, flag, flags);
    else
        strings_add(subject->arena, flags, flag);
}

static bool choose(const struct compiler *compiler,
                   const struct subject *subject, struct choice *choice,
                   struct error *err)
{
    const struct code *code = subject->code;

    *choice = (struct choice){0};
    for (size_t i = 0; i < code->compiler.count + code->flags.count; i++) {
        bool is_flag = i >= code->compiler.count;
        const struct template *word =
            is_flag ? code->flags.items[i - code->compiler.count]
                    : code->compiler.items[i];
        const char *text;

        if (!template_expand(word, subject->env, NULL, &text, err))
            return false;
        /* An empty flag is one that a placeholder has switched off. */
        if (*text || !is_flag)
            add_flag(compiler, subject, text,
                     is_flag ? &choice->flags : &choice->argv);
    }
    if (!code->compiler.count)
        strings_add(subject->arena, &choice->argv, compiler->program);
    return true;
}

/* Where a flag holds a path into the spec's folder, only the rest counts. */
static void hash_flags(const struct subject *subject,
                       const struct strings *flags, struct hasher *hasher)
{
    struct strings portable = {0};

    for (size_t i = 0; i < flags->count; i++) {
        const char *flag = flags->items[i], *path = strchr(flag, '/');

        if (path)
            flag = arena_printf(subject->arena, "%.*s%s", (int)(path - flag),
                                flag, source_portable_path(subject, path));
        strings_add(subject->arena, &portable, flag);
    }
    hash_list(hasher, "flags", &portable);
}

static bool hash_choice(const struct compiler *compiler,
                        const struct subject *subject, struct hasher *hasher,
                        struct error *err)
{
    struct toolchain toolchain;
    struct choice choice;

    if (!choose(compiler, subject, &choice, err) ||
        !toolchain_find(compiler, subject, &choice.argv, &choice.flags,
                        &toolchain, err))
        return false;
    hash_key(hasher, "compiler", toolchain.identity);
    hash_flags(subject, &choice.flags, hasher);
    return true;
}

static bool is_fixed(const struct code *code)
{
    return all_fixed(&code->compiler) && all_fixed(&code->flags);
}

bool compiler_identify(const struct compiler *compiler,
                       const struct subject *subject, struct hasher *hasher,
                       struct error *err)
{
    hash_text(hasher, "language", compiler->language);
    hash_list(hasher, "back end's flags", &compiler->flags);
    hash_list(hasher, "libraries", &compiler->libraries);
    toolchain_hash_environment(compiler->family, subject, hasher);
    return source_identify(subject, hasher, err) &&
           (!is_fixed(subject->code) ||
            hash_choice(compiler, subject, hasher, err));
}

bool compiler_recipe(const struct compiler *compiler,
                     const struct subject *subject, struct hasher *hasher,
                     struct error *err)
{
    if (compiler->epilogue)
        hash_text(hasher, "kernels", compiler->epilogue);
    return source_recipe(subject, hasher, err) &&
           (is_fixed(subject->code) ||
            hash_choice(compiler, subject, hasher, err));
}

/* One call of the compiler, from the spec's folder. */
struct invocation {
    struct choice choice;
    struct strings folders; /* of the sources */
    struct text text;
    const char *source, *rule; /* files in the scratch folder */
    struct strings argv;
    double started_s;
};

static bool has_flag(const struct strings *flags, const char *prefix)
{
    for (size_t i = 0; i < flags->count; i++)
        if (starts_with(flags->items[i], prefix))
            return true;
    return false;
}

static bool write_text(const struct compiler *compiler,
                       const struct subject *subject, struct text *text,
                       struct error *err)
{
    bool is_c = strcmp(compiler->language, "c") == 0;

    *text = (struct text){.arena = subject->arena};
    if (!source_text(subject, is_c ? DIALECT_C : DIALECT_CXX, text, err))
        return false;
    if (compiler->epilogue)
        text_printf(text, "#line 1 \"<kernel>\"\n%s\n", compiler->epilogue);
    return true;
}

/* Keeps the names of our folders out of __FILE__ and debug information. The
 * later map wins, and the scratch folder may lie in the spec's. */
static void add_path_maps(const struct subject *subject, const char *scratch,
                          struct strings *argv)
{
    const char *folders[] = {inputs_folder(subject->spec->inputs), scratch};

    for (size_t i = 0; i < COUNT(folders); i++)
        strings_add(
            subject->arena, argv,
            arena_printf(subject->arena, "-ffile-prefix-map=%s=.", folders[i]));
}

static bool prepare(const struct compiler *compiler,
                    const struct subject *subject, const char *scratch,
                    const char *output, struct invocation *call,
                    struct error *err)
{
    struct arena *arena = subject->arena;
    struct strings *argv = &call->argv;
    bool is_nvcc = compiler->family == COMPILER_NVCC, names_language;

    *call = (struct invocation){0};
    if (!choose(compiler, subject, &call->choice, err) ||
        !source_folders(subject, &call->folders, err) ||
        !write_text(compiler, subject, &call->text, err))
        return false;
    call->source = arena_printf(
        arena, "%s/ctuner-source.%s", scratch,
        strcmp(compiler->language, "c++") ? compiler->language : "cpp");
    call->rule = path_join(arena, scratch, "ctuner-source.d");
    strings_add_all(arena, argv, &call->choice.argv);
    strings_add_all(arena, argv, &compiler->flags);
    for (size_t i = 0; i < call->folders.count; i++) {
        strings_add(arena, argv, is_nvcc ? "-I" : "-iquote");
        strings_add(arena, argv, call->folders.items[i]);
    }
    if (!is_nvcc)
        add_path_maps(subject, scratch, argv);
    /* Libraries must follow the source, but -x must precede it. */
    names_language = has_flag(&call->choice.flags, "-x");
    if (!names_language)
        strings_add(arena, argv, call->source);
    strings_add_all(arena, argv, &call->choice.flags);
    if (names_language)
        strings_add(arena, argv, call->source);
    strings_add_all(arena, argv, &compiler->libraries);
    strings_add(arena, argv, "-o");
    strings_add(arena, argv, output);
    return true;
}

/* Files that flags name and no make rule lists: response files, more sources,
 * objects and libraries. */
static void add_named_files(struct arena *arena, const struct strings *flags,
                            struct includes *includes)
{
    static const char *const endings[] = {".c", ".cc", ".cpp", ".cxx", ".s",
                                          ".S", ".o",  ".a",   ".so",  ".bc"};
    static const char *const libraries[] = {".so", ".a"};

    for (size_t i = 0; i < flags->count; i++) {
        const char *flag = flags->items[i];

        if (*flag == '@')
            includes_add_file(includes, flag + 1);
        for (size_t e = 0; *flag != '-' && e < COUNT(endings); e++)
            if (ends_with(flag, endings[e]))
                includes_add_file(includes, flag);
        for (size_t f = 0; starts_with(flag, "-l") && f < flags->count; f++) {
            const char *folder = flags->items[f];

            if (!starts_with(folder, "-L"))
                continue;
            if (!folder[2] && f + 1 == flags->count)
                continue;
            folder = folder[2] ? folder + 2 : flags->items[f + 1];
            for (size_t k = 0; k < COUNT(libraries); k++)
                includes_add_file(includes,
                                  arena_printf(arena, "%s/lib%s%s", folder,
                                               flag + 2, libraries[k]));
        }
    }
}

static bool find_headers(const struct compiler *compiler,
                         const struct subject *subject,
                         const struct invocation *call, struct build *build,
                         struct error *err)
{
    const struct strings *flags = &call->choice.flags;
    struct strings all = {0};
    struct toolchain toolchain;
    struct includes *includes;
    struct error ignored;
    struct bytes rule;

    if (!toolchain_find(compiler, subject, &call->choice.argv, flags,
                        &toolchain, err))
        return false;
    strings_add_all(subject->arena, &all, &call->choice.argv);
    strings_add_all(subject->arena, &all, flags);
    includes = includes_new(
        subject, &call->folders, &all,
        compiler->family == COMPILER_NVCC ? NULL : &toolchain.folders, build);
    /* A missing header leaves no rule, or a part of one, and another source
     * among the flags leaves its own. */
    if (build->verdict.status != STATUS_TIMEOUT &&
        !strstr(build->log, "fatal error") &&
        file_read(subject->arena, call->rule, SOURCE_LIMIT, &rule, &ignored) &&
        strstr(rule.data, path_name(call->source)))
        includes_from_rule(includes, text_bytes(&call->text), rule,
                           call->started_s);
    else
        includes_guess(includes, text_bytes(&call->text));
    add_named_files(subject->arena, flags, includes);
    return true;
}

static const char *without_folder(struct arena *arena, const char *log,
                                  const char *folder)
{
    struct text out = {.arena = arena};

    for (const char *at; (at = strstr(log, folder));
         log = at + strlen(folder)) {
        text_append(&out, log, at - log);
        text_char(&out, '.');
    }
    text_add(&out, log);
    return text_string(&out);
}

/* The line that names the cause, or NULL. */
static const char *first_error(struct arena *arena, const char *log)
{
    static const char *const marks[] = {"undefined reference",
                                        "error:", "error ", "Error:", "fatal"};

    for (size_t i = 0; i < COUNT(marks); i++) {
        const char *at = strstr(log, marks[i]);

        while (i && at && at > log && at[-1] != '\n')
            at--;
        if (at)
            return arena_copy(arena, at, strcspn(at, "\n"));
    }
    return NULL;
}

static void judge(struct arena *arena, const struct process_result *result,
                  struct build *build)
{
    const char *cause = first_error(arena, build->log);

    build->verdict = (struct verdict){STATUS_COMPILE_FAILED, NULL};
    if (result->end == PROCESS_TIMED_OUT) {
        build->verdict.status = STATUS_TIMEOUT;
        cause = arena_printf(arena, "the compile took more than %g s",
                             build->timeout_s);
    } else if (process_succeeded(result) && file_exists(build->output)) {
        build->verdict.status = STATUS_OK;
        return;
    } else if (process_succeeded(result)) {
        cause = "the compiler wrote no output";
    } else if (!cause) {
        cause = arena_printf(arena, "the compiler %s",
                             process_describe(arena, result));
    }
    build->verdict.detail =
        *build->log ? arena_printf(arena, "%s\n%s", cause, build->log) : cause;
}

bool compiler_compile(const struct compiler *compiler,
                      const struct subject *subject, struct build *build,
                      struct error *err)
{
    struct arena *arena = subject->arena;
    const char *folder = inputs_folder(subject->spec->inputs);
    const char *const env[] = {
        "LC_ALL=C",
        "SOURCE_DATE_EPOCH=0",
        "DEPENDENCIES_OUTPUT",
        "SUNPRO_DEPENDENCIES",
        arena_printf(arena, "PWD=%s", folder),
        arena_printf(arena, "TMPDIR=%s", build->folder),
        NULL,
    };
    struct process_result result;
    struct invocation call;

    if (!prepare(compiler, subject, build->folder, build->output, &call, err) ||
        !file_write(call.source, text_bytes(&call.text), err))
        return false;
    strings_add_all(
        arena, &call.argv,
        &(struct strings){
            (const char *[]){"-MD", "-MF", call.rule, "-MT", "kernel"}, 5});
    call.started_s = clock_date_s();
    if (!process_run(arena,
                     &(struct command){
                         .argv = call.argv.items,
                         .folder = folder,
                         .env = env,
                         .timeout_s = build->timeout_s,
                         .output_limit = LOG_LIMIT,
                         .merge_output = true,
                     },
                     &result, err))
        return false;
    build->log = without_folder(arena, result.out.data, build->folder);
    if (!process_succeeded(&result) && process_hit_by_machine(&result))
        return error_job(err, "the machine stopped the compiler, which %s\n%s",
                         process_describe(arena, &result), build->log);
    judge(arena, &result, build);
    return find_headers(compiler, subject, &call, build, err);
}

bool compiler_show(const struct compiler *compiler,
                   const struct subject *subject, struct text *out,
                   struct error *err)
{
    struct invocation call;
    const char *text, *end = "END";

    if (!prepare(compiler, subject, ".", "kernel.out", &call, err))
        return false;
    text = text_string(&call.text);
    while (strstr(text, end))
        end = arena_printf(subject->arena, "%s_", end);
    text_add(out, "cd ");
    text_shell_word(out, inputs_folder(subject->spec->inputs));
    text_printf(out, "\ncat > %s <<'%s'\n%s%s\n", call.source, end, text, end);
    for (size_t i = 0; i < call.argv.count; i++) {
        text_shell_word(out, call.argv.items[i]);
        text_char(out, i + 1 < call.argv.count ? ' ' : '\n');
    }
    return true;
}
