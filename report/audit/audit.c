#include "report/audit/audit.h"

#include "report/plural.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct auditor {
    struct arena *arena;
    struct arena scratch;
    const struct rules *rules; /* of the narrow run */
    struct audit *audit;
    struct map reasons; /* one copy of each */
    size_t sampled_narrow, sampled_wide, other_device;
};

struct interval {
    double low, high;
};

static bool same_config(const struct bindings *a, const struct bindings *b)
{
    return key_equal(bindings_key(a), bindings_key(b));
}

static bool same_device(const struct problem_result *a,
                        const struct problem_result *b)
{
    return !strcmp(a->device, b->device);
}

static struct key key_with_device(const struct problem_result *result)
{
    struct key problem = bindings_key(&result->problem);
    struct key device = key_of(result->device, strlen(result->device));

    return (struct key){problem.high ^ device.high, problem.low ^ device.low};
}

/* Each problem, with its device and without. */
static struct map index_problems(struct arena *arena,
                                 const struct stage_result *stage)
{
    struct map index = {.arena = arena};

    for (size_t i = stage->nproblems; i-- > 0;) {
        struct problem_result *result = &stage->problems[i];

        map_put(&index, key_with_device(result), result);
        map_put(&index, bindings_key(&result->problem), result);
    }
    return index;
}

/* The same problem, on the same kind of device if there is one. */
static const struct problem_result *
find_match(const struct map *index, const struct problem_result *wanted)
{
    const struct problem_result *found =
        map_get(index, key_with_device(wanted));

    return found ? found : map_get(index, bindings_key(&wanted->problem));
}

static const char *keep_reason(struct auditor *a, const char *why)
{
    struct key key = key_of(why, strlen(why));
    char *kept = map_get(&a->reasons, key);

    if (!kept) {
        kept = arena_strdup(a->arena, why);
        map_put(&a->reasons, key, kept);
    }
    return kept;
}

static bool check(struct auditor *a, const struct problem_result *narrow,
                  const struct bindings *config, const char **why,
                  struct error *err)
{
    *why = NULL;
    if (!a->rules->known)
        return true;
    arena_reset(&a->scratch);
    if (!rules_check(&a->scratch, a->rules, narrow, config, why, err))
        return false;
    if (*why)
        *why = keep_reason(a, *why);
    return true;
}

/* Collects what the narrow run tried, and says if that is all of its space. The
 * baseline may lie outside. */
static bool list_tried(struct auditor *a, const struct problem_result *narrow,
                       struct map *tried, bool *all, struct error *err)
{
    size_t inside = narrow->ncandidates;

    for (size_t i = 0; i < narrow->ncandidates; i++) {
        const struct bindings *config = &narrow->candidates[i].config;
        const char *why = NULL;

        map_put(tried, bindings_key(config), tried);
        if (narrow->has_baseline && same_config(config, &narrow->baseline) &&
            !check(a, narrow, config, &why, err))
            return false;
        inside -= why != NULL;
    }
    *all = !(inside < narrow->valid);
    return true;
}

static int compare_missing(const void *left, const void *right)
{
    const struct candidate_result *a =
        ((const struct missing *)left)->candidate;
    const struct candidate_result *b =
        ((const struct missing *)right)->candidate;

    if (a->time_ms < b->time_ms || b->time_ms < a->time_ms)
        return a->time_ms < b->time_ms ? -1 : 1;
    return (a > b) - (a < b);
}

static bool find_missing(struct auditor *a, struct problem_audit *out,
                         struct map *tried, struct error *err)
{
    bool all = true;

    if (out->narrow && !list_tried(a, out->narrow, tried, &all, err))
        return false;
    a->sampled_narrow += !all && !a->rules->known;
    for (size_t i = 0; i < out->wide->ncandidates; i++) {
        const struct candidate_result *candidate = &out->wide->candidates[i];
        const char *why = "the narrow run lacks this problem";

        if (candidate->verdict.status != STATUS_OK)
            continue;
        out->working++;
        if (out->narrow &&
            !check(a, out->narrow, &candidate->config, &why, err))
            return false;
        if (!why && (all || !a->rules->known) &&
            !map_get(tried, bindings_key(&candidate->config)))
            why = "it is not among the narrow run's candidates";
        if (why)
            PUSH(a->arena, out->missing, out->nmissing) =
                (struct missing){candidate, why};
    }
    if (out->nmissing)
        qsort(out->missing, out->nmissing, sizeof *out->missing,
              compare_missing);
    return true;
}

