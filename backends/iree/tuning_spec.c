#include "backends/iree/tuning_spec.h"

#include "backends/iree/tools.h"

#include <string.h>

#define OP "!transform.any_op"
#define PARAM "!transform.any_param"
#define READONLY " {transform.readonly}"
#define DEFAULT_ENTRY "iree_codegen.tuning_spec_with_default_entrypoint"

bool tunings_add(const struct model *model, const struct dispatch *dispatch,
                 const struct value *config, struct arena *arena,
                 struct tunings *tunings, struct error *err)
{
    struct tiling_problem problem = model_tiling(model, dispatch, arena);
    struct tuning tuning = {.dispatch = dispatch};
    bool fits = config != NULL;

    if (fits && tiling_is_default(config))
        return true;
    for (size_t i = 0; fits && i < model->tiler->nparameters; i++)
        fits = config[i].kind == model->tiler->untuned[i].kind;
    if (!fits || dispatch->root.unsupported ||
        !model->tiler->lower(&problem, config, &tuning.lowering))
        return error_input(err, "this configuration is no tiling of %s",
                           dispatch->name);
    PUSH(arena, tunings->items, tunings->count) = tuning;
    return true;
}

bool tunings_of_model(const struct model *model, const struct bindings *config,
                      struct arena *arena, struct tunings *tunings,
                      struct error *err)
{
    for (size_t i = 0; i < model->ndispatches; i++) {
        const struct dispatch *dispatch = &model->dispatches[i];
        const struct value *text = bindings_get(config, dispatch->name);
        const struct value *tiling = NULL;

        if (text && text->kind == VALUE_STRING)
            tiling = tiling_decode(arena, model->tiler, text->string);
        if (text && !tunings_add(model, dispatch, tiling, arena, tunings, err))
            return false;
    }
    return true;
}

static void add_sizes(struct text *out, const struct root *root, size_t result,
                      enum loop_role role)
{
    const char *comma = "";

    text_printf(out, "    transform.iree.match.dims_equal %%dims#%zu, [",
                result);
    for (size_t i = 0; i < root->nloops; i++) {
        if (root->loops[i].role == role) {
            text_add(out, comma);
            text_int(out, root->loops[i].size);
            comma = ", ";
        }
    }
    text_add(out, "] : !transform.param<i64>\n");
}

/* The maps settle a convolution's strides and dilations. */
static void add_match(struct text *out, const struct root *root)
{
    static const enum loop_role contraction[] = {
        LOOP_BATCH,
        LOOP_M,
        LOOP_N,
        LOOP_K,
    };
    static const enum loop_role convolution[] = {
        LOOP_M, LOOP_IMAGE, LOOP_N, LOOP_FILTER, LOOP_K, LOOP_BATCH,
    };
    bool convolves = root->is_convolution;
    size_t count = convolves ? COUNT(convolution) : COUNT(contraction);

    text_printf(out,
                "    %%dims:%s %%op,\n"
                "      lhs_type = %s, rhs_type = %s, output_type = %s,\n"
                "      indexing_maps = %s\n"
                "      : " OP " -> !transform.param<i64>\n",
                convolves ? "8 = transform.iree.match.convolution"
                          : "4 = transform.iree.match.contraction",
                root->operands[LHS].element, root->operands[RHS].element,
                root->operands[RESULT].element, root->maps);
    for (size_t i = 0; i < count; i++)
        add_sizes(out, root, i, convolves ? convolution[i] : contraction[i]);
}

static void add_matcher(struct text *out, const struct tuning *tuning)
{
    text_printf(out,
                "  transform.named_sequence @match_%s(%%op: " OP READONLY ")\n"
                "      -> (" OP ", " PARAM ") {\n",
                tuning->dispatch->name);
    add_match(out, &tuning->dispatch->root);
    text_printf(out,
                "    %%info = transform.param.constant "
                "#iree_codegen.compilation_info<\n"
                "      lowering_config = %s,\n"
                "      translation_info = "
                "#iree_codegen.translation_info<pipeline = %s>\n"
                "    > -> " PARAM "\n"
                "    transform.yield %%op, %%info : " OP ", " PARAM "\n"
                "  }\n",
                tuning->lowering.config, tuning->lowering.translation);
}

/* On a CPU, IREE drops a convolution's batch of one before it applies a spec,
 * and then builds a new op that has lost its tiles. So the spec runs the pass
 * that builds that op first. */
static bool restores_batch(const struct model *model,
                           const struct tunings *tunings)
{
    for (size_t i = 0; i < tunings->count; i++) {
        const struct root *root = &tunings->items[i].dispatch->root;

        if (model->target.family == FAMILY_CPU && root->is_convolution &&
            root->loops[0].size == 1)
            return true;
    }
    return false;
}

