#include "backends/iree/settings.h"

#include "core/base/encoding.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_FLAGS_FILE = 16 << 20,
    MAX_COUNT = 1000000,
};

const char *const settings_keys[] = {
    "model",
    "dispatch",
    "compile_flags",
    "compile_flags_file",
    "model_benchmark_flags",
    "model_benchmark_flags_file",
    "starter_td_spec",
    "output_td_spec",
    "stop_after",
    "num_candidates",
    "num_dispatch_candidates",
    "num_model_candidates",
    "model_tuner_num_dispatch_candidates",
    "model_tuner_num_model_candidates",
    "dispatch_benchmark_timeout_mins",
    "model_benchmark_timeout_mins",
    "candidate_order",
    "search_space_shuffle_seed",
    "enable_random_seed",
    "codegen_pipeline",
    "conv_strategy",
    "num_subgroups",
    "prefetch_num_stages_options",
    "waves_per_eu_options",
    "no_reduce_shared_memory_bank_conflicts_options",
    "denorm_flushing_options",
    "benchmark_timing_method",
    "max_cpu_workers",
    "lhs_dims",
    "rhs_dims",
    "tile_dims",
    "verbose",
    "dry_run",
    "max_dispatches",
    "min_dispatch_share",
    "output_tolerance",
    NULL,
};

/* After the first failure, the readers below do nothing more. */
struct reader {
    const struct spec *spec;
    const cJSON *object;
    struct error *err;
    bool failed;
};

bool settings_refuse(const struct spec *spec, const cJSON *node,
                     const char *why, struct error *err)
{
    if (spec->options->spec_text)
        return error_input(err, "--%s %s",
                           string_replace(spec->arena, node->string, "_", "-"),
                           why);
    return error_at_node(err, &spec->doc, node, "'%s' %s", node->string, why);
}

static void refuse(struct reader *reader, const cJSON *node, const char *why)
{
    if (!reader->failed)
        settings_refuse(reader->spec, node, why, reader->err);
    reader->failed = true;
}

static const char *read_string(struct reader *reader, const char *key)
{
    const cJSON *node = json_get(reader->object, key);

    if (node && !cJSON_IsString(node))
        refuse(reader, node, "must be a string");
    const char *text = json_get_string(reader->object, key, "");
    return *text ? text : NULL;
}

static bool read_bool(struct reader *reader, const char *key)
{
    const cJSON *node = json_get(reader->object, key);

    if (node && !cJSON_IsBool(node))
        refuse(reader, node, "must be true or false");
    return cJSON_IsTrue(node);
}

static bool is_whole(const cJSON *node, double low, double high)
{
    return cJSON_IsNumber(node) && node->valuedouble >= low &&
           node->valuedouble <= high &&
           node->valuedouble == floor(node->valuedouble);
}

static int64_t read_whole(struct reader *reader, const char *key, double low,
                          double high, int64_t fallback)
{
    const cJSON *node = json_get(reader->object, key);

    if (!node)
        return fallback;
    if (is_whole(node, low, high))
        return (int64_t)node->valuedouble;
    refuse(reader, node,
           arena_printf(reader->spec->arena,
                        "must be a whole number from %.0f to %.0f", low, high));
    return fallback;
}

static size_t read_count(struct reader *reader, const char *key,
                         size_t fallback)
{
    return (size_t)read_whole(reader, key, 1, MAX_COUNT, (int64_t)fallback);
}

static double read_amount(struct reader *reader, const char *key, double high,
                          double fallback)
{
    const cJSON *node = json_get(reader->object, key);

    if (node && !(cJSON_IsNumber(node) && node->valuedouble >= 0 &&
                  node->valuedouble <= high))
        refuse(reader, node,
               arena_printf(reader->spec->arena,
                            "must be a number from 0 to %.0f", high));
    return json_get_number(reader->object, key, fallback);
}

/* The word's place in `words`, which has commas between them. */
static int read_word(struct reader *reader, const char *key, const char *words,
                     int fallback)
{
    struct arena *arena = reader->spec->arena;
    const cJSON *node = json_get(reader->object, key);
    const char *word = json_get_string(reader->object, key, "?");
    struct strings known = scan_split(arena, words, ',');

    if (!node || !*word)
        return fallback;
    for (size_t i = 0; i < known.count; i++)
        if (strcmp(known.items[i], word) == 0)
            return (int)i;
    refuse(reader, node, arena_printf(arena, "must be one of %s", words));
    return fallback;
}

