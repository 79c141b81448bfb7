/* ctuner simulate: the search of a real run, batch by batch, on a recording. */
#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/flags.h"
#include "core/recording/recording.h"
#include "core/run/limits.h"
#include "report/commands.h"
#include "report/warning.h"
#include "search/prior.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    DEFAULT_SEEDS = 10,
    MAX_SEEDS = 100000,
};

struct simulation {
    struct arena *arena;
    const char *path;
    struct strings prior_paths;
    struct search_settings settings;
    size_t nseeds;
    bool json, trace, timing;

    struct recording recording;
    struct space_def def;
    struct space space;
    struct observations *priors;
    double optimum_ms;
};

struct round_time {
    size_t seen;
    double ms;
};

/* One seed's search. */
struct trial {
    struct arena arena;
    struct search_settings settings;
    struct points points;
    double *costs;
    size_t best; /* meaningless if all failed */
    struct round_time *rounds;
    size_t nrounds;
};

static const char *const setting_flags[] = {
    "--strategy", "--budget",     "--seed",  "--patience",
    "--batch",    "--population", "--elite", "--mutation"};

static bool read_settings(struct simulation *sim, const char *const *texts,
                          struct error *err)
{
    struct search_settings *settings = &sim->settings;

    for (size_t i = 0; i < COUNT(setting_flags); i++) {
        const char *wanted =
            texts[i]
                ? search_setting_parse(settings, setting_flags[i] + 2, texts[i])
                : NULL;

        if (wanted)
            return error_input(err, "%s must be %s, not '%s'", setting_flags[i],
                               wanted, texts[i]);
    }
    if (!texts[0] &&
        (settings->budget || settings->budget_share > 0 || settings->patience))
        settings->strategy = STRATEGY_MODEL;
    if (settings->population && settings->elite >= settings->population)
        return error_input(err, "--elite must be smaller than --population");
    if (sim->prior_paths.count && settings->strategy != STRATEGY_MODEL)
        return error_input(err, "only --strategy model uses --prior");
    return true;
}

static bool read_options(struct simulation *sim, const char *const *argv,
                         struct error *err)
{
    const char *texts[COUNT(setting_flags)] = {0};
    double nseeds = DEFAULT_SEEDS;
    struct operands operands;
    struct flag flags[COUNT(setting_flags) + 6] = {
        [COUNT(setting_flags)] = {"--seeds", .number = &nseeds},
        {"--prior", .list = &sim->prior_paths},
        {"--json", .on = &sim->json},
        {"--trace", .on = &sim->trace},
        {"--timing", .on = &sim->timing},
    };

    for (size_t i = 0; i < COUNT(setting_flags); i++)
        flags[i] = (struct flag){setting_flags[i], .text = &texts[i]};
    if (!flags_parse(sim->arena, argv, flags, &operands, err))
        return false;
    if (operands.words.count + operands.rest.count != 1)
        return error_input(err, "simulate takes one recording; see --help");
    if (nseeds < 1 || nseeds > MAX_SEEDS || nseeds != floor(nseeds))
        return error_input(err, "--seeds must be a whole number from 1 to %d",
                           MAX_SEEDS);
    if ((sim->trace || sim->timing) && !sim->json)
        return error_input(err, "--trace and --timing need --json");
    sim->path =
        (operands.words.count ? operands.words : operands.rest).items[0];
    sim->nseeds = (size_t)nseeds;
    return read_settings(sim, texts, err);
}

static bool read_recording(struct arena *arena, const char *path,
                           struct recording *recording, struct error *err)
{
    if (!recording_read(arena, path, recording, err))
        return false;
    for (size_t i = 0; i < recording->warnings.count; i++)
        warning("%s", recording->warnings.items[i]);
    return true;
}

static bool read_space(struct simulation *sim, struct error *err)
{
    struct names *names = names_new(sim->arena);

    if (!read_recording(sim->arena, sim->path, &sim->recording, err))
        return false;
    sim->optimum_ms = NAN;
    for (size_t i = 0; i < sim->recording.nrows; i++)
        sim->optimum_ms =
            fmin(sim->optimum_ms, sim->recording.outcomes[i].time_ms);
    if (isnan(sim->optimum_ms))
        return error_job(err, "%s: every configuration failed", sim->path);
    recording_define(sim->arena, &sim->recording, names, &sim->def);

    struct env env = env_new(sim->arena, names);

    return space_build(sim->arena, &sim->def, &env, &sim->space, err);
}

