#include "report/cover/print.h"

#include "report/plural.h"

#include <math.h>

enum {
    COVER_FORMAT = 1
};

static const struct label *config_label(const struct group_cover *cover,
                                        size_t place)
{
    return &cover->group->configs[cover->list.configs.sets[place]]->label;
}

static void json_quality(struct json_writer *json,
                         const struct cover_group *group,
                         const struct quality *quality)
{
    json_int(json, "problems", quality->problems);
    json_int(json, "covered", quality->covered);
    json_number(json, "worst_ratio", quality->problems ? quality->worst : NAN);
    json_figure(json, "mean_ratio", quality->problems ? quality->mean : NAN);
    if (quality->problems)
        label_to_json(json, "worst_problem",
                      &group->problems[quality->worst_problem]->label);
}

static void json_unserved(struct json_writer *json, const char *name,
                          const struct cover_group *group, bool worked)
{
    json_array(json, name);
    for (size_t p = 0; p < group->nproblems; p++)
        if (group->problems[p]->count == 0 &&
            group->problems[p]->worked == worked)
            label_to_json(json, NULL, &group->problems[p]->label);
    json_end_array(json);
}

static void json_thresholds(struct json_writer *json,
                            const struct group_cover *cover,
                            const struct cover_options *options)
{
    json_array(json, "thresholds");
    for (size_t i = 0; i < options->nthresholds; i++) {
        const struct list *list = &cover->by_threshold[i];

        json_object(json, NULL);
        json_number(json, "threshold", options->thresholds[i]);
        json_int(json, "size", list->configs.count);
        json_bool(json, "optimal", list->optimal);
        json_int(json, "bound", list->bound);
        json_end_object(json);
    }
    json_end_array(json);
}

static void json_group(struct json_writer *json, struct goal goal,
                       const struct group_cover *cover,
                       const struct cover_options *options)
{
    const struct list *list = &cover->list;

    json_object(json, NULL);
    bindings_to_json(json, "group", &cover->group->key);
    json_array(json, "configs");
    for (size_t i = 0; i < list->configs.count; i++)
        label_to_json(json, NULL, config_label(cover, i));
    json_end_array(json);
    json_array(json, "covers");
    for (size_t i = 0; i < list->configs.count; i++)
        json_int(json, NULL, list->covers[i]);
    json_end_array(json);
    json_bool(json, "optimal", list->optimal);
    if (!goal.k)
        json_int(json, "bound", list->bound);
    else if (!goal.most_problems)
        json_number(json, "ratio_bound", list->ratio_bound);
    json_quality(json, cover->group, &cover->quality);
    json_unserved(json, "only_failures", cover->group, false);
    json_unserved(json, "filtered_out", cover->group, true);
    if (options->nthresholds)
        json_thresholds(json, cover, options);
    if (options->leave_one_out) {
        json_object(json, "leave_one_out");
        json_quality(json, cover->group, &cover->unseen);
        json_end_object(json);
    }
    json_end_object(json);
}

void cover_print_json(struct text *out, const struct cover *cover,
                      const struct cover_options *options)
{
    struct json_writer json = {.out = out, .pretty_depth = 4};

    json_object(&json, NULL);
    json_int(&json, "format", COVER_FORMAT);
    json_number(&json, "threshold", cover->goal.threshold);
    json_array(&json, "groups");
    for (size_t g = 0; g < cover->ngroups; g++)
        json_group(&json, cover->goal, &cover->groups[g], options);
    json_end_array(&json);
    json_end_object(&json);
    text_char(out, '\n');
}

static void print_proof(struct text *out, struct goal goal,
                        const struct list *list)
{
    if (list->optimal)
        text_add(out, goal.k ? "the best possible" : "the fewest possible");
    else if (!goal.k)
        text_printf(out, "the best found; at least %zu are needed",
                    list->bound);
    else if (!goal.most_problems)
        text_printf(out, "the best found; no worst ratio is above %.4f",
                    list->ratio_bound);
    else
        text_add(out, "the best found");
}

static void print_quality(struct text *out, const struct cover_group *group,
                          const struct quality *quality, double threshold)
{
    const char *worst = label_describe(
        out->arena, &group->problems[quality->worst_problem]->label);

    text_printf(out,
                "%zu of %zu problems within %g of their best; mean %.4f, "
                "worst %.4f",
                quality->covered, quality->problems, threshold, quality->mean,
                quality->worst);
    if (*worst)
        text_printf(out, " (%s)", worst);
    text_char(out, '\n');
}

static void print_thresholds(struct text *out, const struct group_cover *cover,
                             const struct cover_options *options)
{
    text_add(out, "\n  threshold   size\n");
    for (size_t i = 0; i < options->nthresholds; i++) {
        const struct list *list = &cover->by_threshold[i];

        text_printf(out, "  %9g %6zu", options->thresholds[i],
                    list->configs.count);
        if (!list->optimal)
            text_printf(out, "  (at least %zu)", list->bound);
        text_char(out, '\n');
    }
}

static void print_list(struct text *out, struct goal goal,
                       const struct group_cover *cover,
                       const struct cover_options *options)
{
    const struct list *list = &cover->list;

    text_printf(out, "  %s, ",
                count_text(out->arena, list->configs.count, "configuration"));
    print_proof(out, goal, list);
    text_add(out, "\n  ");
    print_quality(out, cover->group, &cover->quality, goal.threshold);
    text_add(out, "\n  covers  configuration\n");
    for (size_t i = 0; i < list->configs.count; i++)
        text_printf(out, "  %6zu  %s\n", list->covers[i],
                    label_describe(out->arena, config_label(cover, i)));
    if (options->nthresholds)
        print_thresholds(out, cover, options);
    if (options->leave_one_out) {
        text_add(out, "\n  each left out in turn: ");
        print_quality(out, cover->group, &cover->unseen, goal.threshold);
    }
}

void cover_print_text(struct text *out, const struct cover *cover,
                      const struct cover_options *options)
{
    for (size_t g = 0; g < cover->ngroups; g++) {
        const struct group_cover *one = &cover->groups[g];
        const struct cover_group *group = one->group;

        text_printf(out, "%s%s\n", g ? "\n" : "",
                    group->key.count
                        ? bindings_describe(out->arena, &group->key)
                        : "all problems");
        if (one->quality.problems)
            print_list(out, cover->goal, one, options);
        for (size_t p = 0; p < group->nproblems; p++)
            if (group->problems[p]->count == 0)
                text_printf(
                    out, "  %s: %s\n",
                    group->problems[p]->worked ? "filtered out"
                                               : "only failures",
                    label_describe(out->arena, &group->problems[p]->label));
    }
}
