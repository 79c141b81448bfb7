#include "backends/common/source.h"

#include "backends/common/includes.h"
#include "core/base/encoding.h"

#include <string.h>

struct macro {
    const char *name;
    struct value value;
    enum pass pass;
};

struct macros {
    struct macro *items; /* sorted by name */
    size_t count;
};

static void macros_insert(struct macros *macros, struct macro macro)
{
    size_t at = macros->count++;

    for (; at && strcmp(macros->items[at - 1].name, macro.name) > 0; at--)
        macros->items[at] = macros->items[at - 1];
    macros->items[at] = macro;
}

static bool reaches_source(const struct subject *subject, size_t parameter)
{
    const struct reference *reference = &subject->stage->reference;

    if (subject->stage->space.parameters[parameter].pass == PASS_NONE)
        return false;
    if (!subject->code->is_reference)
        return true;
    for (size_t i = 0; i < reference->nper; i++)
        if (reference->per[i] == parameter)
            return true;
    return false;
}

static bool macros_collect(const struct subject *subject, struct macros *macros,
                           struct error *err)
{
    const struct space_def *space = &subject->stage->space;
    const struct code *code = subject->code;

    macros->count = 0;
    macros->items =
        NEW(subject->arena, struct macro, space->nparameters + code->ndefines);
    for (size_t i = 0; i < space->nparameters; i++) {
        const struct parameter *parameter = &space->parameters[i];

        if (reaches_source(subject, i))
            macros_insert(macros,
                          (struct macro){parameter->name,
                                         subject->env->slots[parameter->slot],
                                         parameter->pass});
    }
    for (size_t i = 0; i < code->ndefines; i++) {
        struct macro macro = {code->defines[i].name, .pass = PASS_DEFINE};

        if (!expr_eval(code->defines[i].value, subject->env, &macro.value, err))
            return false;
        macros_insert(macros, macro);
    }
    return true;
}

const char *source_portable_path(const struct subject *subject,
                                 const char *path)
{
    const char *folder = inputs_folder(subject->spec->inputs);
    size_t length = strlen(folder);

    if (strncmp(path, folder, length) != 0)
        return path;
    if (path[length] == '/' && path[length + 1] && path[length + 1] != '/')
        return path + length + 1;
    return path[length] ? path : ".";
}

static bool hash_file(const struct subject *subject, const char *path,
                      bool is_source, struct hasher *hasher, struct error *err)
{
    struct inputs *inputs = subject->spec->inputs;
    struct bytes content;
    struct key key;

    if (!is_source) {
        if (!inputs_hash(inputs, path, &key, err))
            return false;
    } else if (inputs_read(inputs, path, SOURCE_LIMIT, &content, err)) {
        key = key_of(content.data, content.size);
    } else {
        return false;
    }
    hash_key(hasher, source_portable_path(subject, path), key);
    return true;
}

/* Those files whose names have placeholders if there is a candidate, else the
 * others. */
static bool hash_files(const struct subject *subject,
                       const struct templates *files, bool fixed,
                       struct hasher *hasher, struct error *err)
{
    bool is_source = files == &subject->code->sources;

    for (size_t i = 0; i < files->count; i++) {
        const char *path;

        if (template_is_fixed(files->items[i]) != fixed)
            continue;
        if (is_source)
            hash_int(hasher, "source", (int64_t)i);
        if (!template_expand(files->items[i], subject->env, NULL, &path, err) ||
            !hash_file(subject, path, is_source, hasher, err))
            return template_blame(files->items[i], err);
    }
    return true;
}

bool source_identify(const struct subject *subject, struct hasher *hasher,
                     struct error *err)
{
    return hash_files(subject, &subject->code->sources, true, hasher, err) &&
           hash_files(subject, &subject->code->inputs, true, hasher, err);
}

bool source_recipe(const struct subject *subject, struct hasher *hasher,
                   struct error *err)
{
    struct text text = {.arena = subject->arena};
    struct macros macros;

    if (!macros_collect(subject, &macros, err))
        return false;
    for (size_t i = 0; i < macros.count; i++) {
        text_clear(&text);
        text_add(&text, macros.items[i].name);
        text_char(&text, '=');
        value_print(&text, macros.items[i].value);
        hash_bytes(hasher,
                   macros.items[i].pass == PASS_DEFINE ? "macro" : "constant",
                   text_bytes(&text));
    }
    return hash_files(subject, &subject->code->sources, false, hasher, err) &&
           hash_files(subject, &subject->code->inputs, false, hasher, err);
}

/* The value stays on its line. The empty comment after it ends one that it
 * opens, and keeps a last backslash from joining the next line. */
static void print_define(struct text *out, const struct macro *macro)
{
    size_t start;

    text_printf(out, "#define %s ", macro->name);
    start = out->size;
    value_print(out, macro->value);
    for (size_t i = start; i < out->size; i++)
        if (out->data[i] == '\n' || out->data[i] == '\r')
            out->data[i] = ' ';
    text_add(out, strpbrk(out->data + start, "\\/") ? " /**/\n" : "\n");
}