static void add_entry(struct text *out, const struct tunings *tunings,
                      bool restores)
{
    text_add(out, "  transform.named_sequence @__kernel_config(%function: " OP
                  " {transform.consumed})\n"
                  "      -> " OP
                  " attributes {iree_codegen.tuning_spec_entrypoint} {\n");
    if (restores)
        text_add(out, "    %batched = transform.apply_registered_pass\n"
                      "      \"iree-codegen-insert-batch-dim-for-batchless-"
                      "conv\" to %function\n"
                      "      : (" OP ") -> " OP "\n");
    text_printf(out, "    %%result = transform.foreach_match in %s",
                restores ? "%batched" : "%function");
    for (size_t i = 0; i < tunings->count; i++)
        text_printf(out, "%s\n      @match_%s -> @apply_tuning", i ? "," : "",
                    tunings->items[i].dispatch->name);
    text_add(out, "\n      : (" OP ") -> " OP "\n"
                  "    transform.yield %result : " OP "\n"
                  "  }\n");
}

const char *tuning_spec_text(const struct model *model,
                             const struct tunings *tunings, struct arena *arena)
{
    struct text out = {.arena = arena};
    bool restores = restores_batch(model, tunings);

    text_printf(&out,
                "module @ctuner attributes {transform.with_named_sequence%s} "
                "{\n",
                restores ? "" : ", " DEFAULT_ENTRY);
    text_add(&out,
             "  transform.named_sequence @apply_tuning(%op: " OP READONLY ",\n"
             "      %info: " PARAM READONLY ") {\n"
             "    transform.annotate %op \"compilation_info\" = %info : " OP
             ", " PARAM "\n"
             "    transform.annotate %op \"" APPLIED_MARK "\" : " OP "\n"
             "    transform.yield\n"
             "  }\n");
    for (size_t i = 0; i < tunings->count; i++)
        add_matcher(&out, &tunings->items[i]);
    add_entry(&out, tunings, restores);
    text_add(&out, "}\n");
    return text_string(&out);
}

static bool has_default_entry(struct arena *arena, const char *spec)
{
    return strstr(scan_line(arena, &spec), DEFAULT_ENTRY);
}

/* Specs with default entry points become one list, where the first match wins.
 * Others run in turn, so the last wins, and only if its module has a name. */
static const char *nest_specs(struct arena *arena, const char *ours,
                              const char *starter)
{
    bool one_list =
        has_default_entry(arena, ours) && has_default_entry(arena, starter);
    const char *named = arena_printf(arena, "module @starter%s",
                                     strstr(starter, " attributes {"));

    return arena_printf(
        arena, "module attributes {transform.with_named_sequence} {\n%s%s}\n",
        one_list ? ours : named, one_list ? named : ours);
}

bool tuning_spec_merged(const struct model *model,
                        const struct tunings *tunings, struct arena *arena,
                        const char **text, struct error *err)
{
    const char *argv[] = {
        model->optimizer,
        "--iree-codegen-link-tuning-specs",
        "--mlir-print-local-scope",
        NULL,
    };
    struct command command = {.argv = argv};
    struct hasher hasher = hasher_start(arena, "iree merged spec 1");
    struct bytes merged;

    *text = tunings->count ? tuning_spec_text(model, tunings, arena)
                           : model->starter;
    if (!tunings->count || !model->starter)
        return true;
    command.input = bytes_of(nest_specs(arena, *text, model->starter));
    hash_bytes(&hasher, "specs", command.input);
    hash_text(&hasher, "compiler", model->version);
    if (!memo_get(model->inputs, hasher_key(&hasher), &merged)) {
        if (!tool_output(arena, &command,
                         arena_printf(arena, "merge a spec with %s",
                                      model->settings.starter),
                         &merged, err))
            return false;
        memo_put(model->inputs, hasher_key(&hasher), merged);
    }
    *text = arena_copy(arena, merged.data, merged.size);
    return true;
}

const char *tuning_spec_flag(const struct model *model, const char *file,
                             struct arena *arena)
{
    /* IREE's CUDA target takes the usual flag, and ignores it. */
    if (model->target.family == FAMILY_NVIDIA)
        return arena_printf(
            arena,
            "--iree-codegen-transform-dialect-library=%s@__kernel_config",
            file);
    return arena_printf(arena, "--iree-codegen-tuning-spec-path=%s", file);
}

size_t tuning_count_applied(const struct tuning *tuning, const char *dump,
                            struct arena *arena)
{
    const struct tensor *operands = tuning->dispatch->root.operands;
    const struct strings *proof = &tuning->lowering.proof;
    const char *types = arena_printf(arena, " : tensor<%s>, tensor<%s>)",
                                     operands[LHS].text, operands[RHS].text);
    size_t count = 0;

    dump = scan_without_strings(arena, dump);
    for (const char *line; (line = scan_line(arena, &dump));) {
        bool applied = strstr(line, APPLIED_MARK) && strstr(line, types);

        for (size_t i = 0; applied && i < proof->count; i++)
            applied = strstr(line, proof->items[i]);
        count += applied;
    }
    return count;
}
