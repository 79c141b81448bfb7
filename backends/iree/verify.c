/* Runs the untuned model and a tuned one on the same inputs, and compares. */
#include "backends/iree/trial.h"

#include "backends/iree/scan.h"
#include "core/base/file.h"
#include "core/base/random.h"

#include <math.h>
#include <string.h>

/* Deep models overflow on inputs near 1, so smaller ones are tried in turn. */
static const double input_scales[] = {1, 1.0 / 8, 1.0 / 64};

/* Past this, an input stays as IREE fills it. */
static const double max_input_elements = 1e9;

struct outputs {
    struct bytes *items;
    size_t count;
};

static bool write_random(const char *path, enum type type, size_t count,
                         double scale, uint64_t seed, struct error *err)
{
    struct arena arena = {0};
    struct random random = {seed};
    char *data = arena_array(&arena, count, type_size(type));

    for (size_t i = 0; i < count; i++)
        type_store(type, data, i,
                   type_is_float(type) ? scale * (2 * random_unit(&random) - 1)
                                       : (double)random_below(&random, 8));
    bool ok =
        file_write(path, (struct bytes){data, count * type_size(type)}, err);
    arena_free(&arena);
    return ok;
}

/* An input with only a shape is all zeros, on which any tiles agree. Wider
 * integers stay so, since they may be indices. */
static bool randomize(const struct trial *trial, const char **flag, size_t seed,
                      size_t scale)
{
    const char *shape = scan_after(*flag, "--input=");
    struct tensor tensor;
    enum type type;
    double count = 1;

    if (!shape || strchr(shape, '=') ||
        !scan_shape(trial->arena, shape, &tensor) ||
        !type_parse(tensor.element, &type) ||
        !(type_is_float(type) || type == TYPE_I8))
        return true;
    for (size_t i = 0; i < tensor.rank; i++)
        count *= (double)tensor.shape[i];
    if (count < 1 || count > max_input_elements)
        return true;
    const char *name = arena_printf(trial->arena, "input-%zu-%zu-%s.bin", seed,
                                    scale, tensor.text);
    const char *path = path_join(trial->arena, trial->request->folder, name);

    *flag = arena_printf(trial->arena, "%s=@%s", *flag, name);
    return file_exists(path) ||
           write_random(path, type, (size_t)count, input_scales[scale], seed,
                        trial->err);
}

static const char *output_type(const struct trial *trial, size_t index)
{
    const cJSON *types = json_get(trial->script, "outputs");
    const char *type =
        cJSON_GetStringValue(cJSON_GetArrayItem(types, (int)index));

    return type ? type : "";
}

static bool run_model(const struct trial *trial, const char *module,
                      const char *stem, size_t count, size_t scale)
{
    struct strings argv = {0};
    struct bytes ignored;

    if (!trial_command(trial, module, false, &argv))
        return false;
    for (size_t i = 0; i < argv.count; i++)
        if (!randomize(trial, &argv.items[i], i, scale))
            return false;
    for (size_t i = 0; i < count; i++)
        strings_add(
            trial->arena, &argv,
            *output_type(trial, i)
                ? arena_printf(trial->arena, "--output=@%s-%zu.bin", stem, i)
                : "--output=");
    return trial_run(trial, &argv, &ignored);
}

/* The reference's outputs stay in the worker's folder, for later candidates. */
static bool get_outputs(const struct trial *trial, const struct errand *errand,
                        size_t scale, struct outputs *outputs)
{
    struct arena *arena = trial->arena;
    bool keeps = errand == trial->request->reference;
    const char *stem =
        keeps ? arena_printf(arena, "%s-%zu", key_hex(errand->key).text, scale)
              : "candidate";
    const char *base = path_join(arena, trial->request->folder, stem);

    outputs->count = cJSON_GetArraySize(json_get(trial->script, "outputs"));
    outputs->items = NEW(arena, struct bytes, outputs->count);
    if (!(keeps && file_exists(base)) &&
        !run_model(trial, errand->artifact, stem, outputs->count, scale))
        return false;
    if (trial->verdict->status != STATUS_OK)
        return true;
    for (size_t i = 0; i < outputs->count; i++) {
        const char *path = arena_printf(arena, "%s-%zu.bin", base, i);

        if (*output_type(trial, i) &&
            !file_read(arena, path, SIZE_MAX - 1, &outputs->items[i],
                       trial->err))
            return false;
        if (!keeps)
            tree_remove(path);
    }
    return !keeps || file_update(base, bytes_of(""), trial->err);
}

