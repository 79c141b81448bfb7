#include "core/spec/reader.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_FINALISTS = 8,
    DEFAULT_COMPILE_TIMEOUT_S = 120,
    DEFAULT_RUN_TIMEOUT_S = 10,
    MAX_SAMPLES = 1000000,
};

static const char *const strategy_names[] = {"grid", "random", "genetic",
                                             "model"};

const char *strategy_name(enum strategy strategy)
{
    return strategy_names[strategy];
}

static bool strategy_parse(const char *name, enum strategy *strategy)
{
    for (size_t i = 0; i < COUNT(strategy_names); i++)
        if (strcmp(name, strategy_names[i]) == 0) {
            *strategy = (enum strategy)i;
            return true;
        }
    return false;
}

/* A number of at least 0 with `unit` after it, or NAN. */
static double parse_number(const char *text, const char *unit)
{
    char *end;
    double number = strtod(text, &end);

    if (!(isdigit((unsigned char)*text) || *text == '.') || end == text ||
        strcmp(end + strspn(end, " "), unit) != 0 || !isfinite(number))
        return NAN;
    return number;
}

static bool parse_count(const char *text, double least, double most,
                        size_t *count)
{
    double number = parse_number(text, "");

    if (!(number >= least && number <= most) || number != floor(number))
        return false;
    *count = (size_t)number;
    return true;
}

static bool parse_seconds(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},   {"ms", 1e-3}, {"s", 1},
                 {"m", 60}, {"min", 60},  {"h", 3600}};

    for (size_t i = 0; i < COUNT(units); i++) {
        double number = parse_number(text, units[i].name) * units[i].seconds;

        if (number > 0 && number <= 1e9) {
            *seconds = number;
            return true;
        }
    }
    return false;
}

static bool parse_budget(const char *text, struct search_settings *settings)
{
    double percent = parse_number(text, "%");

    settings->budget = 0;
    settings->budget_share = percent > 0 && percent <= 100 ? percent / 100 : 0;
    return settings->budget_share > 0 ||
           parse_count(text, 1, 1e15, &settings->budget);
}

