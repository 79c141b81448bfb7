#include "backends/iree/finish.h"

#include "backends/iree/stages.h"
#include "backends/iree/tuning_spec.h"
#include "core/summary.h"

#include <string.h>

static const char default_output[] = "tuning-spec.mlir";
static const char candidates_folder[] = "candidates";

struct ending {
    const struct model *model;
    struct arena *arena;
    const char *build_folder;
    struct text *summary;
    struct error *err;
};

static bool add_tuning(const struct ending *end,
                       const struct problem_result *result,
                       const struct bindings *config, struct arena *arena,
                       struct tunings *tunings)
{
    const struct dispatch *dispatch =
        model_dispatch(end->model, &result->problem);

    if (!dispatch)
        return tunings_of_model(end->model, config, arena, tunings, end->err);
    return tunings_add(end->model, dispatch,
                       tiling_of(end->model, config, arena), arena, tunings,
                       end->err);
}

/* Files of an earlier run with more candidates would pass for this one's. */
static void remove_others(struct arena *arena, const char *folder, size_t count)
{
    for (;;) {
        const char *path =
            arena_printf(arena, "%s/%zu_spec.mlir", folder, ++count);

        if (!file_exists(path))
            return;
        tree_remove(path);
    }
}

static bool write_candidates(const struct ending *end,
                             const struct problem_result *result, size_t *total)
{
    const struct dispatch *dispatch =
        model_dispatch(end->model, &result->problem);
    const char *folder = arena_printf(end->arena, "%s/%s/%s", end->build_folder,
                                      candidates_folder,
                                      dispatch ? dispatch->name : MODEL_STAGE);
    struct arena arena = {0};
    size_t count = 0;
    bool ok = true;

    for (size_t i = 0; ok && i < result->ncandidates; i++) {
        struct tunings tunings = {0};

        arena_reset(&arena);
        ok = add_tuning(end, result, &result->candidates[i].config, &arena,
                        &tunings);
        if (ok && tunings.count)
            ok = file_update(
                arena_printf(&arena, "%s/%zu_spec.mlir", folder, ++count),
                bytes_of(tuning_spec_text(end->model, &tunings, &arena)),
                end->err);
    }
    remove_others(&arena, folder, count);
    arena_free(&arena);
    *total += count;
    return ok;
}

static size_t count_applied(const struct stage_result *stage)
{
    size_t count = 0;

    for (size_t i = 0; i < stage->nproblems; i++) {
        for (size_t j = 0; j < stage->problems[i].ncandidates; j++) {
            const struct candidate_result *it =
                &stage->problems[i].candidates[j];

            count += it->verdict.status == STATUS_NOT_MEASURED &&
                     bindings_get(&it->resources, "applied");
        }
    }
    return count;
}

static bool write_all_candidates(const struct ending *end,
                                 const struct stage_result *stage)
{
    size_t total = 0;

    for (size_t i = 0; i < stage->nproblems; i++)
        if (!write_candidates(end, &stage->problems[i], &total))
            return false;
    text_printf(end->summary, "%zu candidate specs are in %s/", total,
                candidates_folder);
    if (end->model->settings.stop_after > PHASE_GENERATE)
        text_printf(end->summary, "; %zu compiled and applied, and none ran",
                    count_applied(stage));
    text_char(end->summary, '\n');
    return true;
}

static bool has_won(const struct problem_result *result)
{
    return result->has_best && result->raced && !result->best_is_baseline &&
           !result->error;
}

/* A spec serves one kind of device: the first that has a winner. */
static bool gather_winners(const struct ending *end,
                           const struct stage_result *stage,
                           struct tunings *tunings, const char **device)
{
    for (size_t i = 0; stage && i < stage->nproblems; i++) {
        const struct problem_result *result = &stage->problems[i];

        if (!has_won(result) ||
            (*device && strcmp(*device, result->device) != 0))
            continue;
        *device = result->device;
        if (!add_tuning(end, result, &result->best.config, end->arena, tunings))
            return false;
    }
    return true;
}