static bool is_float_output(const struct trial *trial, size_t index,
                            enum type *type)
{
    return type_parse(output_type(trial, index), type) && type_is_float(*type);
}

static bool all_finite(const struct trial *trial, const struct outputs *outputs)
{
    for (size_t i = 0; i < outputs->count; i++) {
        struct bytes output = outputs->items[i];
        enum type type;

        if (!is_float_output(trial, i, &type))
            continue;
        for (size_t j = 0; j < output.size / type_size(type); j++)
            if (!isfinite(type_load(type, output.data, j)))
                return false;
    }
    return true;
}

/* A sum in another order rounds differently in every layer. */
static double tolerance(const struct trial *trial)
{
    static const struct {
        const char *type;
        double tolerance;
    } defaults[] = {{"f8", 0.25}, {"bf16", 0.05}, {"f16", 0.01}, {"f32", 1e-3}};
    const char *narrowest = json_get_string(trial->script, "narrowest", "");
    double fallback = 1e-9;

    for (size_t i = 0; i < COUNT(defaults); i++)
        if (strcmp(defaults[i].type, narrowest) == 0)
            fallback = defaults[i].tolerance;
    return json_get_number(trial->script, "tolerance", fallback);
}

static double root_mean_square(enum type type, const void *data, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++) {
        double number = type_load(type, data, i);

        sum += isfinite(number) ? number * number : 0;
    }
    return count ? sqrt(sum / (double)count) : 0;
}

/* NULL if they agree. */
static const char *compare_floats(const struct trial *trial, enum type type,
                                  struct bytes got, struct bytes want)
{
    size_t count = want.size / type_size(type);
    double typical = root_mean_square(type, want.data, count);
    double share = tolerance(trial);

    for (size_t i = 0; i < count; i++) {
        double a = type_load(type, got.data, i);
        double b = type_load(type, want.data, i);

        if (a != b && !(isnan(a) && isnan(b)) &&
            !(isfinite(b) && fabs(a - b) <= share * (fabs(b) + typical)))
            return arena_printf(trial->arena, "element %zu is %g, not %g", i, a,
                                b);
    }
    return NULL;
}

static const char *compare(const struct trial *trial, size_t index,
                           struct bytes got, struct bytes want)
{
    enum type type;

    if (got.size != want.size)
        return "it has another size";
    if (is_float_output(trial, index, &type))
        return compare_floats(trial, type, got, want);
    if (want.size && memcmp(got.data, want.data, want.size) != 0)
        return "its bytes are others";
    return NULL;
}

bool trial_verify(const struct trial *trial)
{
    struct verdict *verdict = trial->verdict;
    struct outputs want, got;
    size_t scale = 0;

    for (;; scale++) {
        if (!get_outputs(trial, trial->request->reference, scale, &want))
            return false;
        if (verdict->status != STATUS_OK) {
            verdict->detail = arena_printf(
                trial->arena, "the untuned model: %s", verdict->detail);
            return true;
        }
        if (scale + 1 == COUNT(input_scales) || all_finite(trial, &want))
            break;
    }
    if (!get_outputs(trial, &trial->request->errand, scale, &got))
        return false;
    for (size_t i = 0; i < want.count && verdict->status == STATUS_OK; i++) {
        const char *fault = compare(trial, i, got.items[i], want.items[i]);

        if (fault)
            *verdict = (struct verdict){
                STATUS_WRONG_RESULT,
                arena_printf(trial->arena,
                             "output %zu differs from the untuned model's: %s",
                             i + 1, fault),
            };
    }
    return true;
}