static bool parse_seed(const char *text, uint64_t *seed)
{
    char *end;

    errno = 0;
    *seed = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

static const char seconds_wanted[] =
    "a time above 0: seconds, or as in 5m or 2h";

const char *search_setting_parse(struct search_settings *settings,
                                 const char *key, const char *text)
{
    const struct {
        const char *key;
        size_t *count;
        double least, most;
        const char *wanted;
    } counts[] = {
        {"patience", &settings->patience, 1, 1e9,
         "a whole number of 1 or more"},
        {"finalists", &settings->finalists, 1, 256,
         "a whole number from 1 to 256"},
        {"batch", &settings->batch, 8, 4096, "a whole number from 8 to 4096"},
        {"population", &settings->population, 2, 4096,
         "a whole number from 2 to 4096"},
        {"elite", &settings->elite, 1, 4096, "a whole number from 1 to 4096"},
    };

    for (size_t i = 0; i < COUNT(counts); i++)
        if (strcmp(key, counts[i].key) == 0)
            return parse_count(text, counts[i].least, counts[i].most,
                               counts[i].count)
                       ? NULL
                       : counts[i].wanted;
    if (strcmp(key, "strategy") == 0 &&
        !strategy_parse(text, &settings->strategy))
        return "grid, random, genetic or model";
    if (strcmp(key, "budget") == 0 && !parse_budget(text, settings))
        return "a whole number of 1 or more, or a share such as 5%";
    if (strcmp(key, "seed") == 0 && !parse_seed(text, &settings->seed))
        return "a whole number of 0 or more";
    if (strcmp(key, "time_limit") == 0 &&
        !parse_seconds(text, &settings->time_limit_s))
        return seconds_wanted;
    if (strcmp(key, "mutation") == 0) {
        settings->mutation = parse_number(text, "");
        if (!(settings->mutation > 0 && settings->mutation <= 1))
            return "a rate above 0 and at most 1";
    }
    return NULL;
}

/* A number's node holds its spelling, so both kinds read alike. */
static const char *spelling(const cJSON *node)
{
    return cJSON_IsString(node) || cJSON_IsNumber(node) ? node->valuestring
                                                        : "";
}

static bool read_search(const struct reader *r, const cJSON *node, bool later,
                        struct search_settings *settings)
{
    static const char *const keys[] = {
        "strategy",   "budget",     "seed",  "patience", "time_limit",
        "batch",      "population", "elite", "mutation", "first",
        "warm_start", "finalists",  NULL};
    static const char *const later_keys[] = {"finalists", NULL};
    const cJSON *member;
    bool warm = true;

    if (!node)
        return true;
    if (!document_check_keys(r->doc, node, later ? later_keys : keys, r->err) ||
        !document_bool(r->doc, node, "warm_start", &warm, r->err))
        return false;
    settings->cold = !warm;
    cJSON_ArrayForEach (member, node) {
        const char *wanted =
            search_setting_parse(settings, member->string, spelling(member));

        if (wanted)
            return fail_node(r, member, "'%s' must be %s", member->string,
                             wanted);
    }
    if (settings->population && settings->elite >= settings->population)
        return fail_node(r, json_get(node, "elite"),
                         "'elite' must be smaller than 'population'");
    return true;
}

static bool read_measure(const struct reader *r, const cJSON *node,
                         struct stage *stage)
{
    static const char *const keys[] = {"cache", "warmup", "samples", NULL};
    static const char *const caches[] = {"warm", "cold", NULL};
    bool on_gpu = stage->code.backend->takes & TAKES_GRID;
    struct measure_settings *measure = &stage->measure;
    int cache = 0;

    *measure = (struct measure_settings){.warmup = -1, .samples = -1};
    if (!node)
        return true;
    if (!document_check_keys(r->doc, node, keys + !on_gpu, r->err) ||
        !read_count(r, json_get(node, "warmup"), 0, MAX_SAMPLES,
                    &measure->warmup) ||
        !read_count(r, json_get(node, "samples"), 1, MAX_SAMPLES,
                    &measure->samples) ||
        !read_choice(r, json_get(node, "cache"), caches, &cache))
        return false;
    measure->cold_cache = cache == 1;
    return true;
}

static bool read_timeouts(const struct reader *r, const cJSON *node,
                          struct stage *stage)
{
    static const char *const keys[] = {"compile", "run", NULL};
    const cJSON *member;

    if (node && !document_check_keys(r->doc, node, keys, r->err))
        return false;
    cJSON_ArrayForEach (member, node) {
        double *seconds = strcmp(member->string, "run") == 0
                              ? &stage->run_timeout_s
                              : &stage->compile_timeout_s;

        if (!parse_seconds(spelling(member), seconds))
            return fail_node(r, member, "the '%s' timeout must be %s",
                             member->string, seconds_wanted);
    }
    return true;
}

static bool read_devices(const struct reader *r, const cJSON *node,
                         struct strings *devices)
{
    if (!cJSON_IsString(node) && !expect_list(r, node, SPEC_MAX_ITEMS))
        return false;
    FOR_EACH_ITEM (item, node) {
        if (!cJSON_IsString(item) || !*item->valuestring)
            return fail_node(r, item, "expected a device's name");
        split_devices(r->arena, item->valuestring, devices);
    }
    return true;
}

void default_settings(struct stage *stage)
{
    if (!stage->search.finalists)
        stage->search.finalists = DEFAULT_FINALISTS;
    if (!(stage->compile_timeout_s > 0))
        stage->compile_timeout_s = DEFAULT_COMPILE_TIMEOUT_S;
    if (!(stage->run_timeout_s > 0))
        stage->run_timeout_s = DEFAULT_RUN_TIMEOUT_S;
}

bool read_settings(const struct reader *r, const cJSON *object,
                   struct stage *stage)
{
    default_settings(stage);
    return read_search(r, json_get(object, "search"), stage->top,
                       &stage->search) &&
           read_measure(r, json_get(object, "measure"), stage) &&
           read_timeouts(r, json_get(object, "timeouts"), stage) &&
           read_devices(r, json_get(object, "devices"), &stage->devices);
}

static bool apply_search_options(const struct reader *r,
                                 struct search_settings *settings)
{
    const struct options *options = r->spec->options;
    const struct {
        const char *flag, *key, *text;
    } given[] = {
        {"--strategy", "strategy", options->strategy},
        {"--budget", "budget", options->budget},
        {"--seed", "seed", options->seed},
        {"--patience", "patience", options->patience},
        {"--time-limit", "time_limit", options->time_limit},
        {"--finalists", "finalists", options->finalists},
    };

    for (size_t i = 0; i < COUNT(given); i++) {
        const char *wanted =
            given[i].text
                ? search_setting_parse(settings, given[i].key, given[i].text)
                : NULL;

        if (wanted)
            return error_input(r->err, "%s must be %s, not '%s'", given[i].flag,
                               wanted, given[i].text);
    }
    return true;
}

bool finish_search(const struct reader *r, const cJSON *object,
                   struct stage *stage)
{
    const cJSON *node = json_get(object, "search");
    const cJSON *first = json_get(node, "first");
    struct search_settings *settings = &stage->search;
    struct strings names = {0};
    struct config_list list = {0};
    bool chosen = settings->strategy != STRATEGY_GRID ||
                  json_get(node, "strategy") || r->spec->options->strategy;

    if (!apply_search_options(r, settings))
        return false;
    if (!chosen && (settings->budget || settings->budget_share > 0 ||
                    settings->patience || settings->time_limit_s > 0))
        settings->strategy = STRATEGY_MODEL;
    if (!first)
        return true;
    for (size_t i = 0; i < stage->space.nparameters; i++)
        strings_add(r->arena, &names, stage->space.parameters[i].name);
    return read_config_list(r, first, &names, &list) &&
           resolve_configs(r, &list, &stage->space, &settings->first,
                           &settings->nfirst);
}
