#include "backends/common/invocation.h"

#include "backends/common/cpu.h"
#include "backends/common/directives.h"
#include "backends/common/includes.h"
#include "backends/common/toolchain.h"
#include "core/base/clock.h"
#include "core/base/process.h"

#include <string.h>

enum {
    LOG_LIMIT = 16 << 10
};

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

bool choice_make(const struct compiler *compiler, const struct subject *subject,
                 struct choice *choice, struct error *err)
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

bool has_flag(const struct strings *flags, const char *prefix)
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

bool invocation_prepare(const struct compiler *compiler,
                        const struct subject *subject, const char *scratch,
                        const char *output, struct invocation *call,
                        struct error *err)
{
    struct arena *arena = subject->arena;
    struct strings *argv = &call->argv;
    bool is_nvcc = compiler->family == COMPILER_NVCC, names_language;

    *call = (struct invocation){.compiler = compiler, .subject = subject};
    if (!choice_make(compiler, subject, &call->choice, err) ||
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

bool invocation_list_headers(const struct invocation *call,
                             const struct strings *read, struct build *build,
                             struct error *err)
{
    const struct compiler *compiler = call->compiler;
    const struct subject *subject = call->subject;
    const struct strings *flags = &call->choice.flags;
    struct strings all = {0};
    struct toolchain toolchain;
    struct includes *includes;

    if (!toolchain_find(compiler, subject, &call->choice.argv, flags,
                        &toolchain, err))
        return false;
    strings_add_all(subject->arena, &all, &call->choice.argv);
    strings_add_all(subject->arena, &all, flags);
    includes = includes_new(
        subject, &call->folders, &all,
        compiler->family == COMPILER_NVCC ? NULL : &toolchain.folders, build);
    if (read)
        includes_from_list(includes, text_bytes(&call->text), read,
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

bool invocation_run(struct invocation *call, struct build *build,
                    struct error *err)
{
    struct arena *arena = call->subject->arena;
    const char *folder = inputs_folder(call->subject->spec->inputs);
    const char *const env[] = {
        "LC_ALL=C",
        "SOURCE_DATE_EPOCH=0",
        "DEPENDENCIES_OUTPUT",
        "SUNPRO_DEPENDENCIES",
        arena_printf(arena, "PWD=%s", folder),
        arena_printf(arena, "TMPDIR=%s", build->folder),
        NULL,
    };
    struct strings argv = {0};
    struct process_result result;

    if (!file_write(call->source, text_bytes(&call->text), err))
        return false;
    tree_remove(call->rule);
    tree_remove(build->output);
    strings_add_all(arena, &argv, &call->argv);
    strings_add_all(
        arena, &argv,
        &(struct strings){
            (const char *[]){"-MD", "-MF", call->rule, "-MT", "kernel"}, 5});
    call->started_s = clock_date_s();
    if (!process_run(arena,
                     &(struct command){
                         .argv = argv.items,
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
    return true;
}

/* A missing header leaves no rule, or a part of one, and another source among
 * the flags leaves its own. */
bool invocation_read(const struct invocation *call, const struct build *build,
                     struct strings *read)
{
    struct arena *arena = call->subject->arena;
    struct error ignored;
    struct bytes rule;

    if (build->verdict.status == STATUS_TIMEOUT ||
        strstr(build->log, "fatal error") ||
        !file_read(arena, call->rule, SOURCE_LIMIT, &rule, &ignored) ||
        !strstr(rule.data, path_name(call->source)))
        return false;
    *read = directives_of_rule(arena, rule);
    return true;
}

bool invocation_compile(struct invocation *call, struct build *build,
                        struct error *err)
{
    struct strings read;

    return invocation_run(call, build, err) &&
           invocation_list_headers(
               call, invocation_read(call, build, &read) ? &read : NULL, build,
               err);
}
