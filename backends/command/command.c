#include "backends/command/command.h"

#include "backends/command/driver.h"
#include "backends/command/expand.h"
#include "backends/command/files.h"
#include "backends/command/judge.h"
#include "backends/command/server.h"
#include "backends/command/settings.h"
#include "backends/common/source.h"

#include <stdlib.h>
#include <string.h>

static bool compiles(const struct code *code)
{
    const struct settings *settings = code->options;

    return settings->compile.count > 0;
}

/* Only to keep unrelated projects in logs of their own: the names of the user's
 * own programs and sources in a command. */
static bool hash_code_names(const struct subject *subject,
                            const struct templates *command,
                            struct hasher *hasher, struct error *err)
{
    struct strings words = {0};
    struct keyed_files files = {0};

    for (size_t i = 0; i < command->count; i++)
        strings_add(subject->arena, &words, template_text(command->items[i]));
    if (!files_of_command(subject, &words, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (!files.items[i].on_path)
            hash_text(hasher, "code", path_name(files.items[i].path));
    return true;
}

static bool identify(const struct subject *subject, struct hasher *hasher,
                     struct error *err)
{
    static const char *const variables[] = {
        "CPATH",        "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
        "LIBRARY_PATH", "COMPILER_PATH",  "GCC_EXEC_PREFIX",
    };
    const struct settings *settings = subject->code->options;

    hash_text(hasher, "target", subject->device->target);
    for (size_t i = 0; i < COUNT(variables); i++)
        hash_text(hasher, variables[i], getenv(variables[i]));
    return expand_shared(subject, &settings->compile, true, err) &&
           hash_code_names(subject, &settings->compile, hasher, err);
}

static bool recipe(const struct subject *subject, struct hasher *hasher,
                   struct error *err)
{
    struct script script;

    if (!expand_compile(subject, &script, err))
        return false;
    script_hash(subject->arena, &script, hasher);
    /* A named kind has no target of its own. */
    for (size_t i = 0; i < script.argv.count; i++)
        if (strstr(script.argv.items[i], "=native"))
            hash_text(hasher, "native", subject->device->host_target);
    return true;
}

static const struct template *literal(const struct subject *subject,
                                      const char *path)
{
    struct text text = {.arena = subject->arena};
    struct error err;

    for (; *path; path++) {
        text_char(&text, *path);
        if (*path == '{' || *path == '}')
            text_char(&text, *path);
    }
    return template_parse(subject->arena, subject->stage->names,
                          text_string(&text), (struct origin){0}, NULL, &err);
}

/* Any compiler may be behind the command, so none is asked what it read. */
static bool scan_headers(const struct subject *subject,
                         const struct script *script, struct build *build,
                         struct error *err)
{
    struct subject scanned = *subject;
    /* As a reference, it gets no parameter as a macro. */
    struct code code = {.backend = subject->code->backend,
                        .is_reference = true};

    for (size_t i = 0; i < script->files.count; i++)
        if (file_is_c_like(script->files.items[i].path))
            PUSH(subject->arena, code.sources.items, code.sources.count) =
                literal(subject, script->files.items[i].path);
    if (script->source && file_is_c_like(script->source_name))
        for (size_t i = 0; i < subject->code->sources.count; i++)
            PUSH(subject->arena, code.sources.items, code.sources.count) =
                subject->code->sources.items[i];
    scanned.code = &code;
    return code.sources.count == 0 ||
           source_scan_headers(&scanned, &script->argv, build, err);
}

/* A compile that writes no artifact is known by what it was given. */
static bool write_token(const struct subject *subject,
                        const struct script *script, struct build *build,
                        struct error *err)
{
    struct hasher hasher = hasher_start(subject->arena, "token 1");

    script_hash(subject->arena, script, &hasher);
    return file_write(build->output,
                      bytes_of(key_hex(hasher_key(&hasher)).text), err);
}

static bool compile(const struct subject *subject, struct build *build,
                    struct error *err)
{
    struct arena *arena = subject->arena;
    const char *texts[MARK_COUNT] = {[MARK_ARTIFACT] = build->output};
    struct process_result result;
    struct script script;

    if (!expand_compile(subject, &script, err) ||
        !script_write_files(arena, &script, build->folder, texts, err))
        return false;
    struct strings env = marks_fill(arena, &script.env, texts);
    struct command command = {
        .argv = marks_fill(arena, &script.argv, texts).items,
        .folder = script.folder,
        .env = env.items,
        .timeout_s = build->timeout_s,
        .merge_output = true,
    };

    if (!process_run(arena, &command, &result, err) ||
        !judge(arena, &command, &result, STATUS_COMPILE_FAILED, &build->verdict,
               err))
        return false;
    build->log = result.out.data;
    if (build->verdict.status == STATUS_OK && !file_is_regular(build->output)) {
        if (script_uses(&script, MARK_ARTIFACT))
            build->verdict = (struct verdict){STATUS_COMPILE_FAILED,
                                              "'compile' wrote no {artifact}"};
        else if (!write_token(subject, &script, build, err))
            return false;
    }
    return scan_headers(subject, &script, build, err);
}

static bool identify_runs(const struct subject *subject, struct hasher *hasher,
                          struct error *err)
{
    const struct settings *settings = subject->code->options;
    bool here = !subject->device->is_remote;

    hash_text(hasher, "regex", settings->metric.regex);
    hash_text(hasher, "pointer", settings->metric.pointer);
    hash_double(hasher, "unit", settings->metric.unit_ms);
    hash_int(hasher, "maximize", settings->metric.maximize);
    hash_int(hasher, "persistent", settings->persistent);
    return expand_shared(subject, &settings->run, here, err) &&
           expand_shared(subject, &settings->verify, here, err) &&
           hash_code_names(subject, &settings->compile, hasher, err) &&
           hash_code_names(subject, &settings->run, hasher, err);
}

static bool describe_run(const struct subject *subject, struct hasher *hasher,
                         struct text *out, struct error *err)
{
    struct script script;

    if (!expand_run(subject, &script, err))
        return false;
    script_hash(subject->arena, &script, hasher);
    if (out)
        script_to_json(out, &script);
    return true;
}

static void show_command(struct text *out, const struct strings *env,
                         const struct strings *argv, const char *const *texts)
{
    struct strings line = {0};

    if (env->count > 0)
        strings_add(out->arena, &line, "env");
    for (size_t i = 0; i < env->count; i++)
        if (!strchr(env->items[i], '='))
            strings_add(out->arena, &line,
                        arena_printf(out->arena, "-u%s", env->items[i]));
    for (size_t i = 0; i < env->count; i++)
        if (strchr(env->items[i], '='))
            strings_add(out->arena, &line, env->items[i]);
    strings_add_all(out->arena, &line, argv);
    line = marks_fill(out->arena, &line, texts);
    text_shell_words(out, &line);
    text_char(out, '\n');
}

static void show_input(struct text *out, const char *content)
{
    text_add(out, "printf '%s\\n' ");
    text_shell_word(out, content);
}

static void show_file(struct text *out, const char *path, const char *content)
{
    show_input(out, content);
    text_add(out, " >");
    text_shell_word(out, path);
    text_char(out, '\n');
}

static void show_script(const struct subject *subject,
                        const struct script *script, struct text *out)
{
    const char *texts[MARK_COUNT] = {
        [MARK_ARTIFACT] = compiles(subject->code) ? "./candidate" : NULL,
        [MARK_CONFIG] = "./candidate.json",
        [MARK_DEVICE] = device_name(subject->arena, subject->device->uri),
        [MARK_OUTPUT] = "./candidate.out",
        [MARK_EXPECTED] = "./baseline.out",
    };

    if (script_uses(script, MARK_CONFIG))
        show_file(out, texts[MARK_CONFIG], script->config);
    if (script->source) {
        texts[MARK_SOURCE] =
            arena_printf(subject->arena, "./candidate-%s", script->source_name);
        show_file(out, texts[MARK_SOURCE], script->source);
    }
    if (script->persistent) {
        show_input(out, request_line(subject->arena, script, texts, true));
        text_add(out, " | ");
    }
    show_command(out, &script->env, &script->argv, texts);
}

static bool show(const struct subject *subject, struct text *out,
                 struct error *err)
{
    const struct settings *settings = subject->code->options;
    struct script script;

    text_add(out, "cd ");
    text_shell_word(out, inputs_folder(subject->spec->inputs));
    text_char(out, '\n');
    if (compiles(subject->code)) {
        if (!expand_compile(subject, &script, err))
            return false;
        show_script(subject, &script, out);
    }
    if (settings->run.count > 0) {
        if (!expand_run(subject, &script, err))
            return false;
        show_script(subject, &script, out);
    }
    return true;
}

const struct backend backend_command = {
    .name = "command",
    .takes = TAKES_SOURCE,
    .keys = command_keys,
    .driver = &command_driver,
    .configure = command_configure,
    .compiles = compiles,
    .identify = identify,
    .recipe = recipe,
    .compile = compile,
    .show = show,
    .identify_runs = identify_runs,
    .describe_run = describe_run,
};