static bool read_prior(const struct simulation *sim, const char *path,
                       struct observations *found, struct error *err)
{
    const struct space *space = &sim->space;
    struct prior prior = prior_new(sim->arena, space, NULL);
    const char *names[RECORDING_MAX_PARAMETERS];
    struct value values[RECORDING_MAX_PARAMETERS];
    struct recording other;

    if (!read_recording(sim->arena, path, &other, err))
        return false;
    for (size_t i = 0; i < space->naxes; i++)
        if (recording_column(&other, space->axes[i].name) < 0 &&
            space->axes[i].count > 1)
            return error_input(err, "%s lacks the parameter '%s'", path,
                               space->axes[i].name);
    for (size_t i = 0; i < other.ncolumns; i++)
        names[i] = other.columns[i].name;
    for (size_t row = 0; row < other.nrows; row++) {
        for (size_t i = 0; i < other.ncolumns; i++)
            values[i] = recording_value(&other, row, i);
        prior_add(&prior, &(struct bindings){other.ncolumns, names, values},
                  other.outcomes[row].time_ms);
    }
    *found = prior_finish(&prior);
    return found->points.count ||
           error_input(err, "%s has no row with the values of %s", path,
                       sim->path);
}

static struct bindings config_at(const struct simulation *sim,
                                 const struct points *points, size_t index,
                                 struct value *values)
{
    space_config(&sim->space, points->indices + index * sim->space.naxes,
                 values);
    return (struct bindings){sim->space.naxes, sim->def.parameter_names,
                             values};
}

static void observe(const struct simulation *sim, const struct points *batch,
                    size_t budget, struct trial *trial)
{
    struct value values[RECORDING_MAX_PARAMETERS];
    size_t naxes = sim->space.naxes;

    for (size_t i = 0; i < batch->count && trial->points.count < budget; i++) {
        struct bindings config = config_at(sim, batch, i, values);
        double cost = recording_find(&sim->recording, &config)->time_ms;
        size_t at = trial->points.count++;

        memcpy(trial->points.indices + at * naxes, batch->indices + i * naxes,
               naxes * sizeof *batch->indices);
        trial->costs[at] = cost;
        if (cost < trial->costs[trial->best] ||
            isnan(trial->costs[trial->best]))
            trial->best = at;
    }
}

static bool run_trial(const struct simulation *sim, struct trial *trial,
                      struct error *err)
{
    size_t budget = search_budget(&trial->settings, &sim->space);
    struct search search = {.space = &sim->space,
                            .settings = &trial->settings,
                            .priors = sim->priors,
                            .npriors = sim->prior_paths.count};
    struct arena scratch = {0};
    struct points batch;
    bool ok = true;

    trial->points.indices =
        NEW(&trial->arena, uint32_t, budget * sim->space.naxes);
    search.seen.costs = trial->costs = NEW(&trial->arena, double, budget);
    while (ok && trial->points.count < budget &&
           !search_is_out_of_patience(&trial->settings, trial->costs,
                                      trial->points.count)) {
        double start_ms = clock_ms();

        arena_reset(&scratch);
        search.seen.points = trial->points;
        ok = search_propose(&scratch, &search, &batch, err);
        PUSH(&trial->arena, trial->rounds, trial->nrounds) =
            (struct round_time){trial->points.count, clock_ms() - start_ms};
        if (ok)
            observe(sim, &batch, budget, trial);
    }
    arena_free(&scratch);
    return ok;
}

static void write_trial(const struct simulation *sim, const struct trial *trial,
                        struct json_writer *json)
{
    struct value values[RECORDING_MAX_PARAMETERS];
    struct bindings config =
        config_at(sim, &trial->points, trial->best, values);

