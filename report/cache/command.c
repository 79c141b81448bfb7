/* ctuner cache. */
#include "backends/backends.h"
#include "core/base/flags.h"
#include "report/cache/units.h"
#include "report/cache/verbs.h"
#include "report/commands.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define VERB_LIST "stats, verify, gc, export or import"

enum {
    REPORT_FORMAT = 1
};

static const struct verb {
    const char *name;
    cache_verb *run;
    bool takes_file;
    const char *options[3]; /* beyond those of all verbs */
} verbs[] = {
    {"stats", cache_stats, false, {NULL}},
    {"verify", cache_verify, false, {"--repair"}},
    {"gc", cache_gc, false, {"--max-size", "--max-age", "--dry-run"}},
    {"export", cache_export, true, {"--no-artifacts"}},
    {"import", cache_import, true, {"--max-size"}},
};

static const struct verb *find_verb(const struct strings *words,
                                    struct error *err)
{
    if (!words->count) {
        (void)error_input(err, "say what to do: " VERB_LIST);
        return NULL;
    }
    for (size_t i = 0; i < COUNT(verbs); i++)
        if (strcmp(verbs[i].name, words->items[0]) == 0)
            return &verbs[i];
    (void)error_input(err, "unknown action '%s'; give " VERB_LIST,
                      words->items[0]);
    return NULL;
}

static bool check_options(const struct verb *verb, const struct flag *flag,
                          struct error *err)
{
    for (; flag->name; flag++) {
        bool allowed = flag->on ? !*flag->on : !*flag->text;

        for (size_t i = 0; i < COUNT(verb->options) && verb->options[i]; i++)
            allowed |= strcmp(verb->options[i], flag->name) == 0;
        if (!allowed)
            return error_input(err, "cache %s takes no %s", verb->name,
                               flag->name);
    }
    return true;
}

static bool open_store(struct cache_request *request, const struct verb *verb,
                       const char *cache, const struct strings *folders,
                       struct error *err)
{
    struct arena *arena = request->arena;
    const char *path = store_default_path(arena, cache);
    struct stat info;

    if (cache && folders->count)
        return error_input(err, "give --cache or -B: a run has its own store");
    if (folders->count > 1 && verb->run != cache_export)
        return error_input(err, "cache %s takes one -B", verb->name);
    request->nruns = folders->count;
    request->runs = NEW(arena, struct run, folders->count);
    for (size_t i = 0; i < folders->count; i++)
        if (!run_open(arena, folders->items[i], backends, &request->runs[i],
                      err))
            return false;
    request->store =
        folders->count ? request->runs->store : store_open(arena, path, NULL);
    if (folders->count)
        return true;
    if (stat(path, &info) == 0)
        return S_ISDIR(info.st_mode) ||
               error_input(err, "the store '%s' is not a folder", path);
    return (*path && (!cache || verb->run == cache_import)) ||
           error_input(err, "there is no store at '%s'", path);
}

static const struct verb *read_request(const char *const *argv,
                                       struct cache_request *request,
                                       struct error *err)
{
    enum {
        FOR_ALL_VERBS = 3
    };
    const char *cache = NULL, *size = NULL, *age = NULL;
    struct strings folders = {0};
    const struct flag flags[] = {
        {"--cache", .text = &cache},
        {"-B", .list = &folders},
        {"--json", .on = &request->as_json},
        {"--max-size", .text = &size},
        {"--max-age", .text = &age},
        {"--dry-run", .on = &request->dry_run},
        {"--repair", .on = &request->repair},
        {"--no-artifacts", .on = &request->no_artifacts},
        {0},
    };
    struct operands operands;
    struct strings *words = &operands.words;
    const struct verb *verb;

    if (!flags_parse(request->arena, argv, flags, &operands, err) ||
        !(verb = find_verb(words, err)))
        return NULL;
    strings_add_all(request->arena, words, &operands.rest);
    if (words->count != 1U + verb->takes_file) {
        (void)error_input(err, "cache %s takes %s file", verb->name,
                          verb->takes_file ? "one" : "no");
        return NULL;
    }
    request->file = words->items[1];

    bool ok = check_options(verb, flags + FOR_ALL_VERBS, err) &&
              size_parse("--max-size", size, &request->max_bytes, err) &&
              age_parse("--max-age", age, &request->max_age_s, err) &&
              open_store(request, verb, cache, &folders, err);
    return ok ? verb : NULL;
}

bool cache_command(struct arena *arena, const char *const *argv,
                   struct error *err)
{
    struct text text = {.arena = arena}, figures = {.arena = arena};
    struct json_writer json = {.out = &figures, .pretty_depth = 2};
    struct cache_request request = {.arena = arena,
                                    .max_bytes = INFINITY,
                                    .max_age_s = INFINITY,
                                    .text = &text,
                                    .json = &json};
    const struct verb *verb = read_request(argv, &request, err);

    if (!verb)
        return false;
    signal(SIGXFSZ, SIG_IGN);
    json_object(&json, NULL);
    json_int(&json, "format", REPORT_FORMAT);
    json_string(&json, "store",
                path_folder(arena, request.store->roots.items[0]));

    bool ok = verb->run(&request, err);
    if (!ok && *err->text)
        return false;
    json_end_object(&json);
    text_char(&figures, '\n');

    bool piped = verb->run == cache_export && strcmp(request.file, "-") == 0;
    fputs(text_string(request.as_json ? &figures : &text),
          piped ? stderr : stdout);
    return ok;
}