/* Higher is faster. Against a common baseline, what the machine did between the
 * two runs cancels. */
static struct interval speed(const struct problem_result *result, bool common)
{
    const struct finalist *best = &result->best;
    double scale = common ? 1 : 1 / (best->speedup * best->time_ms);

    return (struct interval){best->low * scale, best->high * scale};
}

static enum winners judge_winners(const struct problem_result *narrow,
                                  const struct problem_result *wide)
{
    if (same_config(&narrow->best.config, &wide->best.config))
        return WINNERS_SAME;
    /* Best of all is a race in which both ran. */
    for (size_t i = 0; i < wide->nfinalists; i++)
        if (same_config(&wide->finalists[i].config, &narrow->best.config))
            return wide->finalists[i].tied || wide->best_is_baseline
                       ? WINNERS_WITHIN_NOISE
                       : WINNERS_WIDE_FASTER;

    bool common = narrow->has_baseline && wide->has_baseline &&
                  same_config(&narrow->baseline, &wide->baseline);
    struct interval of_narrow = speed(narrow, common);
    struct interval of_wide = speed(wide, common);

    if (isnan(of_narrow.low + of_narrow.high + of_wide.low + of_wide.high))
        return WINNERS_UNKNOWN;
    if (of_wide.low > of_narrow.high)
        return WINNERS_WIDE_FASTER;
    return of_narrow.low > of_wide.high ? WINNERS_NARROW_FASTER
                                        : WINNERS_WITHIN_NOISE;
}

static bool audit_problem(struct auditor *a, struct problem_audit *out,
                          struct error *err)
{
    const struct problem_result *narrow = out->narrow, *wide = out->wide;
    struct arena arena = {0};
    struct map tried = {.arena = &arena};
    bool ok = find_missing(a, out, &tried, err);

    arena_free(&arena);
    a->sampled_wide += wide->ncandidates < wide->valid;
    a->other_device += narrow && !same_device(narrow, wide);
    out->best_ratio = NAN;
    if (narrow && narrow->has_best && wide->has_best) {
        out->best_ratio = wide->best.time_ms / narrow->best.time_ms;
        out->winners = judge_winners(narrow, wide);
    }
    return ok;
}

static void add_warning(struct auditor *a, size_t count, const char *what)
{
    if (count)
        strings_add(a->arena, &a->audit->warnings,
                    arena_printf(a->arena, "for %s, %s",
                                 count_text(a->arena, count, "problem"), what));
}

static bool audit_stages(struct auditor *a, const struct stage_result *narrow,
                         const struct stage_result *wide, struct error *err)
{
    struct map index = index_problems(a->arena, narrow);
    bool *matched = NEW(a->arena, bool, narrow->nproblems + 1);
    size_t unmatched = narrow->nproblems;

    for (size_t i = 0; i < wide->nproblems; i++) {
        struct problem_audit one = {.wide = &wide->problems[i],
                                    .narrow =
                                        find_match(&index, &wide->problems[i]),
                                    .is_rate = wide->is_rate};

        if (!audit_problem(a, &one, err))
            return false;
        PUSH(a->arena, a->audit->problems, a->audit->nproblems) = one;
        if (one.narrow && !matched[one.narrow - narrow->problems]) {
            matched[one.narrow - narrow->problems] = true;
            unmatched--;
        }
    }
    add_warning(a, unmatched, "the wide run has no result to check against");
    add_warning(a, a->other_device, "the runs were on different devices");
    add_warning(a, a->sampled_wide,
                "the wide run tried only part of its space");
    add_warning(a, a->sampled_narrow,
                "the narrow run tried only part of its space and its results "
                "do not define it, so what it did not try counts as missing");
    return true;
}

bool audit_run(struct arena *arena, const char *narrow_path,
               const char *wide_path, struct audit *audit, struct error *err)
{
    struct auditor a = {.arena = arena, .audit = audit, .reasons.arena = arena};
    struct results narrow, wide;
    bool ok;

    *audit = (struct audit){0};
    if (!results_read(arena, narrow_path, &narrow, err) ||
        !results_read(arena, wide_path, &wide, err))
        return false;
    if (!results_last(&wide)->nproblems)
        return error_input(err, "%s holds no problem", wide_path);
    a.rules = rules_read(arena, narrow_path, results_last(&narrow), err);
    ok = a.rules &&
         audit_stages(&a, results_last(&narrow), results_last(&wide), err);
    arena_free(&a.scratch);
    return ok;
}