    json_object(json, NULL);
    json_member(json, "seed");
    text_printf(json->out, "%" PRIu64, trial->settings.seed);
    json_int(json, "tries", (int64_t)trial->points.count);
    if (!isnan(trial->costs[trial->best])) {
        json_number(json, "time_ms", trial->costs[trial->best]);
        json_int(json, "found_at", (int64_t)trial->best + 1);
        bindings_to_json(json, "config", &config);
    }
    if (sim->trace) {
        json_array(json, "tried");
        for (size_t i = 0; i < trial->points.count; i++) {
            config = config_at(sim, &trial->points, i, values);
            bindings_to_json(json, NULL, &config);
        }
        json_end_array(json);
    }
    if (sim->timing) {
        json_array(json, "rounds");
        for (size_t i = 0; i < trial->nrounds; i++) {
            json_object(json, NULL);
            json_int(json, "seen", (int64_t)trial->rounds[i].seen);
            json_figure(json, "propose_ms", trial->rounds[i].ms);
            json_end_object(json);
        }
        json_end_array(json);
    }
    json_end_object(json);
}

struct tally {
    double *fractions; /* one a seed; 0 if nothing worked */
    double mean, worst, mean_tries;
    size_t optimal;
    struct strings details; /* JSON */
};

static bool run_trials(const struct simulation *sim, struct tally *tally,
                       struct error *err)
{
    *tally = (struct tally){NEW(sim->arena, double, sim->nseeds), .worst = 1};
    for (size_t i = 0; i < sim->nseeds; i++) {
        struct trial trial = {.settings = sim->settings};
        struct text detail = {.arena = sim->arena};

        trial.settings.seed += i;
        if (!run_trial(sim, &trial, err)) {
            arena_free(&trial.arena);
            return false;
        }
        tally->fractions[i] =
            fmax(0, sim->optimum_ms / trial.costs[trial.best]);
        tally->mean += tally->fractions[i];
        tally->worst = fmin(tally->worst, tally->fractions[i]);
        tally->optimal += tally->fractions[i] == 1;
        tally->mean_tries += trial.points.count;
        write_trial(sim, &trial, &(struct json_writer){.out = &detail});
        strings_add(sim->arena, &tally->details, text_string(&detail));
        arena_free(&trial.arena);
    }
    tally->mean /= sim->nseeds;
    tally->mean_tries /= sim->nseeds;
    return true;
}

static void print_json(const struct simulation *sim, const struct tally *tally,
                       struct text *out)
{
    struct json_writer json = {.out = out, .pretty_depth = 2};

    json_object(&json, NULL);
    json_number(&json, "fraction_of_optimum", tally->mean);
    json_array(&json, "runs");
    for (size_t i = 0; i < sim->nseeds; i++)
        json_number(&json, NULL, tally->fractions[i]);
    json_end_array(&json);
    json_string(&json, "strategy", strategy_name(sim->settings.strategy));
    json_int(&json, "valid", (int64_t)sim->recording.nrows);
    json_number(&json, "optimum_ms", sim->optimum_ms);
    json_array(&json, "details");
    for (size_t i = 0; i < sim->nseeds; i++)
        json_raw(&json, NULL, tally->details.items[i]);
    json_end_array(&json);
    json_end_object(&json);
    text_char(out, '\n');
}

static void print_text(const struct simulation *sim, const struct tally *tally,
                       struct text *out)
{
    text_printable(out, sim->path, false);
    text_printf(out, ": %zu configurations, the best takes ",
                sim->recording.nrows);
    text_duration(out, sim->optimum_ms);
    text_printf(out,
                "\n%s, %.0f tries: %.3f of the optimum on average, %.3f at "
                "worst\nseeds that found the optimum: %zu of %zu\n",
                strategy_name(sim->settings.strategy), tally->mean_tries,
                tally->mean, tally->worst, tally->optimal, sim->nseeds);
}

bool simulate_command(struct arena *arena, const char *const *argv,
                      struct error *err)
{
    struct simulation sim = {.arena = arena};
    struct text out = {.arena = arena};
    struct tally tally;

    if (!read_options(&sim, argv, err) || !read_space(&sim, err))
        return false;
    sim.priors = NEW(arena, struct observations, sim.prior_paths.count + 1);
    for (size_t i = 0; i < sim.prior_paths.count; i++)
        if (!read_prior(&sim, sim.prior_paths.items[i], &sim.priors[i], err))
            return false;
    if (!run_trials(&sim, &tally, err))
        return false;
    (sim.json ? print_json : print_text)(&sim, &tally, &out);
    return file_output(NULL, text_bytes(&out), err);
}
