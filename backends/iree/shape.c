/* The candidates of each stage, from the results of those before it. */
#include "backends/iree/stages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The tilings of one dispatch that go on to the model, best first. */
struct shortlist {
    struct strings tilings;
    size_t faster; /* how many of the first beat IREE's choice */
};

struct combiner {
    struct arena *arena;
    const struct shortlist *lists; /* one for each parameter */
    size_t nlists, limit;
    struct tilings out;
};

struct ranked {
    double promise;
    size_t index;
};

static const struct problem_result *
find_result(const struct subject *subject, const struct stage_result *stage,
            const char *dispatch)
{
    for (size_t i = 0; stage && i < stage->nproblems; i++) {
        const struct problem_result *result = &stage->problems[i];
        const struct value *name = bindings_get(&result->problem, "dispatch");

        if (name && strcmp(name->string, dispatch) == 0 &&
            strcmp(result->device, subject->device->name) == 0)
            return result;
    }
    return NULL;
}

/* The time of each dispatch, with all its calls; without a survey, its work. */
static double *weigh(const struct subject *subject,
                     const struct stage_result *survey)
{
    const struct model *model = subject->spec->backend_state;
    double *weights = NEW(subject->arena, double, model->ndispatches);

    for (size_t i = 0; i < model->ndispatches; i++) {
        const struct dispatch *dispatch = &model->dispatches[i];
        const struct problem_result *result =
            find_result(subject, survey, dispatch->name);

        if (!survey)
            weights[i] = root_flops(&dispatch->root);
        else if (result && isfinite(result->baseline_ms))
            weights[i] = result->baseline_ms;
        weights[i] *= (double)dispatch->calls;
    }
    return weights;
}

/* A spec cannot tell dispatches with one root op apart, so the first of them
 * stands for all. It is not the heaviest, which noise could change. */
static size_t stand_in(const struct model *model, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (root_same(&model->dispatches[i].root,
                      &model->dispatches[index].root))
            return i;
    return index;
}

const char *dispatch_never_tuned(const struct model *model, size_t index)
{
    size_t other = stand_in(model, index);

    if (other == index)
        return model->dispatches[index].root.unsupported;
    return arena_printf(model->arena, "it gets the tiles of %s",
                        model->dispatches[other].name);
}

static const char *why_skipped(const struct subject *subject,
                               const struct stage_result *survey, size_t index)
{
    const struct model *model = subject->spec->backend_state;
    double *weights = weigh(subject, survey), total = 0;
    size_t heavier = 0;

    for (size_t i = 0; i < model->ndispatches; i++) {
        double weight = weights[i];

        total += weight;
        weights[i] = 0;
        if (!model->dispatches[i].root.unsupported)
            weights[stand_in(model, i)] += weight;
    }
    for (size_t i = 0; i < model->ndispatches; i++)
        heavier += weights[i] > weights[index] ||
                   (weights[i] == weights[index] && i < index);
    if (survey && weights[index] < model->settings.min_share * total)
        return arena_printf(subject->arena,
                            "it takes %.2g%% of the time, under "
                            "min_dispatch_share",
                            100 * weights[index] / total);
    if (heavier >= model->settings.max_dispatches)
        return arena_printf(subject->arena,
                            "max_dispatches is %zu, and others are heavier",
                            model->settings.max_dispatches);
    return NULL;
}

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;

    if (a->promise != b->promise)
        return a->promise > b->promise ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static void sort_by_promise(const struct tiler *tiler,
                            const struct tiling_problem *problem,
                            struct tilings *tilings)
{
    struct ranked *order = NEW(problem->arena, struct ranked, tilings->count);
    struct tilings sorted = {0};
    size_t width = tiler->nparameters;

    for (size_t i = 0; i < tilings->count; i++)
        order[i] = (struct ranked){
            tiler->promise(problem, &tilings->values[i * width]), i};
    qsort(order, tilings->count, sizeof *order, compare_ranked);
    for (size_t i = 0; i < tilings->count; i++)
        tilings_add(problem->arena, &sorted,
                    &tilings->values[order[i].index * width], width);
    *tilings = sorted;
}

/* Cuts the list after as many valid tilings as the budget allows. */
static bool keep_first(const struct subject *subject, struct space_def *def,
                       struct error *err)
{
    size_t budget = subject->stage->search.budget, valid = 0;
    struct space_def rules = *def;

    rules.is_list = false;
    for (size_t i = 0; budget && i < def->nconfigs; i++) {
        const char *why;

        if (!space_def_check(&rules, subject->env,
                             def->configs + i * def->nparameters, true, &why,
                             err))
            return false;
        if (!why && ++valid == budget)
            def->nconfigs = i + 1;
    }
    return true;
}

