#include "backends/common/compiler.h"

#include "backends/common/precompile.h"
#include "backends/common/toolchain.h"

#include <string.h>

static bool all_fixed(const struct templates *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (!template_is_fixed(list->items[i]))
            return false;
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

    if (!choice_make(compiler, subject, &choice, err) ||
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

bool compiler_compile(const struct compiler *compiler,
                      const struct subject *subject, struct build *build,
                      struct error *err)
{
    bool shares = compiler->family == COMPILER_CC && is_fixed(subject->code);
    struct invocation call;

    return invocation_prepare(compiler, subject, build->folder, build->output,
                              &call, err) &&
           (shares ? precompile_or_compile : invocation_compile)(&call, build,
                                                                 err);
}

bool compiler_show(const struct compiler *compiler,
                   const struct subject *subject, struct text *out,
                   struct error *err)
{
    struct invocation call;
    const char *text, *end = "END";

    if (!invocation_prepare(compiler, subject, ".", "kernel.out", &call, err))
        return false;
    text = text_string(&call.text);
    while (strstr(text, end))
        end = arena_printf(subject->arena, "%s_", end);
    text_add(out, "cd ");
    text_shell_word(out, inputs_folder(subject->spec->inputs));
    text_printf(out, "\ncat > %s <<'%s'\n%s%s\n", call.source, end, text, end);
    text_shell_words(out, &call.argv);
    text_char(out, '\n');
    return true;
}