static void describe_spec(const struct ending *end,
                          const struct tunings *tunings, const char *name,
                          const char *device)
{
    const struct settings *settings = &end->model->settings;
    struct text *out = end->summary;

    text_printable(out, name, false);
    text_printf(out, " tunes %zu dispatch%s for ", tunings->count,
                tunings->count == 1 ? "" : "es");
    text_printable(out, device, false);
    if (settings->starter)
        text_add(out, ", and holds the starter spec");
    if (settings->stop_after < PHASE_BENCHMARK_MODELS)
        text_add(out, "; the whole model was not timed or checked");
    text_add(out, "\n  iree-compile takes it as ");
    text_printable(out, tuning_spec_flag(end->model, name, end->arena), false);
    text_char(out, '\n');
    for (size_t i = 0; settings->verbose && i < tunings->count; i++)
        text_printf(out, "  %s: %s\n", tunings->items[i].dispatch->name,
                    tunings->items[i].lowering.config);
}

static bool write_winner(const struct ending *end,
                         const struct stage_result *stage)
{
    const struct model *model = end->model;
    const char *given = model->settings.output;
    const char *name = given ? given : default_output;
    const char *path = path_join(
        end->arena, given ? inputs_folder(model->inputs) : end->build_folder,
        name);
    struct tunings tunings = {0};
    const char *device = NULL, *text;

    if (!gather_winners(end, stage, &tunings, &device))
        return false;
    if (!device) {
        text_add(end->summary, "no spec was shown to be faster, so ");
        text_printable(end->summary, name, false);
        text_add(end->summary, file_exists(path) ? " is left as it was\n"
                                                 : " is not written\n");
        return true;
    }
    if (!tuning_spec_merged(model, &tunings, end->arena, &text, end->err) ||
        !file_update(path, bytes_of(text), end->err))
        return false;
    describe_spec(end, &tunings, name, device);
    return true;
}

/* IREE's own choice is no candidate, so a stage can end well with none. */
static bool check_some_work(const struct ending *end,
                            const struct stage_result *stage)
{
    const struct candidate_result *commonest = NULL;
    size_t most = 0, total = 0;

    for (size_t i = 0; i < stage->nproblems; i++) {
        const struct problem_result *problem = &stage->problems[i];
        size_t count;
        const struct candidate_result *failure =
            summary_commonest_failure(end->arena, problem, &count);

        for (size_t j = 0; j < problem->ncandidates; j++, total++) {
            enum status status = problem->candidates[j].verdict.status;

            if (status == STATUS_OK || status == STATUS_NOT_MEASURED)
                return true;
        }
        if (count > most && !problem->error) {
            most = count;
            commonest = failure;
        }
    }
    if (!commonest)
        return true;

    struct text log = {.arena = end->arena};
    text_printable(&log, commonest->verdict.detail, true);
    return error_job(end->err,
                     "all %zu candidates of the stage '%s' failed; the "
                     "commonest cause is %s: %.1500s",
                     total, stage->name, status_name(commonest->verdict.status),
                     text_string(&log));
}

static bool write_files(const struct ending *end, const struct results *results)
{
    switch (end->model->settings.stop_after) {
    case PHASE_BENCHMARK_DISPATCHES:
        return write_winner(end, results_stage(results, DISPATCH_STAGE));
    case PHASE_BENCHMARK_MODELS:
        return write_winner(end, results_stage(results, MODEL_STAGE));
    default:
        return write_all_candidates(end, results_last(results));
    }
}

bool finish_tuning(const struct spec *spec, const struct results *results,
                   const char *build_folder, struct text *summary,
                   struct error *err)
{
    const struct model *model = spec->backend_state;
    struct ending end = {model, spec->arena, build_folder, summary, err};
    bool ok = write_files(&end, results);

    for (size_t i = 0; ok && i < results->nstages; i++)
        ok = check_some_work(&end, &results->stages[i]);
    return ok;
}