static void print_constant(struct text *out, const struct macro *macro,
                           enum dialect dialect)
{
    static const char *const qualifiers[] = {
        [DIALECT_C] = "__attribute__((unused)) static const",
        [DIALECT_CXX] = "constexpr",
        [DIALECT_OPENCL] = "__constant",
    };
    struct value value = macro->value;
    bool is_int = value.kind != VALUE_FLOAT && value.integer >= INT32_MIN &&
                  value.integer <= INT32_MAX;
    /* Only an enumerator can size an array in C. */
    bool is_enum = is_int && dialect != DIALECT_CXX;
    const char *type = is_int ? "int" : "long";

    if (value.kind == VALUE_FLOAT)
        type = dialect == DIALECT_OPENCL ? "float" : "double";
    if (is_enum)
        text_printf(out, "enum { %s = ", macro->name);
    else
        text_printf(out, "%s %s %s = ", qualifiers[dialect], type, macro->name);
    value_print(out, value);
    text_add(out, is_enum ? " };\n" : ";\n");
}

static bool is_constant(const struct macro *macro)
{
    return macro->pass == PASS_CONSTEXPR && value_is_number(macro->value);
}

static bool is_taken(const struct macros *macros, const char *name)
{
    for (size_t i = 0; i < macros->count; i++)
        if (strcmp(macros->items[i].name, name) == 0)
            return true;
    return false;
}

static void print_macros(struct arena *arena, struct text *out,
                         const struct macros *macros, enum dialect dialect)
{
    for (size_t i = 0; i < macros->count; i++) {
        const struct macro *macro = &macros->items[i];
        const char *flag;

        if (is_constant(macro))
            print_constant(out, macro, dialect);
        else
            print_define(out, macro);
        if (macro->value.kind != VALUE_STRING ||
            !is_identifier(macro->value.string))
            continue;
        flag = arena_printf(arena, "%s_%s", macro->name, macro->value.string);
        if (!is_taken(macros, flag))
            text_printf(out, "#define %s 1\n", flag);
    }
}

static void print_line_marker(struct text *out, const char *name)
{
    text_add(out, "#line 1 \"");
    for (; *name; name++) {
        if (strchr("\"\\?", *name))
            text_char(out, '\\');
        if ((unsigned char)*name < ' ')
            text_printf(out, "\\%03o", *name);
        else
            text_char(out, *name);
    }
    text_add(out, "\"\n");
}

static bool print_source(const struct subject *subject, const char *path,
                         struct text *out, struct error *err)
{
    struct source decoded;
    struct bytes content;

    if (!inputs_read(subject->spec->inputs, path, SOURCE_LIMIT, &content, err))
        return false;
    /* Without a byte-order mark, the bytes of its strings stay as they are. */
    if (starts_with(content.data, "\xef\xbb\xbf") ||
        starts_with(content.data, "\xff\xfe") ||
        starts_with(content.data, "\xfe\xff")) {
        if (!encoding_decode(subject->arena, path, content, &decoded, err))
            return false;
        content = (struct bytes){decoded.text, decoded.size};
    }
    print_line_marker(out, source_portable_path(subject, path));
    text_append(out, content.data, content.size);
    /* The second line end is for a source that ends with a backslash. */
    text_add(out, "\n\n");
    return true;
}

bool source_text(const struct subject *subject, enum dialect dialect,
                 struct text *out, struct error *err)
{
    struct strings paths = {0};
    struct macros macros;

    if (!macros_collect(subject, &macros, err) ||
        !templates_expand(&subject->code->sources, subject->env, NULL, &paths,
                          err))
        return false;
    print_macros(subject->arena, out, &macros, dialect);
    for (size_t i = 0; i < paths.count; i++)
        if (!print_source(subject, paths.items[i], out, err))
            return false;
    return true;
}

bool source_folders(const struct subject *subject, struct strings *folders,
                    struct error *err)
{
    struct strings paths = {0};

    if (!templates_expand(&subject->code->sources, subject->env, NULL, &paths,
                          err))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        const char *folder = path_folder(
            subject->arena, source_portable_path(subject, paths.items[i]));

        if (!strings_contain(folders, folder))
            strings_add(subject->arena, folders, folder);
    }
    return true;
}

bool source_scan_headers(const struct subject *subject,
                         const struct strings *flags, struct build *build,
                         struct error *err)
{
    struct text text = {.arena = subject->arena};
    struct strings folders = {0};
    struct includes *includes;

    if (!source_text(subject, DIALECT_C, &text, err) ||
        !source_folders(subject, &folders, err))
        return false;
    includes = includes_new(subject, &folders, flags, NULL, build);
    includes_guess(includes, text_bytes(&text));
    return true;
}
