#include "backends/iree/dump.h"

#include "backends/iree/tools.h"
#include "core/base/clock.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One question to the compiler. `ask` may use the folder, which is new. */
struct question {
    const char *name; /* with the version of the answer's format */
    const char *file; /* the user's, which it is about */
    bool uses_flags;
    bool (*ask)(const struct model *model, const char *file, const char *folder,
                struct bytes *answer, struct error *err);
};

static bool ask_in_folder(const struct model *model,
                          const struct question *question, struct bytes *answer,
                          struct error *err)
{
    char *folder = folder_make_temporary(model->arena, "ctuner-iree-", err);

    if (!folder)
        return false;
    bool ok = question->ask(model, question->file, folder, answer, err);
    tree_remove(folder);
    return ok;
}

static bool get_answer(const struct model *model,
                       const struct question *question, const char **text,
                       struct error *err)
{
    struct hasher hasher = hasher_start(model->arena, question->name);
    struct bytes answer;
    struct key content;

    if (!inputs_recall(model->inputs, question->name, &answer)) {
        double started_s = clock_date_s();

        if (!inputs_hash(model->inputs, question->file, &content, err))
            return false;
        hash_key(&hasher, "file", content);
        hash_text(&hasher, "compiler", model->version);
        if (question->uses_flags) {
            hash_key(&hasher, "flags", model->flags_key);
            hash_list(&hasher, "target", &model->target_flags);
        }
        if (!memo_get(model->inputs, hasher_key(&hasher), &answer)) {
            if (!ask_in_folder(model, question, &answer, err))
                return false;
            if (!inputs_changed(model->inputs, started_s))
                memo_put(model->inputs, hasher_key(&hasher), answer);
        }
        inputs_pin(model->inputs, question->name, answer);
    }
    *text = arena_copy(model->arena, answer.data, answer.size);
    return true;
}

/* The file as iree-opt prints it, after `pass` if that is not NULL. */
static bool reprint(const struct model *model, const char *file,
                    const char *pass, struct bytes *text, struct error *err)
{
    const char *path =
        file[0] == '-' ? path_join(model->arena, ".", file) : file;
    const char *argv[] = {
        model->optimizer, path, "--mlir-print-local-scope", pass, NULL,
    };
    struct command command = {
        .argv = argv,
        .folder = inputs_folder(model->inputs),
    };

    return tool_output(model->arena, &command,
                       arena_printf(model->arena, "read %s", file), text, err);
}

/* IREE's choice of tiles goes, but one line keeps its way to name a pipeline.
 */
static bool strip(const struct model *model, const char *file,
                  const char *folder, struct bytes *answer, struct error *err)
{
    struct bytes raw;
    const char *path =
        path_join(model->arena, inputs_folder(model->inputs), file);

    (void)folder;
    if (!reprint(model, file, "--iree-codegen-strip-compilation-info", answer,
                 err) ||
        !file_read(model->arena, path, SIZE_MAX - 1, &raw, err))
        return false;
    if (strstr(raw.data, "pipeline = CPU") ||
        strstr(raw.data, "pipeline = LLVMGPU"))
        *answer = bytes_of(
            arena_printf(model->arena, "// bare pipelines\n%s", answer->data));
    return true;
}

/* Compiles the model as far as `flags` say, and gives its text there. */
static bool lower_model(const struct model *model, const char *folder,
                        const char *const *flags, struct bytes *text,
                        struct error *err)
{
    struct arena *arena = model->arena;
    struct strings argv = {0};

    strings_add(arena, &argv, model->compiler);
    strings_add(arena, &argv, model->path);
    strings_add_all(arena, &argv, &model->target_flags);
    strings_add_all(arena, &argv, &model->compile_flags);
    for (; *flags; flags++)
        strings_add(arena, &argv, *flags);
    strings_add(arena, &argv, "--mlir-elide-elementsattrs-if-larger=8");
    strings_add(arena, &argv, "--mlir-elide-resource-strings-if-larger=8");
    return tool_output(
        arena, &(struct command){.argv = argv.items, .folder = folder},
        arena_printf(arena, "compile %s", model->settings.model), text, err);
}

