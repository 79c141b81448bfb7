#include "report/cover/cover.h"

#include "core/base/clock.h"
#include "report/cover/cbc.h"
#include "report/cover/filter.h"
#include "report/cover/read.h"
#include "report/warning.h"

#include <math.h>
#include <string.h>

struct cover_options cover_defaults(void)
{
    return (struct cover_options){
        .threshold = 0.93, .time_limit_s = 60, .k = NAN};
}

static bool read_goal(const struct cover_options *options, struct goal *goal,
                      struct error *err)
{
    const char *maximize = options->maximize ? options->maximize : "worst";
    double k = options->k;

    if (!(options->threshold > 0 && options->threshold <= 1))
        return error_input(err, "--threshold is a share of the best, above 0 "
                                "and at most 1, such as 0.93");
    if (!(options->time_limit_s > 0))
        return error_input(err, "--time-limit needs seconds, above 0");
    if (!isnan(k) && (k < 1 || k > 1e9 || k != floor(k)))
        return error_input(err, "--k needs a whole number, 1 or more");
    if (isnan(k) && options->maximize)
        return error_input(err, "--maximize needs --k");
    if (strcmp(maximize, "worst") != 0 && strcmp(maximize, "covered") != 0)
        return error_input(err, "--maximize is 'worst' or 'covered'");
    *goal = (struct goal){options->threshold, isnan(k) ? 0 : (size_t)k,
                          !strcmp(maximize, "covered")};
    return true;
}

static void read_group_by(struct cover_data *data, const char *names)
{
    char *rest;

    data->regroup = names != NULL;
    if (!names || !strcmp(names, "none"))
        return;
    for (char *name = strtok_r(arena_strdup(data->arena, names), ", ", &rest);
         name; name = strtok_r(NULL, ", ", &rest))
        strings_add(data->arena, &data->group_by, name);
}

static bool load(struct cover_data *data, const struct strings *files,
                 const struct cover_options *options, struct error *err)
{
    read_group_by(data, options->group_by);
    for (size_t i = 0; i < files->count; i++)
        if (!cover_read(data, files->items[i], err))
            return false;
    if (!data->ngroups)
        return error_input(err, "%s holds no measurement", files->items[0]);
    if (options->no_split_k)
        filter_split_k(data);
    for (size_t i = 0; i < options->wheres.count; i++)
        if (!filter_where(data, options->wheres.items[i], err))
            return false;
    cover_data_finish(data);
    return true;
}

static void name_unserved(struct arena *arena, const struct cover_group *group)
{
    for (size_t p = 0; p < group->nproblems; p++) {
        const struct cover_problem *problem = group->problems[p];

        if (problem->count == 0)
            warning("%s for the problem %s%s%s",
                    problem->worked ? "the filters leave no configuration"
                                    : "every configuration failed",
                    label_describe(arena, &problem->label),
                    group->key.count ? " of " : "",
                    group->key.count ? bindings_describe(arena, &group->key)
                                     : "");
    }
}

/* An even share of the time for each of `count` steps that are left. */
static double share(double deadline_ms, size_t count)
{
    double now = clock_ms();

    return now + (deadline_ms - now) / count;
}

static void solve_extras(struct arena *arena,
                         const struct cover_options *options, struct goal goal,
                         struct group_cover *out, double deadline_ms)
{
    double table_ms = share(deadline_ms, 1 + options->leave_one_out);

    out->by_threshold = NEW(arena, struct list, options->nthresholds + 1);
    for (size_t i = 0; i < options->nthresholds; i++) {
        struct goal row = {.threshold = options->thresholds[i]};

        out->by_threshold[i] =
            !goal.k && row.threshold == goal.threshold
                ? out->list
                : select_list(arena, out->group, row, NO_PROBLEM,
                              share(table_ms, options->nthresholds - i));
    }
    if (options->leave_one_out)
        out->unseen = leave_one_out(out->group, goal, deadline_ms);
}

/* The lists come first, and leave the rest at least half of the time. */
static void solve_all(struct arena *arena, const struct cover_options *options,
                      struct cover *cover)
{
    double deadline_ms = clock_ms() + 1000 * options->time_limit_s;
    bool extras = options->nthresholds || options->leave_one_out;
    double lists_ms = share(deadline_ms, 1 + extras);

    for (size_t g = 0; g < cover->ngroups; g++) {
        struct group_cover *out = &cover->groups[g];

        out->list = select_list(arena, out->group, cover->goal, NO_PROBLEM,
                                share(lists_ms, cover->ngroups - g));
        out->quality =
            list_quality(out->group, &out->list, cover->goal.threshold);
    }
    for (size_t g = 0; extras && g < cover->ngroups; g++)
        solve_extras(arena, options, cover->goal, &cover->groups[g],
                     share(deadline_ms, cover->ngroups - g));
}

bool cover_find(struct arena *arena, const struct strings *files,
                const struct cover_options *options, struct cover *cover,
                struct error *err)
{
    struct cover_data data = {.arena = arena};
    bool ok = read_goal(options, &cover->goal, err) &&
              load(&data, files, options, err);

    if (ok) {
        cover->ngroups = data.ngroups;
        cover->groups = NEW(arena, struct group_cover, data.ngroups);
        for (size_t g = 0; g < data.ngroups; g++) {
            cover->groups[g].group = data.groups[g];
            name_unserved(arena, data.groups[g]);
        }
        solve_all(arena, options, cover);
    }
    if (cbc_was_missed())
        warning("CBC (libCbcSolver) is not installed, so a list may not be the "
                "best possible; install it, or name it in CTUNER_CBC");
    cover_data_free(&data);
    return ok;
}