/* Whole numbers from `low` to `high`; or booleans, if `high` is 1. */
static struct choices read_choices(struct reader *reader, const char *key,
                                   int low, int high, int64_t fallback)
{
    const cJSON *node = json_get(reader->object, key);
    struct choices choices = {{fallback}, node ? 0 : 1};
    bool is_list = node && cJSON_IsArray(node), fits = true;

    for (const cJSON *item = is_list ? node->child : node; item && fits;
         item = is_list ? item->next : NULL) {
        size_t at = 0;

        fits = high == 1 ? cJSON_IsBool(item) : is_whole(item, low, high);
        int64_t value =
            fits && high > 1 ? (int64_t)item->valuedouble : cJSON_IsTrue(item);
        while (at < choices.count && choices.values[at] != value)
            at++;
        fits = fits && at < MAX_CHOICES;
        if (fits && at == choices.count)
            choices.values[choices.count++] = value;
    }
    if (node && (!fits || choices.count == 0))
        refuse(reader, node,
               high == 1 ? "must be a list of true and false"
                         : arena_printf(reader->spec->arena,
                                        "must list up to %d whole numbers from "
                                        "%d to %d",
                                        MAX_CHOICES, low, high));
    return choices;
}

static const char *unquote(struct arena *arena, const char *flag)
{
    size_t size = strlen(flag), open = strcspn(flag, "\"'");

    if (open + 1 >= size || flag[size - 1] != flag[open] ||
        (open > 0 && flag[open - 1] != '='))
        return flag;
    return arena_printf(arena, "%.*s%.*s", (int)open, flag,
                        (int)(size - open - 2), flag + open + 1);
}

/* An argument a line, as upstream has it; or as pasted from a shell. */
static void add_flag_lines(struct arena *arena, const char *text,
                           struct strings *flags)
{
    struct strings lines =
        scan_split(arena, string_replace(arena, text, "\r", "\n"), '\n');

    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];

        if (line[0] == '#' || starts_with(line, "//"))
            continue;
        line = arena_copy(arena, line, strlen(line) - ends_with(line, " \\"));
        line = string_replace(arena, line, "\t--", "\n--");
        struct strings words =
            scan_split(arena, string_replace(arena, line, " --", "\n--"), '\n');
        for (size_t j = 0; j < words.count; j++)
            strings_add(arena, flags, unquote(arena, words.items[j]));
    }
}

static struct strings read_flags(struct reader *reader, const char *key)
{
    struct arena *arena = reader->spec->arena;
    const cJSON *list = json_get(reader->object, key), *item;
    const char *path = read_string(reader, arena_printf(arena, "%s_file", key));
    struct strings flags = {0};
    struct bytes raw;
    struct source source;

    if (path && !reader->failed) {
        reader->failed =
            !inputs_read(reader->spec->inputs, path, MAX_FLAGS_FILE, &raw,
                         reader->err) ||
            !encoding_decode(arena, path, raw, &source, reader->err);
        if (!reader->failed)
            add_flag_lines(arena, source.text, &flags);
    }
    if (cJSON_IsString(list))
        add_flag_lines(arena, list->valuestring, &flags);
    else if (list && !cJSON_IsArray(list))
        refuse(reader, list, "must be a list of strings");
    cJSON_ArrayForEach (item, list) {
        if (cJSON_IsString(item))
            strings_add(arena, &flags, item->valuestring);
        else
            refuse(reader, list, "must be a list of strings");
    }
    return flags;
}

