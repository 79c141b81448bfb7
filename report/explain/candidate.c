/* One candidate: its commands, log, samples and verdict. */
#include "report/explain/pick.h"
#include "report/view/views.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct dossier {
    struct job *job;
    const struct candidate *candidate;
    struct bindings config;
    struct verdict verdict;
    const char *commands; /* "" if the back end has none */
    const char *artifact; /* its path, or NULL */
    const struct race_entry *race;
    const char *recipe_fields, *timing_fields; /* NULL without --keys */
};

static const struct race_entry *find_entry(const struct course *course,
                                           struct key key)
{
    for (size_t i = 0; course->raced && i < course->race.nentries; i++)
        if (key_equal(course->race.entries[i].key, key))
            return &course->race.entries[i];
    return NULL;
}

static struct verdict find_verdict(const struct survey *survey,
                                   const struct dossier *it)
{
    const char *trouble = map_get(&survey->events.by_key,
                                  trouble_key(it->job, it->config.values));

    if (it->race && it->race->verdict.status != STATUS_OK)
        return it->race->verdict;
    if (!candidate_is_pending(it->candidate))
        return it->candidate->verdict;
    return (struct verdict){STATUS_NOT_MEASURED,
                            trouble ? trouble
                                    : "the store has no record that fits; "
                                      "`ctuner explain` says why"};
}

static bool open_dossier(const struct survey *survey, struct pick pick,
                         bool with_keys, struct dossier *it, struct error *err)
{
    struct job *job = pick.surveyed->job;
    struct arena *arena = job->arena;
    const struct value *config = pick.candidate->config;
    const struct toolchain *tools = &job->track->candidates;
    struct subject subject = job_subject(job, tools, config, arena);
    struct text commands = {.arena = arena};

    if (tools->code->backend->show &&
        !tools->code->backend->show(&subject, &commands, err))
        return false;
    *it = (struct dossier){
        .job = job,
        .candidate = pick.candidate,
        .config = job_bindings(job, config),
        .commands = text_string(&commands),
        .artifact = store_find_artifact(job->run->store, arena,
                                        pick.candidate->binary.record.artifact),
        .race = find_entry(&pick.surveyed->course, pick.candidate->key),
    };
    it->verdict = find_verdict(survey, it);
    if (with_keys) {
        it->recipe_fields = trace_recipe(job, arena, tools, config);
        it->timing_fields =
            arena_printf(arena, "%s%s", trace_shared(job, arena, "method"),
                         trace_task(job, arena, tools, config));
    }
    return true;
}

static bool has_samples(const struct candidate *candidate)
{
    return candidate->timed && candidate->timing.verdict.status == STATUS_OK;
}

static bool has_raced(const struct dossier *it)
{
    return it->race && it->race->verdict.status == STATUS_OK;
}

static void json_samples(struct json_writer *json, const char *samples)
{
    json_array(json, "samples_ms");
    for (char *end;; samples = end) {
        double ms = strtod(samples, &end);

        if (end == samples)
            break;
        json_number(json, NULL, ms);
    }
    json_end_array(json);
}

static void json_compile(struct json_writer *json, const struct dossier *it)
{
    const struct binary *binary = &it->candidate->binary;
    const struct compile_record *record = &binary->record;

    json_object(json, "compile");
    json_key(json, "key", binary->recipe);
    if (it->recipe_fields)
        json_string(json, "key_fields", it->recipe_fields);
    json_string(json, "log",
                record->log ? record->log : record->verdict.detail);
    json_string(json, "artifact", it->artifact);
    bindings_to_json(json, "resources", &record->resources);
    json_end_object(json);
}

static void json_timing(struct json_writer *json, const struct dossier *it)
{
    const struct timing_record *timing = &it->candidate->timing;

    json_object(json, "timing");
    json_key(json, "key", it->candidate->key);
    if (it->timing_fields)
        json_string(json, "key_fields", it->timing_fields);
    if (has_samples(it->candidate)) {
        json_figure(json, "time_ms", it->candidate->time_ms);
        json_figure(json, "uncorrected_ms", timing->time_ms);
        json_figure(json, "noise", timing->noise);
        json_string(json, "stopped", timing->stopped);
        json_samples(json, timing->samples);
    }
    json_end_object(json);
}

static void json_race(struct json_writer *json, const struct race_entry *race)
{
    json_object(json, "race");
    json_figure(json, "time_ms", race->time_ms);
    json_figure(json, "speedup", race->speedup);
    json_interval(json, "interval", race->low, race->high);
    json_samples(json, race->samples);
    json_end_object(json);
}

static void json_dossier(struct json_writer *json, const struct dossier *it)
{
    json_object(json, NULL);
    if (it->job->stage->name)
        json_string(json, "stage", it->job->stage->name);
    bindings_to_json(json, "problem", it->job->problem);
    json_string(json, "device", job_device_name(it->job));
    bindings_to_json(json, "config", &it->config);
    json_string(json, "status", status_name(it->verdict.status));
    if (it->verdict.detail)
        json_string(json, "detail", it->verdict.detail);
    json_string(json, "commands", it->commands);
    if (it->job->track->candidates.compiles)
        json_compile(json, it);
    if (!key_is_zero(it->candidate->key))
        json_timing(json, it);
    if (has_raced(it))
        json_race(json, it->race);
    json_end_object(json);
}

