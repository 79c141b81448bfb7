/* QuickTuningPerfconfigs.inc. rocMLIR has had two forms of it: "structs", with
 * a block for each kind of instruction, and "strings", with one for each chip.
 * In between, blocks for each chip held structs. */
#include "report/export/c_text.h"
#include "report/export/marked.h"
#include "report/export/quick_lists.h"

#include "core/base/file.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_FILE = 64 << 20
};

static const char new_file[] = "// Quick-tuning lists, by ctuner export.\n"
                               "// clang-format off\n";

struct writer {
    struct arena *arena;
    struct marked file;
    bool structs;
    bool by_chip; /* for blocks that the file lacks */
    struct strings written;
};

struct block {
    const struct quick_list *list;
    const char *kind, *owner; /* "XDL", "PopulateParamsXDL" */
    bool accelerated, by_chip;
    const char *name; /* of its markers, without _DEFS or _DECS */
    const char *array, *count;
};

static const char *capital(struct arena *arena, const char *word)
{
    return arena_printf(arena, "%c%s", toupper((unsigned char)*word), word + 1);
}

static const char *kind_of(const struct quick_list *list)
{
    if (!strcmp(list->op, "attention"))
        return "GemmGemm";
    if (starts_with(list->chip, "gfx9"))
        return "XDL";
    if (starts_with(list->chip, "gfx1") && strcmp(list->type, "f32") != 0)
        return "Wmma";
    return "NonAccel";
}

static const char *struct_infix(struct arena *arena, const struct block *block)
{
    const char *type = block->list->type;

    if (!strcmp(type, "f32"))
        return "";
    if (!strcmp(type, "f16"))
        return "Fp16";
    if (!strcmp(type, "i8") && !block->by_chip)
        return "Forward8Bit";
    if (strchr(type, '8') && !strcmp(block->list->op, "conv"))
        return arena_printf(arena, "Forward%s", capital(arena, type));
    return capital(arena, type);
}

/* The C++ around the file uses these names, so those that are there stay. */
static bool name_array(struct writer *w, struct block *block, struct error *err)
{
    const struct quick_list *list = block->list;
    const char *old;

    if (!marked_get(&w->file, arena_printf(w->arena, "%s_DEFS", block->name),
                    &old, err))
        return false;
    old = strstr(old, "::initParameters");
    if (old)
        block->array =
            arena_copy(w->arena, old + 2, strcspn(old + 2, "[ \r\n"));
    else
        block->array = arena_printf(
            w->arena, "initParameters%s%s%s",
            w->structs || !block->by_chip ? struct_infix(w->arena, block)
                                          : capital(w->arena, list->type),
            capital(w->arena, list->op),
            block->by_chip ? capital(w->arena, list->chip) : "");
    block->count =
        arena_printf(w->arena, "n%s", capital(w->arena, block->array));
    return true;
}

static bool plan_block(struct writer *w, const struct quick_list *list,
                       struct block *block, struct error *err)
{
    const char *kind = kind_of(list);
    const char *plain = arena_printf(
        w->arena, "%s_%s_%s", c_upper(w->arena, list->op), kind, list->type);
    const char *chip = arena_printf(w->arena, "%s_%s", plain, list->chip);

    *block = (struct block){.list = list, .kind = kind};
    block->accelerated = strcmp(kind, "NonAccel") != 0;
    block->owner = arena_printf(w->arena, "PopulateParams%s",
                                block->accelerated ? kind : "");
    block->by_chip =
        marked_has(&w->file, arena_printf(w->arena, "%s_DEFS", chip)) ||
        (w->by_chip &&
         !marked_has(&w->file, arena_printf(w->arena, "%s_DEFS", plain)));
    block->name = block->by_chip ? chip : plain;
    if (strings_contain(&w->written, block->name))
        return error_input(err,
                           "two lists belong in the block %s; choose one "
                           "with --device",
                           block->name);
    strings_add(w->arena, &w->written, block->name);
    return name_array(w, block, err);
}

/* Without its prefix; of nine fields or more, the last two are booleans. */
static bool write_struct(struct text *out, const struct block *block,
                         const char *config, struct error *err)
{
    const char *colon = strrchr(config, ':');
    const char *fields = colon ? colon + 1 : config;
    size_t length = strlen(fields), count = 1;

    if (!length || fields[strspn(fields, "0123456789,")] || *fields == ',' ||
        strstr(fields, ",,"))
        return error_input(err,
                           "'%s' is no list of numbers, which the block "
                           "%s needs",
                           config, block->name);
    for (const char *c = fields; *c; c++)
        count += *c == ',';
    if (block->accelerated && count >= 9 && fields[length - 2] == ',' &&
        fields[length - 4] == ',')
        text_printf(out, "{%.*s,%s,%s}", (int)length - 4, fields,
                    fields[length - 3] == '0' ? "false" : "true",
                    fields[length - 1] == '0' ? "false" : "true");
    else
        text_printf(out, "{%s}", fields);
    return true;
}