static bool shape_dispatch(const struct subject *subject,
                           const struct results *earlier, struct space_def *def,
                           const char **skip, struct error *err)
{
    const struct model *model = subject->spec->backend_state;
    const struct dispatch *dispatch = model_dispatch(model, subject->problem);
    struct tiling_problem problem =
        model_tiling(model, dispatch, subject->arena);
    enum order order = model->settings.order;
    struct tilings tilings = {0};

    *skip = why_skipped(subject, results_stage(earlier, SURVEY_STAGE),
                        (size_t)(dispatch - model->dispatches));
    if (!*skip)
        *skip = model->tiler->list(&problem, &model->settings.gpu, &tilings);
    if (!*skip && tilings.count == 0)
        *skip = "no tiling meets the rules of this pipeline";
    if (tilings.overflowed)
        return error_input(err,
                           "%s has over %d tilings: narrow them with "
                           "--num-subgroups or --conv-strategy",
                           dispatch->name, MAX_TILINGS);
    if (order == ORDER_HEURISTIC)
        sort_by_promise(model->tiler, &problem, &tilings);
    def->configs = tilings.values;
    def->nconfigs = tilings.count;
    return (order != ORDER_HEURISTIC && order != ORDER_NO_SORT) ||
           subject->spec->options->count || keep_first(subject, def, err);
}

static struct shortlist make_shortlist(const struct subject *subject,
                                       const struct problem_result *result)
{
    const struct model *model = subject->spec->backend_state;
    struct arena *arena = subject->arena;
    struct shortlist list = {0};
    size_t *indices, count = 0;
    bool past_baseline = false;

    if (result && !result->skipped)
        count = results_rank(arena, result, subject->stage->top + 1, &indices);
    for (size_t i = 0; i < count; i++) {
        const struct candidate_result *candidate =
            &result->candidates[indices[i]];
        const struct value *tiling =
            tiling_of(model, &candidate->config, arena);

        past_baseline |= tiling_is_default(tiling) ||
                         result->best_is_baseline ||
                         (i > 0 && !(candidate->time_ms < result->baseline_ms));
        if (tiling_is_default(tiling))
            continue;
        strings_add(arena, &list.tilings,
                    tiling_encode(arena, model->tiler, tiling));
        list.faster += !past_baseline;
    }
    return list;
}

/* `ranks[i]` picks from list i; -1, or one past its end, is IREE's choice. */
static void add_combination(struct combiner *combiner, const int *ranks)
{
    struct value *config = NEW(combiner->arena, struct value, combiner->nlists);
    struct tilings *out = &combiner->out;
    bool wanted = false;

    for (size_t i = 0; i < combiner->nlists; i++) {
        const struct strings *tilings = &combiner->lists[i].tilings;
        bool tuned = ranks[i] >= 0 && (size_t)ranks[i] < tilings->count;

        config[i] =
            value_string(tuned ? tilings->items[ranks[i]] : DEFAULT_PIPELINE);
        wanted |= tuned;
    }
    for (size_t i = 0; wanted && i < out->count; i++) {
        const struct value *other = &out->values[i * combiner->nlists];
        size_t same = 0;

        while (same < combiner->nlists &&
               value_compare(config[same], other[same]) == 0)
            same++;
        wanted = same < combiner->nlists;
    }
    if (wanted && out->count < combiner->limit)
        tilings_add(combiner->arena, out, config, combiner->nlists);
}

/* Of each list, the tiling at `rank` or the last before it that is a gain. */
static void pick_gains(const struct combiner *combiner, size_t rank, int *ranks)
{
    for (size_t i = 0; i < combiner->nlists; i++) {
        size_t faster = combiner->lists[i].faster;

        ranks[i] = (int)(rank < faster ? rank + 1 : faster) - 1;
    }
}

/* All winners; all runners-up; all winners but one, in case that one harms the
 * model; the other gains. Last come tilings that were no gain on their own,
 * since a dispatch's caches are not the model's. */
static void combine(struct combiner *combiner)
{
    int *ranks = NEW(combiner->arena, int, combiner->nlists);

    for (size_t rank = 0; rank < combiner->limit; rank++) {
        pick_gains(combiner, rank, ranks);
        add_combination(combiner, ranks);
        for (size_t i = 0; rank == 1 && i < combiner->nlists; i++) {
            pick_gains(combiner, 0, ranks);
            ranks[i] = -1;
            add_combination(combiner, ranks);
        }
    }
    for (size_t rank = 0; rank < combiner->limit; rank++) {
        for (size_t i = 0; i < combiner->nlists; i++)
            ranks[i] = combiner->lists[i].faster > rank ? 0 : (int)rank;
        add_combination(combiner, ranks);
    }
}

static void shape_model(const struct subject *subject,
                        const struct results *earlier, struct space_def *def,
                        const char **skip)
{
    const struct stage_result *stage = results_stage(earlier, DISPATCH_STAGE);
    struct shortlist *lists =
        NEW(subject->arena, struct shortlist, def->nparameters);
    struct combiner combiner = {
        .arena = subject->arena,
        .lists = lists,
        .nlists = def->nparameters,
        .limit = subject->stage->top,
    };

    for (size_t i = 0; i < def->nparameters; i++)
        lists[i] = make_shortlist(
            subject, find_result(subject, stage, def->parameter_names[i]));
    combine(&combiner);
    def->configs = combiner.out.values;
    def->nconfigs = combiner.out.count;
    if (def->nconfigs == 0)
        *skip = "no dispatch has a tiling that works";
}

bool stages_shape(const struct subject *subject, const struct results *earlier,
                  struct space_def *def, const char **skip, struct error *err)
{
    if (stage_kind(subject->stage) == STAGE_DISPATCHES)
        return shape_dispatch(subject, earlier, def, skip, err);
    if (stage_kind(subject->stage) == STAGE_MODEL)
        shape_model(subject, earlier, def, skip);
    return true;
}
