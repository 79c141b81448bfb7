#include "backends/command/expand.h"

#include "backends/command/files.h"
#include "backends/command/settings.h"
#include "backends/common/compiler.h"
#include "core/base/encoding.h"

#include <stdlib.h>
#include <string.h>

enum {
    TEMPLATE_LIMIT = 16 << 20,
    NAME_LIMIT = 256,
};

static int compare_parameters(const void *a, const void *b)
{
    return strcmp((*(const struct parameter *const *)a)->name,
                  (*(const struct parameter *const *)b)->name);
}

/* The order of the spec's lines must not change a key. */
static const struct parameter **sorted_parameters(const struct subject *subject)
{
    const struct space_def *space = &subject->stage->space;
    const struct parameter **sorted =
        NEW(subject->arena, const struct parameter *, space->nparameters + 1);

    for (size_t i = 0; i < space->nparameters; i++)
        sorted[i] = &space->parameters[i];
    qsort(sorted, space->nparameters, sizeof *sorted, compare_parameters);
    return sorted;
}

static void add_define(struct arena *arena, struct strings *list,
                       const char *name, struct value value)
{
    struct text word = {.arena = arena};

    text_add(&word, "-D");
    text_add(&word, name);
    text_char(&word, '=');
    value_print(&word, value);
    strings_add(arena, list, text_string(&word));
}

static bool list_defines(const struct subject *subject, struct strings *list,
                         struct error *err)
{
    const struct code *code = subject->code;

    for (const struct parameter **at = sorted_parameters(subject); *at; at++)
        if ((*at)->pass != PASS_NONE)
            add_define(subject->arena, list, (*at)->name,
                       subject->env->slots[(*at)->slot]);
    for (size_t i = 0; i < code->ndefines; i++) {
        struct value value;

        if (!expr_eval(code->defines[i].value, subject->env, &value, err))
            return false;
        add_define(subject->arena, list, code->defines[i].name, value);
    }
    return true;
}

static bool list_flags(const struct subject *subject, struct strings *list,
                       struct error *err)
{
    struct strings flags = {0};

    if (!templates_expand(&subject->code->flags, subject->env, NULL, &flags,
                          err))
        return false;
    for (size_t i = 0; i < flags.count; i++)
        if (*flags.items[i])
            strings_add(subject->arena, list, flags.items[i]);
    return true;
}

/* Puts the list that `mark` stands for into `words`. */
static bool splice(const struct subject *subject, enum mark mark,
                   struct strings *words, struct error *err)
{
    struct arena *arena = subject->arena;
    struct strings list = {0}, spliced = {0};
    struct text line = {.arena = arena};
    const char *texts[MARK_COUNT] = {0};

    if (!marks_in(words, mark))
        return true;
    if (!(mark == MARK_DEFINES ? list_defines(subject, &list, err)
                               : list_flags(subject, &list, err)))
        return false;
    text_shell_words(&line, &list);
    texts[mark] = text_string(&line);
    for (size_t i = 0; i < words->count; i++) {
        if (strcmp(words->items[i], marks[mark].text) != 0) {
            strings_add(arena, &spliced,
                        mark_fill(arena, words->items[i], texts));
            continue;
        }
        strings_add_all(arena, &spliced, &list);
    }
    *words = spliced;
    return true;
}

static bool splice_lists(const struct subject *subject, struct strings *words,
                         struct error *err)
{
    return splice(subject, MARK_DEFINES, words, err) &&
           splice(subject, MARK_FLAGS, words, err);
}

static bool expand_command(const struct subject *subject,
                           const struct templates *command,
                           struct strings *argv, struct keyed_files *files,
                           struct error *err)
{
    return templates_expand(command, subject->env, marks, argv, err) &&
           splice_lists(subject, argv, err) &&
           files_of_command(subject, argv, files, err);
}

static bool expand_env(const struct subject *subject, bool for_compile,
                       struct strings *env, struct error *err)
{
    const struct settings *settings = subject->code->options;

    for (size_t i = 0; i < settings->nenv; i++) {
        const struct variable *variable = &settings->env[i];
        const char *word = variable->name, *value;
        const struct strings one = {&word, 1};

        if (variable->value) {
            if (!template_expand(variable->value, subject->env, marks, &value,
                                 err))
                return false;
            word = arena_printf(subject->arena, "%s=%s", word, value);
        }
        if (!for_compile ||
            !(marks_in(&one, MARK_DEVICE) || marks_in(&one, MARK_OUTPUT)))
            strings_add(subject->arena, env, word);
    }
    return splice_lists(subject, env, err);
}

static const char *config_json(const struct subject *subject)
{
    struct text out = {.arena = subject->arena};
    struct json_writer json = {.out = &out};

    json_object(&json, NULL);
    for (const struct parameter **at = sorted_parameters(subject); *at; at++)
        value_to_json(&json, (*at)->name, subject->env->slots[(*at)->slot]);
    json_end_object(&json);
    return text_string(&out);
}

/* The size of the {NAME} at `text`, if NAME is the spec's; else 0. */
static size_t placeholder_size(const struct subject *subject, const char *text)
{
    char name[NAME_LIMIT];
    size_t size = 0;

    for (text++; size + 1 < sizeof name && !strchr("{}\n", text[size]); size++)
        name[size] = text[size];
    name[size] = '\0';
    if (text[size] != '}' ||
        names_find(subject->stage->names, name) <= SLOT_TIME_MS)
        return 0;
    return size + 2;
}

