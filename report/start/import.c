/* `ctuner import`: a spec from a T1 file. */
#include "report/start/import.h"

#include "core/base/file.h"
#include "core/base/flags.h"
#include "report/commands.h"

#include <string.h>

enum {
    MAX_T1_BYTES = 1 << 20
};

bool t1_member(const struct import *t1, const cJSON *object, const char *key,
               cJSON_bool (*is_kind)(const cJSON *), const cJSON **member)
{
    *member = json_get(object, key);
    if (!*member)
        return fail_t1(t1, object, "a T1 file needs '%s' here", key);
    return is_kind(*member) || fail_t1(t1, *member, "'%s' cannot be %s", key,
                                       document_kind(*member));
}

/* Kernel Tuner looks beside the file, above it, and in the working folder. */
const char *t1_path(const struct import *t1, const char *name)
{
    const char *folder = path_folder(t1->arena, t1->doc.source.name);
    const char *const places[] = {folder, path_join(t1->arena, folder, ".."),
                                  "."};

    for (size_t i = 0; i < COUNT(places); i++)
        if (file_exists(path_join(t1->arena, places[i], name)))
            return path_join(t1->arena, places[i], name);
    return path_join(t1->arena, path_folder(t1->arena, t1->draft->path), name);
}

static bool read_sections(struct import *t1)
{
    const cJSON *root = t1->doc.root, *language, *file, *name;
    struct error ignored;

    if (!t1_member(t1, root, "ConfigurationSpace", cJSON_IsObject,
                   &t1->space) ||
        !t1_member(t1, root, "KernelSpecification", cJSON_IsObject,
                   &t1->kernel) ||
        !t1_member(t1, t1->kernel, "Language", cJSON_IsString, &language) ||
        !t1_member(t1, t1->kernel, "KernelName", cJSON_IsString, &name) ||
        !t1_member(t1, t1->kernel, "KernelFile", cJSON_IsString, &file))
        return false;
    t1->language = language_named(language->valuestring);
    if (!t1->language)
        return fail_t1(t1, language,
                       "no back end compiles %s; the 'command' back end "
                       "can drive any compiler",
                       language->valuestring);
    t1->source_path = t1_path(t1, file->valuestring);
    t1->tokens = NEW(t1->arena, struct source_tokens, 1);
    if (!tokens_read(t1->arena, t1->source_path, t1->tokens, &ignored))
        t1->tokens = NULL;
    return true;
}

static void write_flags(const struct import *t1)
{
    struct text flags = {.arena = t1->arena};
    const cJSON *option;

    cJSON_ArrayForEach (option, json_get(t1->kernel, "CompilerOptions")) {
        if (!cJSON_IsString(option))
            continue;
        if (!t1->language->is_cxx &&
            starts_with(option->valuestring, "-std=c++"))
            draft_comment(t1->draft, "%s is left out: %s is no C++.",
                          option->valuestring, t1->language->name);
        else
            text_printf(&flags, "%s%s", flags.size ? ", " : "",
                        draft_literal(t1->draft, option->valuestring));
    }
    if (flags.size)
        draft_member(t1->draft, "\"flags\": [%s]", text_string(&flags));
}

/* Kernel Tuner puts in the values of parameters that a kernel's name mentions.
 */
static const char *kernel_name(const struct import *t1)
{
    const char *at = json_get_string(t1->kernel, "KernelName", "");
    struct text name = {.arena = t1->arena};

    while (*at) {
        size_t size = strcspn(at, "<>, ");
        const char *word = arena_copy(t1->arena, at, size ? size : 1);
        const cJSON *parameter;
        bool is_parameter = false;

        cJSON_ArrayForEach (parameter, json_get(t1->space, "TuningParameters"))
            is_parameter |=
                word_is(json_get_string(parameter, "Name", ""), word);
        text_printf(&name, is_parameter ? "{%s}" : "%s", word);
        at += strlen(word);
    }
    return text_string(&name);
}