/* Later lines line up under the first. */
static void add_row(struct text *out, const char *label, const char *value)
{
    char *rest = arena_strdup(out->arena, value ? value : "");

    for (; rest && *rest; label = "") {
        text_printf(out, "  %-10s ", label);
        text_printable(out, strsep(&rest, "\n"), true);
        text_char(out, '\n');
    }
}

static const char *samples_text(const struct job *job, const char *samples)
{
    enum {
        ON_A_LINE = 8
    };
    struct text text = {.arena = job->arena};
    size_t count = 0;

    for (char *end;; samples = end, count++) {
        double ms = strtod(samples, &end);

        if (end == samples)
            return text_string(&text);
        text_add(&text, !count ? "" : count % ON_A_LINE ? ", " : ",\n");
        if (job->stage->is_rate)
            text_printf(&text, "%.4g", 1e3 / ms);
        else
            text_duration(&text, ms);
    }
}

static const char *time_text(const struct job *job, double ms)
{
    return show_time(
        job->arena, &(struct stage_result){.is_rate = job->stage->is_rate}, ms);
}

static void print_times(struct text *out, const struct dossier *it)
{
    const struct timing_record *timing = &it->candidate->timing;
    const struct job *job = it->job;

    if (has_samples(it->candidate)) {
        add_row(out, job->stage->is_rate ? "rate" : "time",
                arena_printf(out->arena,
                             "%s (%s before the correction for drift)",
                             time_text(job, it->candidate->time_ms),
                             time_text(job, timing->time_ms)));
        add_row(out, "samples", samples_text(job, timing->samples));
        add_row(out, "stopped", timing->stopped);
    }
    if (!has_raced(it))
        return;
    add_row(out, "race",
            arena_printf(out->arena,
                         "%s, speed-up %.3fx (99%% interval %.3f to %.3f)",
                         time_text(job, it->race->time_ms), it->race->speedup,
                         it->race->low, it->race->high));
    add_row(out, "heats", samples_text(job, it->race->samples));
}

static void print_key(struct text *out, const char *label, struct key key,
                      const char *fields)
{
    if (fields && !key_is_zero(key))
        add_row(out, label,
                arena_printf(out->arena, "%s\n%s", key_hex(key).text, fields));
}

static void print_dossier(struct text *out, const struct dossier *it)
{
    const struct binary *binary = &it->candidate->binary;
    const char *about = job_describe(it->job);

    text_printf(out, "%s%s%s%s\n", out->size ? "\n" : "",
                bindings_describe(out->arena, &it->config),
                *about ? " for " : "", about);
    add_row(out, "verdict", status_name(it->verdict.status));
    add_row(out, "detail", it->verdict.detail);
    print_times(out, it);
    add_row(out, "log", binary->record.log);
    add_row(out, "resources",
            bindings_describe(out->arena, &binary->record.resources));
    add_row(out, "artifact", it->artifact);
    print_key(out, "recipe key", binary->recipe, it->recipe_fields);
    print_key(out, "timing key", it->candidate->key, it->timing_fields);
}

/* Not indented, so that they can be pasted. */
static void print_commands(struct text *out, const char *commands)
{
    if (!*commands)
        return;
    text_add(out, "\n# To repeat it by hand:\n");
    text_printable(out, commands, true);
}

static void print_all(struct text *out, const struct dossier *all, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        print_dossier(out, &all[i]);
        if (i + 1 == count || strcmp(all[i].commands, all[i + 1].commands) != 0)
            print_commands(out, all[i].commands);
    }
}

static void print_json(struct text *out, const struct dossier *all,
                       size_t count)
{
    struct json_writer json = {.out = out, .pretty_depth = 4};

    json_object(&json, NULL);
    json_int(&json, "format", EXPLAIN_FORMAT);
    json_array(&json, "candidates");
    for (size_t i = 0; i < count; i++)
        json_dossier(&json, &all[i]);
    json_end_array(&json);
    json_end_object(&json);
    text_char(out, '\n');
}

bool explain_candidate(const struct question *question, struct text *out,
                       struct error *err)
{
    struct survey *survey =
        survey_saved(out->arena, question->folder, RUN_FOLDER, err);
    struct pick *picks;
    size_t count;

    if (!survey || !pick_candidates(survey, question, &picks, &count, err))
        return false;

    struct dossier *all = NEW(out->arena, struct dossier, count);
    for (size_t i = 0; i < count; i++)
        if (!open_dossier(survey, picks[i], question->keys, &all[i], err))
            return false;
    if (question->script && !*all->commands)
        return error_input(err, "this back end runs no command");
    if (question->script)
        text_add(out, all->commands);
    else
        (question->json ? print_json : print_all)(out, all, count);
    return true;
}
