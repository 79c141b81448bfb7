#include "report/cover/select.h"

#include "core/base/clock.h"
#include "core/base/random.h"
#include "report/cover/solve.h"

#include <float.h>
#include <math.h>

/* The threshold that whatever works reaches. */
#define WORKS DBL_MIN

/* The least time that a list with a problem left out may take. */
enum {
    MIN_FOLD_MS = 200
};

struct task {
    struct arena *arena;
    const struct cover_group *group;
    size_t k, left_out;
    double deadline_ms;
};

/* For each configuration, whether it is one of them. */
static const bool *marks_of(struct arena *arena,
                            const struct cover_group *group,
                            struct choice configs)
{
    bool *marks = NEW(arena, bool, group->nconfigs + 1);

    for (size_t i = 0; i < configs.count; i++)
        marks[configs.sets[i]] = true;
    return marks;
}

static double best_marked(const struct cover_problem *problem,
                          const bool *marks)
{
    double best = 0;

    for (size_t i = 0; i < problem->count; i++)
        if (marks[problem->entries[i].config])
            best = fmax(best, problem->entries[i].ratio);
    return best;
}

static double worst_of(const struct task *task, struct choice configs)
{
    const bool *marks = marks_of(task->arena, task->group, configs);
    double worst = 1;

    for (size_t p = 0; p < task->group->nproblems; p++)
        if (task->group->problems[p]->count && p != task->left_out)
            worst = fmin(worst, best_marked(task->group->problems[p], marks));
    return worst;
}

/* The least ratio in the data that `floor` does not reach, or infinity. */
static double next_ratio(const struct task *task, double floor)
{
    double next = INFINITY;

    for (size_t p = 0; p < task->group->nproblems; p++) {
        const struct cover_problem *problem = task->group->problems[p];

        for (size_t i = 0; p != task->left_out && i < problem->count; i++) {
            double ratio = reaches(floor, problem->entries[i].ratio)
                               ? INFINITY
                               : problem->entries[i].ratio;

            next = ratio < next ? ratio : next;
        }
    }
    return next;
}

/* Whether `k` configurations reach `threshold`, with a part of the time left.
 */
static struct solution try_threshold(const struct task *task, double threshold)
{
    struct arena scratch = {0};
    struct near near =
        near_find(&scratch, task->group, threshold, task->left_out);
    double now = clock_ms();
    struct solution solution = solve_cover(task->arena, &near.sets, task->k,
                                           now + (task->deadline_ms - now) / 3);

    arena_free(&scratch);
    return solution;
}

/* Bisects between a ratio that k configurations reach and one that they were
 * not found to. */
static struct list best_worst(const struct task *task)
{
    struct list list = {.ratio_bound = 1};
    double low = 0, high = 1 + 1e-9, impossible = high;

    for (;;) {
        double next = next_ratio(task, low);
        bool late = list.configs.count && clock_ms() > task->deadline_ms;

        list.optimal = reaches(next, impossible);
        if (reaches(next, high) || late)
            break;

        double threshold = fmax(next, (low + high) / 2);
        struct solution solution = try_threshold(task, threshold);

        if (solution.choice.count <= task->k) {
            list.configs = solution.choice;
            low = worst_of(task, list.configs);
            continue;
        }
        high = threshold;
        if (solution.bound > task->k)
            impossible = threshold;
    }
    list.ratio_bound = list.optimal ? low : fmin(1, impossible);
    return list;
}

static struct list select_k(const struct task *task, struct goal goal)
{
    struct list list = {.ratio_bound = NAN, .optimal = true};
    double threshold = goal.threshold;

    if (!goal.most_problems) {
        list = best_worst(task);
        threshold = fmax(WORKS, worst_of(task, list.configs));
    }

    struct near near =
        near_find(task->arena, task->group, threshold, task->left_out);

