#include "report/cover/read_results.h"

#include "core/base/members.h"
#include "core/spec/perf_config.h"
#include "report/cover/kind.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* What the problem says of itself comes before what the run says. */
static struct bindings kind_of_result(struct arena *arena,
                                      const struct results *results,
                                      const struct problem_result *result)
{
    const struct bindings *problem = &result->problem;
    const char *texts[KIND_COUNT] = {result->device, results->name};

    for (size_t i = 0; i < problem->count; i++) {
        const char *name = problem->names[i];
        int kind = strcasecmp(name, "t") ? kind_of_name(name) : KIND_DATA_TYPE;

        if (kind < 0 || problem->values[i].kind != VALUE_STRING)
            continue;

        const char *text = problem->values[i].string;

        if (kind == KIND_DEVICE && chip_of(arena, text))
            text = chip_of(arena, text);
        texts[kind] = text;
    }
    return kind_bindings(arena, texts);
}

static struct value copy_value(struct arena *arena, struct value value)
{
    if (value.kind == VALUE_STRING)
        value.string = arena_strdup(arena, value.string);
    if (value.kind == VALUE_LIST || value.kind == VALUE_TUPLE) {
        struct value *items = NEW(arena, struct value, value.count + 1);

        for (size_t i = 0; i < value.count; i++)
            items[i] = copy_value(arena, value.items[i]);
        value.items = items;
    }
    return value;
}

/* So that one file at a time is held in memory. */
static struct bindings copy_fields(struct arena *arena, struct bindings fields)
{
    const char **names = NEW(arena, const char *, fields.count + 1);
    struct value *values = NEW(arena, struct value, fields.count + 1);

    for (size_t i = 0; i < fields.count; i++) {
        names[i] = arena_strdup(arena, fields.names[i]);
        values[i] = copy_value(arena, fields.values[i]);
    }
    return (struct bindings){fields.count, names, values};
}

static bool add_result(struct cover_data *data, const char *path,
                       const struct results *results,
                       const struct problem_result *result, struct error *err)
{
    struct label label = {NULL, copy_fields(data->arena, result->problem)};
    struct bindings kind = kind_of_result(data->arena, results, result);
    struct cover_group *group = cover_group(data, &kind, &label, err);

    if (!group)
        return false;

    struct cover_problem *problem = cover_problem(data, group, label);

    for (size_t i = 0; i < result->ncandidates; i++) {
        const struct candidate_result *candidate = &result->candidates[i];
        double cost = candidate_cost(candidate);
        size_t known = group->nconfigs;

        if (candidate->verdict.status != STATUS_OK || isnan(cost))
            continue;
        if (cost <= 0 || !isfinite(1 / cost))
            return error_input(
                err,
                "%s: %s has a time or objective of %g; ratios need one "
                "above 0",
                path, bindings_describe(data->arena, &candidate->config), cost);

        struct cover_config *config =
            cover_config(data, group, (struct label){NULL, candidate->config});

        if (group->nconfigs > known)
            config->label.fields = copy_fields(data->arena, candidate->config);
        cover_add(problem, config, 1 / cost);
    }
    return true;
}

static bool read_whole(struct cover_data *data, struct arena *scratch,
                       const struct source *source, struct error *err)
{
    struct results results;

    if (!results_parse(scratch, source->name,
                       (struct bytes){source->text, source->size}, &results,
                       err))
        return false;

    const struct stage_result *stage = results_last(&results);

    for (size_t i = 0; i < stage->nproblems; i++)
        if (!stage->problems[i].skipped &&
            !add_result(data, source->name, &results, &stage->problems[i], err))
            return false;
    return true;
}

/* Results with one problem. `in_place` keeps it on its line, for an error. */
static bool read_one(struct cover_data *data, struct arena *scratch,
                     const struct source *source, const char *head,
                     const struct member *problem, bool in_place,
                     struct error *err)
{
    struct text text = {.arena = scratch};

    arena_reset(scratch);
    text_printf(&text, "{%s\"problems\":[", head);
    for (size_t i = 0, line = 0; in_place && i <= problem->start; i++) {
        if (source->text[i] == '\n') {
            text_char(&text, '\n');
            line = i + 1;
        } else if (i == problem->start) {
            text_printf(&text, "%*s", (int)(i - line), "");
        }
    }
    text_append(&text, source->text + problem->start,
                problem->end - problem->start);
    text_add(&text, problem->is_torn ? "" : "]}");
    return read_whole(data, scratch,
                      &(struct source){source->name, text.data, text.size},
                      err);
}

/* The members that a cover needs, as JSON, if they come before the problems, as
 * in our own files; else NULL. Leaves `problems` at the first. */
static const char *find_head(struct arena *arena, const struct source *source,
                             struct members *problems)
{
    struct members members = members_at(source, 0);
    struct text head = {.arena = arena};
    struct member member = {0};
    int found = 0;

    while (members_peek(&members, &member) && !member_is(&member, "problems")) {
        members_next(&members, &member);
        if (!member_is(&member, "format") && !member_is(&member, "name"))
            continue;
        text_printf(&head, "\"%.*s\":%.*s,", (int)member.key.size,
                    member.key.data, (int)(member.end - member.start),
                    source->text + member.start);
        found++;
    }
    if (found != 2 || !member_is(&member, "problems") ||
        source->text[member.start] != '[')
        return NULL;
    *problems = members_at(source, member.start);
    return text_string(&head);
}

/* As a tree, a file takes ten times its size: so a large one is read a problem
 * at a time. */
bool cover_read_results(struct cover_data *data, struct arena *scratch,
                        struct mapped *file, struct error *err)
{
    const struct source *source = &file->source;
    struct members problems;
    struct member one;
    const char *head =
        file->pages ? find_head(data->arena, source, &problems) : NULL;

    if (!head)
        return read_whole(data, scratch, source, err);
    while (members_next(&problems, &one)) {
        if (!read_one(data, scratch, source, head, &one, false, err))
            return read_one(data, scratch, source, head, &one, true, err);
        mapped_release(file, one.end);
    }
    return !problems.is_torn ||
           error_input(err, "%s: the file ends before its last bracket",
                       source->name);
}
