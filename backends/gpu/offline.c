#include "backends/gpu/offline.h"

#include "backends/gpu/elf.h"

#include <string.h>

enum {
    CODE_LIMIT = 1 << 30,
};

static const char *pointer_name(struct arena *arena, size_t index)
{
    return arena_printf(arena, "ctuner_name_%zu", index);
}

/* Taking each address instantiates a template, and finds a misspelled name. */
static struct compiler with_pointers(const struct compiler *compiler,
                                     struct arena *arena,
                                     const struct code_names *names,
                                     const char *space)
{
    struct compiler copy = *compiler;
    struct text text = {.arena = arena};

    text_add(&text, "\n#line 1 \"<the spec's names>\"\n");
    for (size_t i = 0; i < names->spelled.count; i++)
        text_printf(&text, "%sconst void *%s = (const void *)&%s;\n", space,
                    pointer_name(arena, i), names->spelled.items[i]);
    copy.epilogue = text_string(&text);
    return copy;
}

/* How "ns::name<...>" shows in any mangled form of it: "4name". */
static const char *mangled_stem(struct arena *arena, const char *spelled)
{
    int end = (int)strcspn(spelled, "< "), start = end;

    while (start > 0 && spelled[start - 1] != ':')
        start--;
    return arena_printf(arena, "%d%.*s", end - start, end - start,
                        spelled + start);
}

/* The one symbol that could be it, or NULL. */
static const char *guess(struct arena *arena, const struct strings *symbols,
                         const char *spelled)
{
    const char *stem = mangled_stem(arena, spelled), *found = NULL;

    if (strings_contain(symbols, spelled))
        return spelled;
    for (size_t i = 0; i < symbols->count; i++) {
        const char *symbol = symbols->items[i];

        /* AMD adds a "NAME.kd" for each kernel. */
        if (!starts_with(symbol, "_Z") || strchr(symbol, '.') ||
            !strstr(symbol, stem))
            continue;
        if (found)
            return NULL;
        found = symbol;
    }
    return found;
}

static bool guess_all(struct arena *arena, struct bytes code,
                      struct code_names *names)
{
    struct strings symbols = elf_symbols(arena, code);

    for (size_t i = 0; i < names->spelled.count; i++) {
        const char *lowered = guess(arena, &symbols, names->spelled.items[i]);

        if (!lowered)
            return false;
        strings_add(arena, &names->lowered, lowered);
    }
    return true;
}

/* Compiles again with the pointers on the device, and reads where they lead.
 * That code is not kept, since a kernel whose address is taken may differ. */
static bool probe(const struct compiler *compiler,
                  const struct subject *subject, struct build *build,
                  struct code_names *names, struct error *err)
{
    struct arena *arena = subject->arena;
    struct compiler prober =
        with_pointers(compiler, arena, names, "__device__ ");
    struct build trial = {.folder = path_join(arena, build->folder, "probe"),
                          .timeout_s = build->timeout_s};
    struct bytes code;

    trial.output = path_join(arena, trial.folder, path_name(build->output));
    if (!folder_make(trial.folder, err) ||
        !compiler_compile(&prober, subject, &trial, err))
        return false;
    build->verdict = trial.verdict;
    if (trial.verdict.status != STATUS_OK)
        return true;
    if (!file_read(arena, trial.output, CODE_LIMIT, &code, err))
        return false;
    names->lowered = (struct strings){0};
    for (size_t i = 0; i < names->spelled.count; i++) {
        const char *lowered = elf_pointee(code, pointer_name(arena, i));

        strings_add(arena, &names->lowered,
                    lowered ? lowered : names->spelled.items[i]);
    }
    return true;
}

bool offline_compile(const struct compiler *compiler,
                     const struct subject *subject, struct build *build,
                     struct code_names *names, struct bytes *code,
                     struct error *err)
{
    struct arena *arena = subject->arena;
    struct compiler full;

    if (!names_wanted(subject, names, err))
        return false;
    full = with_pointers(compiler, arena, names, "");
    if (!compiler_compile(&full, subject, build, err))
        return false;
    if (build->verdict.status != STATUS_OK)
        return true;
    if (!file_read(arena, build->output, CODE_LIMIT, code, err))
        return false;
    if (!guess_all(arena, *code, names) &&
        !probe(compiler, subject, build, names, err))
        return false;
    return build->verdict.status != STATUS_OK ||
           names_write(arena, build->output, *code, names, err);
}

bool offline_show(const struct compiler *compiler,
                  const struct subject *subject, struct text *out,
                  struct error *err)
{
    struct code_names names;
    struct compiler full;

    if (!names_wanted(subject, &names, err))
        return false;
    full = with_pointers(compiler, subject->arena, &names, "");
    return compiler_show(&full, subject, out, err);
}

static bool list_names(const struct templates *list, const struct env *env,
                       const char *option)
{
    for (size_t i = 0; i < list->count; i++) {
        const char *word = template_text(list->items[i]);
        struct error later; /* the compile reports it */

        if (env && !template_expand(list->items[i], env, NULL, &word, &later))
            continue;
        if (starts_with(word, option) && strchr("=", word[strlen(option)]))
            return true;
    }
    return false;
}

bool flags_name(const struct subject *subject, const char *const *options)
{
    for (; *options; options++)
        if (list_names(&subject->code->flags, subject->env, *options) ||
            list_names(&subject->code->compiler, subject->env, *options))
            return true;
    return false;
}