    /* Also if no k of them work everywhere: then on as many as can be. */
    if (!list.configs.count) {
        bool optimal;

        list.configs = solve_most(task->arena, &near.sets, task->k,
                                  task->deadline_ms, &optimal);
        list.optimal &= optimal;
    }
    near_improve(task->arena, &near, task->k, &list.configs);
    return list;
}

static struct list select_fewest(const struct task *task, double threshold)
{
    struct near near =
        near_find(task->arena, task->group, threshold, task->left_out);
    struct solution solution =
        solve_cover(task->arena, &near.sets, 0, task->deadline_ms);

    near_improve(task->arena, &near, 0, &solution.choice);
    return (struct list){.configs = solution.choice,
                         .optimal = solution.bound == solution.choice.count,
                         .bound = solution.bound,
                         .ratio_bound = NAN};
}

/* Copies the list into `arena`, by problems covered and then as first read. */
static void sort_list(struct arena *arena, const struct cover_group *group,
                      double threshold, struct list *list)
{
    uint32_t *ids = NEW(arena, uint32_t, list->configs.count + 1);
    size_t *covers = NEW(arena, size_t, list->configs.count + 1);
    size_t *counts = NEW(arena, size_t, group->nconfigs + 1);

    near_count(group, threshold, NO_PROBLEM, counts);
    for (size_t c = 0; c < list->configs.count; c++) {
        uint32_t id = list->configs.sets[c];
        size_t count = counts[id], at = c;

        for (; at && (covers[at - 1] < count ||
                      (covers[at - 1] == count && ids[at - 1] > id));
             at--) {
            ids[at] = ids[at - 1];
            covers[at] = covers[at - 1];
        }
        ids[at] = id;
        covers[at] = count;
    }
    list->configs.sets = ids;
    list->covers = covers;
}

struct list select_list(struct arena *arena, const struct cover_group *group,
                        struct goal goal, size_t left_out, double deadline_ms)
{
    struct arena scratch = {0};
    struct task task = {&scratch, group, goal.k, left_out, deadline_ms};
    struct list list =
        goal.k ? select_k(&task, goal) : select_fewest(&task, goal.threshold);

    sort_list(arena, group, goal.threshold, &list);
    arena_free(&scratch);
    return list;
}

static void count_in(struct quality *quality, size_t problem, double ratio,
                     double threshold)
{
    if (!quality->problems++ || ratio < quality->worst) {
        quality->worst = ratio;
        quality->worst_problem = problem;
    }
    quality->covered += reaches(ratio, threshold);
    quality->mean += (ratio - quality->mean) / quality->problems;
}

struct quality list_quality(const struct cover_group *group,
                            const struct list *list, double threshold)
{
    struct arena scratch = {0};
    const bool *marks = marks_of(&scratch, group, list->configs);
    struct quality quality = {0};

    for (size_t p = 0; p < group->nproblems; p++)
        if (group->problems[p]->count > 0)
            count_in(&quality, p, best_marked(group->problems[p], marks),
                     threshold);
    arena_free(&scratch);
    return quality;
}

struct quality leave_one_out(const struct cover_group *group, struct goal goal,
                             double deadline_ms)
{
    struct arena lasting = {0}, scratch = {0};
    size_t *order = NEW(&lasting, size_t, group->nproblems), count = 0;
    struct random random = {1};
    struct quality quality = {0};

    for (size_t p = 0; p < group->nproblems; p++)
        if (group->problems[p]->count > 0)
            order[count++] = p;
    random_shuffle(&random, order, count);
    for (size_t i = 0; i < count && (!i || clock_ms() < deadline_ms); i++) {
        double now = clock_ms();
        double share_ms = fmax(MIN_FOLD_MS, (deadline_ms - now) / (count - i));
        struct list list =
            select_list(&scratch, group, goal, order[i], now + share_ms);

        count_in(&quality, order[i],
                 best_marked(group->problems[order[i]],
                             marks_of(&scratch, group, list.configs)),
                 goal.threshold);
        arena_reset(&scratch);
    }
    arena_free(&lasting);
    arena_free(&scratch);
    return quality;
}
