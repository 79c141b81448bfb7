#include "report/export/export.h"

#include "core/spec/perf_config.h"
#include "report/export/c_text.h"
#include "report/warning.h"

#include <string.h>

static const char *device_of(const struct tuned *tuned)
{
    return tuned->result->device;
}

static bool has_value(struct arena *arena, const struct bindings *problem,
                      const char *name, const char *text)
{
    const struct value *value = bindings_get(problem, name);

    return value && (!value_compare(*value, value_from_text(arena, text)) ||
                     !value_compare(*value, value_string(text)));
}

/* Each --problem is NAME=VALUE, or several with commas or spaces between. */
static bool is_chosen(const struct request *request, const struct tuned *tuned,
                      bool *chosen, struct error *err)
{
    *chosen = !request->device || strcasestr(device_of(tuned), request->device);
    for (size_t i = 0; i < request->problems.count; i++) {
        char *list = arena_strdup(request->arena, request->problems.items[i]);
        char *rest;

        for (char *pair = strtok_r(list, ", ", &rest); pair;
             pair = strtok_r(NULL, ", ", &rest)) {
            char *sign = strchr(pair, '=');

            if (!sign)
                return error_input(err, "--problem takes NAME=VALUE, not '%s'",
                                   pair);
            *sign = '\0';
            *chosen &= has_value(request->arena, &tuned->result->problem, pair,
                                 sign + 1);
        }
    }
    return true;
}

static bool load_file(struct request *request, const char *path,
                      struct error *err)
{
    struct results *results = NEW(request->arena, struct results, 1);

    if (!results_read(request->arena, path, results, err))
        return false;

    const struct stage_result *stage = results_last(results);
    const struct rules *rules = rules_read(request->arena, path, stage, err);

    for (size_t i = 0; rules && i < stage->nproblems; i++) {
        struct tuned tuned = {results, stage, &stage->problems[i], path, rules};
        bool chosen;

        if (!is_chosen(request, &tuned, &chosen, err))
            return false;
        if (chosen)
            PUSH(request->arena, request->tuned, request->ntuned) = tuned;
    }
    return rules != NULL;
}

/* One name may be part of another, as "A100" is of "A1000". */
static void prefer_exact_device(struct request *request)
{
    size_t kept = 0;

    for (size_t i = 0; request->device && i < request->ntuned; i++)
        if (!strcmp(device_of(&request->tuned[i]), request->device))
            request->tuned[kept++] = request->tuned[i];
    if (kept)
        request->ntuned = kept;
}

bool export_load(struct request *request, struct error *err)
{
    for (size_t i = 0; i < request->files.count; i++)
        if (!load_file(request, request->files.items[i], err))
            return false;
    prefer_exact_device(request);
    request->nchosen = request->ntuned;
    return request->ntuned ||
           error_input(err, "%s has no problem%s", request->files.items[0],
                       request->device || request->problems.count
                           ? " that --problem and --device allow"
                           : "");
}

static void name_loser(struct arena *arena, const struct tuned *tuned)
{
    const struct problem_result *result = tuned->result;
    const char *cause = result->error ? result->error : result->skipped;

    if (!cause)
        cause = "no candidate worked";
    warning("%s: the problem%s%s has no winner: %.*s", tuned->path,
            result->problem.count ? " " : "",
            result->problem.count ? bindings_describe(arena, &result->problem)
                                  : "",
            (int)strcspn(cause, "\n"), cause);
}

bool request_keep_winners(struct request *request, struct error *err)
{
    size_t kept = 0;

    for (size_t i = 0; i < request->ntuned; i++) {
        struct tuned tuned = request->tuned[i];

        if (!tuned.results->complete)
            return error_job(err,
                             "%s: this run has not ended; finish it with "
                             "ninja",
                             tuned.path);
        if (tuned.result->has_best && !tuned.result->error)
            request->tuned[kept++] = tuned;
        else
            name_loser(request->arena, &tuned);
    }
    request->ntuned = kept;
    return kept || error_job(err, "there is no winner to export");
}

bool request_one_device(const struct request *request, struct error *err)
{
    const char *first = device_of(&request->tuned[0]);

    for (size_t i = 1; i < request->ntuned; i++)
        if (strcmp(first, device_of(&request->tuned[i])) != 0)
            return error_input(err,
                               "the results are from both '%s' and '%s'; "
                               "choose one with --device",
                               first, device_of(&request->tuned[i]));
    return true;
}

static bool expand_config(const struct request *request,
                          const struct bindings *fields, const char **text,
                          struct error *err)
{
    struct source source = {"--config", request->config,
                            strlen(request->config)};
    struct names *names = names_new(request->arena);

    for (size_t i = 0; i < fields->count; i++)
        names_add(names, fields->names[i]);

    const struct template *template =
        template_parse(request->arena, names, request->config,
                       (struct origin){.source = &source}, NULL, err);
    struct env env = env_new(request->arena, names);

    env_bind(&env, fields);
    return template && template_expand(template, &env, NULL, text, err);
}

bool request_perf_config(const struct request *request,
                         const struct label *config, const char **text,
                         struct error *err)
{
    struct text joined = {.arena = request->arena};

    if (request->config)
        return expand_config(request, &config->fields, text, err);
    *text = config->text ? config->text
                         : perf_config_print(request->arena, &config->fields);
    if (*text)
        return true;
    for (size_t i = 0; i < config->fields.count; i++) {
        text_add(&joined, i ? "," : "");
        value_print(&joined, config->fields.values[i]);
    }
    *text = text_string(&joined);
    return true;
}

const char *request_name(const struct request *request)
{
    const char *name =
        request->name ? request->name : request->tuned[0].results->name;

    return c_identifier(request->arena, name && *name ? name : "tuned", NULL);
}
