#include "report/commands.h"

#include "core/base/file.h"
#include "report/audit/audit.h"
#include "report/operands.h"
#include "report/warning.h"

#include <math.h>

enum {
    AUDIT_FORMAT = 1,
    SHOWN_PER_REASON = 50,
};

static const struct {
    const char *name, *sentence;
} verdicts[] = {
    [WINNERS_UNKNOWN] = {"unknown", "no interval says whether that is noise"},
    [WINNERS_SAME] = {"same", "the winner is the same"},
    [WINNERS_WITHIN_NOISE] = {"within_noise", "the difference is within noise"},
    [WINNERS_WIDE_FASTER] = {"wide_faster",
                             "the wide winner is faster by more than noise"},
    [WINNERS_NARROW_FASTER] = {"narrow_faster", "the narrow winner is faster "
                                                "by more than noise"},
};

static void json_best(struct json_writer *json, const char *name,
                      const struct problem_result *result)
{
    if (!result || !result->has_best)
        return;
    json_object(json, name);
    bindings_to_json(json, "config", &result->best.config);
    json_number(json, "time_ms", result->best.time_ms);
    json_end_object(json);
}

static void json_problem(struct json_writer *json,
                         const struct problem_audit *one)
{
    json_object(json, NULL);
    bindings_to_json(json, "problem", &one->wide->problem);
    json_string(json, "device", one->wide->device);
    json_int(json, "working", one->working);
    json_array(json, "missing");
    for (size_t i = 0; i < one->nmissing; i++)
        bindings_to_json(json, NULL, &one->missing[i].candidate->config);
    json_end_array(json);
    json_array(json, "excluded_by");
    for (size_t i = 0; i < one->nmissing; i++)
        json_string(json, NULL, one->missing[i].why);
    json_end_array(json);
    json_best(json, "narrow_best", one->narrow);
    json_best(json, "wide_best", one->wide);
    json_number(json, "best_ratio", one->best_ratio);
    json_string(json, "winners", verdicts[one->winners].name);
    json_end_object(json);
}

static void print_json(struct text *out, const struct audit *audit)
{
    struct json_writer json = {.out = out, .pretty_depth = 4};

    json_object(&json, NULL);
    json_int(&json, "format", AUDIT_FORMAT);
    json_array(&json, "problems");
    for (size_t i = 0; i < audit->nproblems; i++)
        json_problem(&json, &audit->problems[i]);
    json_end_array(&json);
    json_strings(&json, "warnings", &audit->warnings);
    json_end_object(&json);
    text_char(out, '\n');
}

static void print_timed(struct text *out, const struct problem_audit *one,
                        const char *lead, double time_ms,
                        const struct bindings *config)
{
    struct text time = {.arena = out->arena};

    text_time_or_rate(&time, time_ms, one->is_rate);
    text_printf(out, "%s%10s  %s\n", lead, text_string(&time),
                bindings_describe(out->arena, config));
}

/* Equal reasons are one string. */
static void print_reason(struct text *out, const struct problem_audit *one,
                         const char *why, size_t limit)
{
    size_t count = 0;

    text_add(out, "  excluded by: ");
    text_printable(out, why, false);
    text_char(out, '\n');
    for (size_t i = 0; i < one->nmissing; i++) {
        const struct candidate_result *candidate = one->missing[i].candidate;

        if (one->missing[i].why == why && count++ < limit)
            print_timed(out, one, "  ", candidate->time_ms, &candidate->config);
    }
    if (count > limit)
        text_printf(out, "    and %zu slower ones, which --all lists\n",
                    count - limit);
}

static void print_problem(struct text *out, const struct problem_audit *one,
                          size_t limit)
{
    const struct problem_result *narrow = one->narrow, *wide = one->wide;
    struct map shown = {.arena = out->arena};

    text_add(out, wide->problem.count
                      ? bindings_describe(out->arena, &wide->problem)
                      : "the problem");
    text_add(out, *wide->device ? " on " : "");
    text_printable(out, wide->device, false);
    text_printf(out,
                "\n  %zu of the %zu working configurations are missing from "
                "the narrow space\n",
                one->nmissing, one->working);
    for (size_t i = 0; i < one->nmissing; i++) {
        struct key key = key_of(&one->missing[i].why, sizeof(const char *));

        if (!map_get(&shown, key))
            print_reason(out, one, one->missing[i].why, limit);
        map_put(&shown, key, out);
    }
    if (narrow && narrow->has_best)
        print_timed(out, one, "  narrow best", narrow->best.time_ms,
                    &narrow->best.config);
    if (wide->has_best)
        print_timed(out, one, "  wide best  ", wide->best.time_ms,
                    &wide->best.config);
    if (isnan(one->best_ratio))
        text_add(out, "  there are no two winners to compare\n");
    else
        text_printf(out, "  wide over narrow is %.4f: %s\n", one->best_ratio,
                    verdicts[one->winners].sentence);
}

bool audit_command(struct arena *arena, const char *const *argv,
                   struct error *err)
{
    bool json = false, all = false;
    struct strings folders = {0};
    const struct flag flags[] = {
        {"--json", .on = &json},
        {"--all", .on = &all},
        {"-B", .list = &folders},
        {0},
    };
    struct operands operands = {0};
    struct text out = {.arena = arena};
    struct audit audit;
    size_t missing = 0;

    if (!flags_parse(arena, argv, flags, &operands, err))
        return false;

    struct strings files = results_operands(arena, &operands, &folders);

    if (files.count != 2)
        return error_input(err, "audit takes two runs: the narrow one, then "
                                "the wide one");
    if (!audit_run(arena, files.items[0], files.items[1], &audit, err))
        return false;
    for (size_t i = 0; i < audit.warnings.count; i++)
        warning("%s", audit.warnings.items[i]);
    for (size_t i = 0; i < audit.nproblems; i++) {
        missing += audit.problems[i].nmissing;
        text_add(&out, i && !json ? "\n" : "");
        if (!json)
            print_problem(&out, &audit.problems[i],
                          all ? SIZE_MAX : SHOWN_PER_REASON);
    }
    if (json)
        print_json(&out, &audit);
    return file_output(NULL, text_bytes(&out), err) &&
           (!missing || error_job(err, "%s", ""));
}