static bool write_arrays(struct writer *w, const struct block *block,
                         bool structs, struct error *err)
{
    const struct strings *configs = &block->list->configs;
    const char *type = !structs             ? "StringRef"
                       : block->accelerated ? "InitParamsAccel"
                                            : "InitParamsNonAccel";
    struct text defs = {.arena = w->arena}, decs = {.arena = w->arena};

    text_printf(&defs, "const %s %s::%s[", type, block->owner, block->array);
    if (structs)
        text_printf(&defs, "%s::%s", block->owner, block->count);
    text_add(&defs, "] = {\n");
    for (size_t i = 0; i < configs->count; i++) {
        text_add(&defs, "    ");
        if (!structs)
            c_string(&defs, configs->items[i]);
        else if (!write_struct(&defs, block, configs->items[i], err))
            return false;
        text_add(&defs, i + 1 < configs->count ? ",\n" : "\n");
    }
    text_add(&defs, "};\n");
    text_printf(&decs, "static constexpr size_t %s = %zu;\n", block->count,
                configs->count);
    text_printf(&decs, "static const %s %s[%s];\n", type, block->array,
                block->count);
    return marked_set(&w->file,
                      arena_printf(w->arena, "%s_DEFINITIONS_GEN", block->kind),
                      arena_printf(w->arena, "%s_DEFS", block->name),
                      text_string(&defs), err) &&
           marked_set(
               &w->file,
               arena_printf(w->arena, "%s_DECLARATIONS_GEN", block->kind),
               arena_printf(w->arena, "%s_DECS", block->name),
               text_string(&decs), err);
}

static void add_lookup_entry(struct writer *w, const struct block *block)
{
    const struct quick_list *list = block->list;
    const char *key = arena_printf(w->arena, "{\"%s_%s_%s\"", list->chip,
                                   list->op, list->type);
    const char *table = !strcmp(block->kind, "GemmGemm") || !block->accelerated
                            ? block->kind
                            : "Accel";

    if (!strstr(w->file.text, key))
        marked_add(&w->file,
                   arena_printf(w->arena, "%s_LOOKUP_TABLE_GEN", table),
                   arena_printf(w->arena, "%s, {%s::%s, %s::%s}},\n", key,
                                block->owner, block->array, block->owner,
                                block->count));
}

static bool write_list(struct writer *w, const struct quick_list *list,
                       struct error *err)
{
    struct block block;

    if (!plan_block(w, list, &block, err))
        return false;

    bool is_new =
        !marked_has(&w->file, arena_printf(w->arena, "%s_DEFS", block.name));
    bool has_tables = strstr(w->file.text, "_LOOKUP_TABLE_GEN") != NULL;

    if (!write_arrays(w, &block, w->structs || !block.by_chip, err))
        return false;
    if (block.by_chip && (is_new || has_tables))
        add_lookup_entry(w, &block);
    return true;
}

/* Structs came with v2 configurations, and serve one chip. */
static bool suits_structs(const struct quick_list *lists, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < lists[i].configs.count; j++)
            if (!starts_with(lists[i].configs.items[j], "v2:") ||
                strcmp(lists[i].chip, lists[0].chip) != 0)
                return false;
    return true;
}

static bool choose_style(struct writer *w, const char *style, bool structs,
                         struct error *err)
{
    const char *text = w->file.text;

    if (style && strcmp(style, "structs") != 0 && strcmp(style, "strings") != 0)
        return error_input(err, "--style is 'structs' or 'strings'");
    w->structs = style ? !strcmp(style, "structs") : structs;
    w->by_chip = !w->structs;
    if (strstr(text, "BEGIN_")) {
        w->by_chip = strstr(text, "_gfx") != NULL;
        w->structs = !w->by_chip || strstr(text, "const InitParams");
    }
    return true;
}

bool export_rocmlir_inc(const struct request *request, struct text *out,
                        struct error *err)
{
    const char *path = request->output;
    struct writer w = {.arena = request->arena};
    struct bytes old = {0};
    struct quick_list *lists;
    size_t count;

    if (path && !starts_with(path, "/dev/") && file_exists(path) &&
        !file_read(request->arena, path, MAX_FILE, &old, err))
        return false;
    if (old.size && strlen(old.data) != old.size)
        return error_input(err,
                           "%s: a compiler cannot read this file; save it "
                           "as UTF-8",
                           path);
    w.file = (struct marked){w.arena, path, old.size ? old.data : new_file};
    if (!quick_lists(request, &lists, &count, err) ||
        !choose_style(&w, request->style, suits_structs(lists, count), err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!write_list(&w, &lists[i], err))
            return false;
    text_add(out, w.file.text);
    return true;
}