static int64_t count_calls(struct arena *arena, const char *lowered,
                           const char *benchmark)
{
    const char *name = scan_symbol(arena, benchmark, "executable private @");
    int64_t calls = 0;

    while (name && (lowered = scan_after(lowered, "stream.cmd.dispatch ")))
        calls += *lowered == '@' &&
                 strcmp(scan_symbol(arena, lowered, "@"), name) == 0;
    return calls ? calls : 1;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static bool ask_dispatches(const struct model *model, const char *file,
                           const char *folder, struct bytes *answer,
                           struct error *err)
{
    static const char *const flags[] = {
        "--iree-codegen-add-tuner-attributes",
        "--iree-hal-dump-executable-benchmarks-to=.",
        "--compile-to=executable-configurations",
        NULL,
    };
    struct arena *arena = model->arena;
    struct text out = {.arena = arena};
    struct json_writer json = {.out = &out};
    struct bytes lowered, text;

    if (!lower_model(model, folder, flags, &lowered, err))
        return false;
    struct strings names = folder_list(arena, folder);
    if (names.count == 0)
        return error_input(err, "%s has no dispatch of a static shape", file);
    qsort((void *)names.items, names.count, sizeof *names.items, compare_names);
    json_array(&json, NULL);
    for (size_t i = 0; i < names.count; i++) {
        if (!strip(model, path_join(arena, folder, names.items[i]), folder,
                   &text, err))
            return false;
        json_object(&json, NULL);
        json_string(&json, "text", text.data);
        json_int(&json, "calls", count_calls(arena, lowered.data, text.data));
        json_end_object(&json);
    }
    json_end_array(&json);
    *answer = text_bytes(&out);
    return true;
}

/* The executable, without what follows from its place in the model: its number,
 * and its offsets into buffers that it shares with other layers. */
static struct key essence(struct arena *arena, const char *text)
{
    struct hasher hasher = hasher_start(arena, "iree dispatch 1");
    const char *name = scan_symbol(arena, text, "executable private @");

    text = name && *name ? string_replace(arena, text, name, "dispatch") : text;
    for (char *line; (line = scan_line(arena, &text));) {
        char *offset = strstr(line, " offset(%c");

        if (strstr(line, "util.initializer"))
            break;
        if (strstr(line, "arith.constant") && ends_with(line, ": index"))
            continue;
        if (offset && strchr(offset, ')')) {
            hash_text(&hasher, "tail", strchr(offset, ')'));
            *offset = '\0';
        }
        hash_text(&hasher, "line", line);
    }
    return hasher_key(&hasher);
}

/* "main_dispatch_3_matmul_8x8x8_f32" gives "matmul_8x8x8_f32". */
static const char *short_name(struct arena *arena, const char *symbol)
{
    const char *tail = NULL;
    char *name;

    /* What comes before the last such word is the user's. */
    while ((symbol = scan_after(symbol, "_dispatch_")))
        tail = symbol;
    if (tail)
        tail += strspn(tail, "0123456789_");
    name = arena_strdup(arena, tail && *tail ? tail : "dispatch");
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '_';
    return name;
}

static void add_dispatch(struct model *model, const char *text, struct key key,
                         int64_t calls)
{
    struct arena *arena = model->arena;
    const char *symbol = scan_symbol(arena, text, "func.func @");
    struct dispatch dispatch = {
        .name = short_name(arena, symbol),
        .text = text,
        .key = key,
        .calls = calls,
    };
    bool taken = false;

    for (size_t i = 0; i < model->ndispatches; i++) {
        if (key_equal(model->dispatches[i].key, key)) {
            model->dispatches[i].calls += calls;
            return;
        }
        taken |= strcmp(model->dispatches[i].name, dispatch.name) == 0;
    }
    if (taken)
        dispatch.name =
            arena_printf(arena, "%s_%.6s", dispatch.name, key_hex(key).text);
    root_read(arena, text, &dispatch.root);
    PUSH(arena, model->dispatches, model->ndispatches) = dispatch;
}

bool dump_dispatches(struct model *model, struct error *err)
{
    struct question question = {
        "iree dispatches 1",
        model->settings.model,
        true,
        ask_dispatches,
    };
    const char *answer;
    const cJSON *item;

    if (!get_answer(model, &question, &answer, err))
        return false;
    const cJSON *list = json_parse(model->arena, bytes_of(answer));
    cJSON_ArrayForEach (item, list) {
        const char *text = json_get_string(item, "text", "");

        add_dispatch(model, text, essence(model->arena, text),
                     (int64_t)json_get_number(item, "calls", 1));
    }
    return model->ndispatches > 0 ||
           error_job(err, "the list of %s's dispatches is damaged",
                     model->settings.model);
}

bool dump_given_dispatch(struct model *model, struct error *err)
{
    const char *file = model->settings.dispatch, *text;
    struct question question = {"iree benchmark 1", file, false, strip};

    if (!get_answer(model, &question, &text, err))
        return false;
    if (!strstr(text, "iree.benchmark = \"dispatch\""))
        return error_input(err,
                           "%s is no dispatch benchmark: make one with "
                           "--iree-hal-dump-executable-benchmarks-to",
                           file);
    if (!strstr(scan_without_strings(model->arena, text), "root_op"))
        return error_input(err,
                           "%s has no op marked root_op: dump it with "
                           "--iree-codegen-add-tuner-attributes",
                           file);
    add_dispatch(model, text, key_of(text, strlen(text)), 1);
    return true;
}

static bool ask_functions(const struct model *model, const char *file,
                          const char *folder, struct bytes *answer,
                          struct error *err)
{
    static const char *const flags[] = {"--compile-to=abi", NULL};
    struct bytes lowered;

    (void)file;
    if (!lower_model(model, folder, flags, &lowered, err))
        return false;
    *answer = bytes_of(signatures_extract(model->arena, lowered.data));
    return true;
}

bool dump_functions(struct model *model, struct error *err)
{
    struct question question = {
        "iree functions 1",
        model->settings.model,
        true,
        ask_functions,
    };
    const char *answer;

    if (!get_answer(model, &question, &answer, err))
        return false;
    model->functions = signatures_read(model->arena, answer);
    return true;
}

static bool ask_starter(const struct model *model, const char *file,
                        const char *folder, struct bytes *answer,
                        struct error *err)
{
    (void)folder;
    return reprint(model, file, NULL, answer, err);
}

bool dump_starter(struct model *model, struct error *err)
{
    const char *file = model->settings.starter;
    struct question question = {"iree starter 1", file, false, ask_starter};

    if (!get_answer(model, &question, &model->starter, err))
        return false;
    if (!strstr(model->starter, "iree_codegen.tuning_spec_entrypoint") ||
        !strstr(model->starter, " attributes {"))
        return error_input(err,
                           "%s is no tuning spec: no sequence in it has the "
                           "attribute iree_codegen.tuning_spec_entrypoint",
                           file);
    return true;
}

bool model_link(const struct model *model, const char *folder,
                const char **name, struct error *err)
{
    *name = "model.mlir";
    const char *link = path_join(model->arena, folder, *name);

    return symlink(model->path, link) == 0 ||
           error_system(err, "cannot make %s", link);
}