static void read_gpu_options(struct reader *reader, struct settings *settings)
{
    static const char *const keys[] = {
        "codegen_pipeline",
        "conv_strategy",
        "num_subgroups",
        "prefetch_num_stages_options",
        "waves_per_eu_options",
        "no_reduce_shared_memory_bank_conflicts_options",
    };
    int pipeline = read_word(
        reader, keys[0], "llvmgpu_tile_and_fuse, llvmgpu_vector_distribute", 0);
    int strategy = read_word(reader, keys[1], "both, igemm, direct", 0);
    int64_t subgroups = read_whole(reader, keys[2], -1, 32, 0);

    settings->gpu.vector_distribute = pipeline == 1;
    settings->gpu.igemm = strategy != 2;
    settings->gpu.direct = strategy != 1;
    settings->gpu.subgroups = subgroups < 0 ? 0 : subgroups;
    settings->gpu.prefetch = read_choices(reader, keys[3], 0, 16, 2);
    settings->gpu.waves_per_eu = read_choices(reader, keys[4], 1, 64, 2);
    settings->gpu.no_reduce_conflicts = read_choices(reader, keys[5], 0, 1, -1);
    for (size_t i = 0; i < COUNT(keys) && !settings->gpu_key; i++)
        settings->gpu_key = json_get(reader->object, keys[i]);
}

static void refuse_unsupported(struct reader *reader)
{
    const char *key = "denorm_flushing_options";
    struct choices flushing = read_choices(reader, key, 0, 1, 0);

    if (flushing.count > 1 || flushing.values[0])
        refuse(reader, json_get(reader->object, key),
               "cannot be true: it is for attention, which is not tuned");
    key = "benchmark_timing_method";
    if (read_word(reader, key, "iree_benchmark_module, rocprof", 0) == 1)
        refuse(reader, json_get(reader->object, key),
               "cannot be rocprof: times come from iree-benchmark-module");
    key = "enable_random_seed";
    if (read_bool(reader, key))
        refuse(reader, json_get(reader->object, key),
               "is not supported, since a second run must find the first one's "
               "results: choose a seed with --search-space-shuffle-seed");
}

static void read_search(struct reader *reader, struct settings *settings)
{
    settings->order = read_word(reader, "candidate_order",
                                "shuffle, no-sort, heuristic", ORDER_UNSET);
    settings->seed =
        read_whole(reader, "search_space_shuffle_seed", 0, 1e15, 42);
    settings->candidates = read_count(reader, "num_candidates", 0);
    settings->dispatch_candidates =
        read_count(reader, "model_tuner_num_dispatch_candidates",
                   read_count(reader, "num_dispatch_candidates", 0));
    settings->model_candidates =
        read_count(reader, "model_tuner_num_model_candidates",
                   read_count(reader, "num_model_candidates", 0));
    settings->dispatch_limit_s =
        60 * read_amount(reader, "dispatch_benchmark_timeout_mins", 1e6, 0);
    settings->model_limit_s =
        60 * read_amount(reader, "model_benchmark_timeout_mins", 1e6, 0);
    settings->max_dispatches = read_count(reader, "max_dispatches", 8);
    settings->min_share = read_amount(reader, "min_dispatch_share", 1, 0.02);
}

bool settings_read(const struct spec *spec, const cJSON *object,
                   struct settings *settings, struct error *err)
{
    struct reader reader = {spec, object, err, false};

    settings->model = read_string(&reader, "model");
    settings->dispatch = read_string(&reader, "dispatch");
    settings->starter = read_string(&reader, "starter_td_spec");
    settings->output = read_string(&reader, "output_td_spec");
    settings->compile_flags = read_flags(&reader, "compile_flags");
    settings->benchmark_flags = read_flags(&reader, "model_benchmark_flags");
    settings->stop_after =
        read_word(&reader, "stop_after",
                  "generate-candidates, compile-dispatches, "
                  "benchmark-dispatches, compile-models, benchmark-models",
                  PHASE_BENCHMARK_MODELS);
    settings->compile_jobs = read_count(&reader, "max_cpu_workers", 0);
    settings->tolerance = read_amount(&reader, "output_tolerance", 1e6, NAN);
    settings->verbose = read_bool(&reader, "verbose");
    /* Upstream's only skips its check of the devices, and we make none. */
    read_bool(&reader, "dry_run");
    read_search(&reader, settings);
    read_gpu_options(&reader, settings);
    refuse_unsupported(&reader);
    if (!reader.failed && !settings->model)
        return error_at_node(err, &spec->doc, object,
                             "the iree back end needs 'model', an MLIR file");
    return !reader.failed;
}
