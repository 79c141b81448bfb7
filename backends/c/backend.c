#include "backends/c/c.h"

#include "backends/common/compiler.h"

#include <string.h>

const char *c_entry_name(struct arena *arena, const char *kernel)
{
    return arena_printf(arena, "ctuner_entry_%s",
                        key_hex(key_of(kernel, strlen(kernel))).text);
}

static bool any_text(const struct templates *list,
                     bool (*test)(const char *text))
{
    for (size_t i = 0; i < list->count; i++)
        if (test(template_text(list->items[i])))
            return true;
    return false;
}

static bool is_cxx_file(const char *name)
{
    static const char *const endings[] = {".cc", ".cpp", ".cxx", ".c++",
                                          ".C",  ".hpp", ".hh"};

    for (size_t i = 0; i < COUNT(endings); i++)
        if (ends_with(name, endings[i]))
            return true;
    return false;
}

static bool is_cxx_compiler(const char *word)
{
    return strstr(path_name(word), "++") != NULL;
}

static bool is_cxx_flag(const char *flag)
{
    return strcmp(flag, "c++") == 0 || strcmp(flag, "-xc++") == 0 ||
           (starts_with(flag, "-std=") && strstr(flag, "++"));
}

static bool is_sanitizer_flag(const char *flag)
{
    return starts_with(flag, "-fsanitize=");
}

static bool is_cxx(const struct code *code)
{
    return any_text(&code->sources, is_cxx_file) ||
           any_text(&code->compiler, is_cxx_compiler) ||
           any_text(&code->flags, is_cxx_flag);
}

/* Has the C++ compiler look each kernel up, and instantiate a template. */
static bool write_entries(const struct subject *subject, const char **epilogue,
                          struct error *err)
{
    struct text out = {.arena = subject->arena};
    struct strings kernels = {0};

    for (size_t i = 0; i < subject->code->nlaunches; i++) {
        const struct launch_spec *launch = &subject->code->launches[i];
        const char *kernel;
        bool wanted = true;

        if (launch->when &&
            !expr_truth(launch->when, subject->env, &wanted, err))
            return false;
        if (!template_expand(launch->kernel, subject->env, NULL, &kernel, err))
            return false;
        if (!wanted || strings_contain(&kernels, kernel))
            continue;
        strings_add(subject->arena, &kernels, kernel);
        text_printf(&out,
                    "extern \"C\" { __attribute__((visibility(\"default\"))) "
                    "auto %s = &%s; }\n",
                    c_entry_name(subject->arena, kernel), kernel);
    }
    *epilogue = text_string(&out);
    return true;
}

static bool describe(const struct subject *subject, struct compiler *compiler,
                     struct error *err)
{
    /* Code that starts at another offset in a cache line can run much slower,
     * so every function is aligned alike. The kernel's calls of its own
     * functions stay direct, as they are in a program. */
    static const char *flags[] = {
        "-shared",
        "-fPIC",
        "-pipe",
        "-falign-functions=64",
        "-fno-semantic-interposition",
        "-Wl,-Bsymbolic",
        "-Wl,-z,defs",
    };
    static const char *libraries[] = {"-lm", "-lstdc++"};
    const struct code *code = subject->code;
    bool cxx = is_cxx(code);

    *compiler = (struct compiler){
        .family = COMPILER_CC,
        .program = cxx ? "c++" : "cc",
        .language = cxx ? "c++" : "c",
        /* A sanitizer leaves its symbols undefined. */
        .flags = {flags,
                  COUNT(flags) - any_text(&code->flags, is_sanitizer_flag)},
        .libraries = {libraries,
                      cxx && code->compiler.count &&
                              !any_text(&code->compiler, is_cxx_compiler)
                          ? 2
                          : 1},
    };
    return !cxx || !subject->env ||
           write_entries(subject, &compiler->epilogue, err);
}

static bool identify(const struct subject *subject, struct hasher *hasher,
                     struct error *err)
{
    struct compiler compiler;

    return describe(subject, &compiler, err) &&
           compiler_identify(&compiler, subject, hasher, err);
}

static bool recipe(const struct subject *subject, struct hasher *hasher,
                   struct error *err)
{
    struct compiler compiler;

    return describe(subject, &compiler, err) &&
           compiler_recipe(&compiler, subject, hasher, err);
}

static bool compile(const struct subject *subject, struct build *build,
                    struct error *err)
{
    struct compiler compiler;

    return describe(subject, &compiler, err) &&
           compiler_compile(&compiler, subject, build, err);
}

static bool show(const struct subject *subject, struct text *out,
                 struct error *err)
{
    struct compiler compiler;

    return describe(subject, &compiler, err) &&
           compiler_show(&compiler, subject, out, err);
}

static bool hash_library(const struct subject *subject, const char *path,
                         struct hasher *hasher, struct error *err)
{
    struct inputs *inputs = subject->spec->inputs;
    struct key key;

    if (!file_exists(path_join(subject->arena, inputs_folder(inputs), path)))
        return true;
    if (!inputs_hash(inputs, path, &key, err))
        return false;
    hash_key(hasher, path_name(path), key);
    return true;
}

/* A shared library that the flags name changes a timing, and no binary. */
static bool identify_runs(const struct subject *subject, struct hasher *hasher,
                          struct error *err)
{
    const struct templates *flags = &subject->code->flags;
    struct strings folders = {0}, names = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < flags->count; i++) {
        const char *flag = template_text(flags->items[i]);

        if (strcmp(flag, "-L") == 0 && i + 1 < flags->count)
            strings_add(subject->arena, &folders,
                        template_text(flags->items[++i]));
        else if (starts_with(flag, "-L"))
            strings_add(subject->arena, &folders, flag + 2);
        else if (starts_with(flag, "-l"))
            strings_add(subject->arena, &names, flag + 2);
        else if (*flag != '-' &&
                 (ends_with(flag, ".so") || strstr(flag, ".so.")))
            ok = hash_library(subject, flag, hasher, err);
    }
    for (size_t n = 0; n < names.count; n++)
        for (size_t f = 0; ok && f < folders.count; f++)
            ok = hash_library(subject,
                              arena_printf(subject->arena, "%s/lib%s.so",
                                           folders.items[f], names.items[n]),
                              hasher, err);
    return ok;
}

const struct backend backend_c = {
    .name = "c",
    .takes = TAKES_SOURCE | TAKES_ARGUMENTS,
    .keys = (const char *const[]){NULL},
    .driver = &driver_c,
    .identify = identify,
    .recipe = recipe,
    .compile = compile,
    .show = show,
    .identify_runs = identify_runs,
};