static bool add_value(const struct subject *subject,
                      const struct source *source, size_t offset, size_t size,
                      struct text *out, struct error *err)
{
    const char *text = arena_copy(subject->arena, source->text + offset, size);
    const struct template *placeholder =
        template_parse(subject->arena, subject->stage->names, text,
                       (struct origin){source, offset, false}, NULL, err);

    if (!placeholder ||
        !template_expand(placeholder, subject->env, NULL, &text, err))
        return false;
    text_add(out, text);
    return true;
}

/* Other braces are the source's own, so this is more lenient than a flag. */
static bool fill_template(const struct subject *subject,
                          const struct source *source, struct text *out,
                          struct error *err)
{
    const char *text = source->text, *brace;

    while ((brace = strchr(text, '{'))) {
        size_t size = placeholder_size(subject, brace);
        bool is_literal = size > 0 && brace > source->text &&
                          brace[-1] == '{' && brace[size] == '}';

        text_append(out, text, (size_t)(brace - text));
        text = brace + (size > 0 ? size : 1) + is_literal;
        if (is_literal)
            text_append(out, brace + 1, size - 1);
        else if (size == 0)
            text_char(out, '{');
        else if (!add_value(subject, source, (size_t)(brace - source->text),
                            size, out, err))
            return false;
    }
    text_add(out, text);
    return true;
}

static bool read_template(const struct subject *subject,
                          const struct template *name, struct source *source,
                          struct error *err)
{
    struct bytes content;

    return template_expand(name, subject->env, NULL, &source->name, err) &&
           inputs_read(subject->spec->inputs, source->name, TEMPLATE_LIMIT,
                       &content, err) &&
           encoding_decode(subject->arena, source->name, content, source, err);
}

static bool expand_source(const struct subject *subject, struct script *script,
                          struct error *err)
{
    const struct templates *names = &subject->code->sources;
    struct text out = {.arena = subject->arena};

    for (size_t i = 0; i < names->count; i++) {
        struct source source;

        if (out.size > 0 && out.data[out.size - 1] != '\n')
            text_char(&out, '\n');
        if (!read_template(subject, names->items[i], &source, err) ||
            !fill_template(subject, &source, &out, err))
            return false;
        const char *name = path_name(source.name);
        size_t cut = ends_with(name, ".in") && name[3] ? strlen(".in") : 0;
        script->source_name =
            arena_copy(subject->arena, name, strlen(name) - cut);
        script->source = text_string(&out);
    }
    return true;
}

static bool expand_rest(const struct subject *subject, struct script *script,
                        struct error *err)
{
    script->folder = inputs_folder(subject->spec->inputs);
    if (script->argv.count == 0)
        return error_input(err, "a command comes out empty");
    if (script->persistent || script_uses(script, MARK_CONFIG))
        script->config = config_json(subject);
    if ((script->persistent || script_uses(script, MARK_SOURCE)) &&
        !expand_source(subject, script, err))
        return false;
    return files_of_inputs(subject, &script->files, err);
}

bool expand_compile(const struct subject *subject, struct script *script,
                    struct error *err)
{
    const struct settings *settings = subject->code->options;
    struct strings argv = {0};

    *script = (struct script){0};
    if (!expand_command(subject, &settings->compile, &argv, &script->files,
                        err))
        return false;
    for (size_t i = 0; i < argv.count; i++)
        compiler_add_flag(subject, argv.items[i], &script->argv);
    return expand_env(subject, true, &script->env, err) &&
           expand_rest(subject, script, err);
}

bool expand_run(const struct subject *subject, struct script *script,
                struct error *err)
{
    const struct settings *settings = subject->code->options;

    *script =
        (struct script){.metric = settings->metric,
                        .persistent = settings->persistent,
                        .start_timeout_s = subject->stage->compile_timeout_s};
    if (script->persistent) {
        struct text out = {.arena = subject->arena};

        bindings_to_json(&(struct json_writer){.out = &out}, NULL,
                         subject->problem);
        script->problem = text_string(&out);
    }
    return expand_command(subject, &settings->run, &script->argv,
                          &script->files, err) &&
           expand_command(subject, &settings->verify, &script->verify,
                          &script->files, err) &&
           expand_env(subject, false, &script->env, err) &&
           expand_rest(subject, script, err);
}

bool expand_shared(const struct subject *subject,
                   const struct templates *command, bool runs_here,
                   struct error *err)
{
    const struct templates *sources = &subject->code->sources;
    const char *folder = inputs_folder(subject->spec->inputs);
    struct strings words = {0};
    struct keyed_files files = {0};
    struct source source;

    for (size_t i = 0; i < command->count; i++)
        strings_add(subject->arena, &words, template_text(command->items[i]));
    if (runs_here && words.count > 0 && !strpbrk(words.items[0], "{}") &&
        !path_of_program(subject->arena, folder, words.items[0])) {
        (void)error_input(err, "the program '%s' is missing or not executable",
                          words.items[0]);
        return template_blame(command->items[0], err);
    }
    for (size_t i = 0; i < sources->count; i++)
        if (template_is_fixed(sources->items[i]) &&
            !read_template(subject, sources->items[i], &source, err))
            return template_blame(sources->items[i], err);
    return files_of_command(subject, &words, &files, err) &&
           files_of_inputs(subject, &files, err);
}