static void write_kernel(const struct import *t1)
{
    struct draft *draft = t1->draft;
    const char *name =
        json_get_string(json_get(t1->doc.root, "General"), "BenchmarkName",
                        json_get_string(t1->kernel, "KernelName", ""));
    const char *source = draft_path(draft, t1->source_path);

    draft_comment(draft, "Imported from %s. `man 5 ctuner.json` has every key.",
                  path_name(t1->doc.source.name));
    draft_member(draft, "\"name\": %s", draft_quote(draft, name));
    draft_member(draft, "\"backend\": \"%s\"", t1->language->backend);
    if (!t1->tokens)
        draft_todo(
            draft,
            "the kernel's source, %s, is not here: put it beside the spec.",
            source);
    draft_member(draft, "\"source\": %s", draft_literal(draft, source));
    draft_member(draft, "\"kernel\": %s", draft_quote(draft, kernel_name(t1)));
    write_flags(t1);
}

static const char *strategy_for(const char *name)
{
    static const struct {
        const char *part, *strategy;
    } strategies[] = {{"brute", "grid"},
                      {"determin", "grid"},
                      {"random_sample", "random"},
                      {"randomsearch", "random"},
                      {"genetic", "genetic"}};

    for (size_t i = 0; i < COUNT(strategies); i++)
        if (strcasestr(name, strategies[i].part))
            return strategies[i].strategy;
    return strcasecmp(name, "random") == 0 ? "random" : "model";
}

static void write_search(const struct import *t1)
{
    const char *name =
        json_get_string(json_get(t1->doc.root, "Search"), "Name", NULL);
    const char *budget = NULL, *time_limit = NULL;
    const cJSON *limit;

    cJSON_ArrayForEach (limit, json_get(t1->doc.root, "Budget")) {
        const char *type = json_get_string(limit, "Type", "");
        double value = json_get_number(limit, "BudgetValue", 0);

        if (value > 0 && word_is(type, "TuningDuration"))
            time_limit = arena_printf(t1->arena, "%g", value);
        else if (value > 0 && value <= 1 &&
                 word_is(type, "ConfigurationFraction"))
            budget = arena_printf(t1->arena, "\"%g%%\"", 100 * value);
        else if (value >= 1 && word_is(type, "ConfigurationCount"))
            budget = arena_printf(t1->arena, "%.0f", value);
    }
    if (!name && !budget && !time_limit) {
        draft_comment(t1->draft, "Every candidate is tried. For a large space: "
                                 "\"search\": {\"budget\": 200}");
        return;
    }
    draft_open(t1->draft, "search", '{');
    if (name)
        draft_member(t1->draft, "\"strategy\": \"%s\"", strategy_for(name));
    if (budget)
        draft_member(t1->draft, "\"budget\": %s", budget);
    if (time_limit)
        draft_member(t1->draft, "\"time_limit\": %s", time_limit);
    draft_close(t1->draft, '}');
}

static bool write_spec(struct import *t1)
{
    write_kernel(t1);
    import_problem(t1);
    draft_gap(t1->draft);
    if (!import_space(t1))
        return false;
    draft_gap(t1->draft);
    if (!import_arguments(t1))
        return false;
    import_launch(t1);
    import_reference(t1);
    write_search(t1);
    return true;
}

/* People quote numbers, and one taken for text would silently become 0. */
static void unquote_numbers(struct arena *arena, cJSON *node, bool is_number)
{
    is_number |=
        node->string &&
        word_in(node->string, " FillValue BudgetValue ValidationThreshold "
                              "Output ProblemSize BenchmarkConfig ");
    for (cJSON *child = node->child; child; child = child->next)
        unquote_numbers(arena, child, is_number);
    if (!is_number || !cJSON_IsString(node))
        return;

    const cJSON *number = json_parse(arena, bytes_of(node->valuestring));

    if (cJSON_IsNumber(number)) {
        node->type = cJSON_Number;
        node->valuedouble = number->valuedouble;
        node->valuestring = number->valuestring;
    }
}

bool import_command(struct arena *arena, const char *const *argv,
                    struct error *err)
{
    struct operands operands = {0};
    const char *output = NULL;
    bool force = false;
    const struct flag flags[] = {
        {"-o", .text = &output}, {"--force", .on = &force}, {0}};
    struct draft draft;
    struct import t1 = {arena, err, &draft, .names = names_new(arena)};

    if (!flags_parse(arena, argv, flags, &operands, err))
        return false;
    if (operands.words.count != 1)
        return error_input(err, "import takes one T1 file");
    draft = draft_start(arena, output, force);
    if (!document_read(arena, operands.words.items[0], MAX_T1_BYTES, &t1.doc,
                       err))
        return false;
    unquote_numbers(arena, (cJSON *)t1.doc.root, false);
    return read_sections(&t1) && write_spec(&t1) && draft_finish(&draft, err);
}
