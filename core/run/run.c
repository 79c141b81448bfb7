#include "core/run/run.h"

#include <stdlib.h>
#include <string.h>

#define INPUTS_FILE RUN_FOLDER "/" RUN_INPUTS_NAME
#define STORE_PIN "run/store"

const char *run_path(const struct run *run, const char *format, ...)
{
    struct text path = {.arena = run->arena};
    va_list args;

    text_printf(&path, "%s/" RUN_STATE "/", run->folder);
    va_start(args, format);
    text_vprintf(&path, format, args);
    va_end(args);
    return path.data;
}

static bool parse_request(struct arena *arena, const char *folder,
                          const struct request *request,
                          const struct backend *const *backends,
                          struct run *run, struct error *err)
{
    static const char *const no_words[] = {NULL};

    *run = (struct run){.arena = arena, .folder = folder, .request = *request};
    return options_parse(arena,
                         request->argv.count ? request->argv.items : no_words,
                         request->working_folder, backends, &run->options, err);
}

/* The writable store, then the read-only ones. */
static struct strings choose_stores(const struct run *run)
{
    const struct options *options = &run->options;
    const char *path = options->cache, *variable = getenv("CTUNER_CACHE");
    struct strings stores = {0};

    /* `CTUNER_CACHE=x ctuner-gen && ninja` sets it for the first alone. */
    if (!path && (!variable || !*variable))
        path = run->request.cache_variable;
    strings_add(run->arena, &stores, store_default_path(run->arena, path));
    strings_add_all(run->arena, &stores, &options->shared_caches);
    for (size_t i = 0; i < stores.count; i++)
        stores.items[i] =
            path_join(run->arena, options->working_folder, stores.items[i]);
    return stores;
}

static void open_store(struct run *run, const struct strings *stores)
{
    struct strings shared = {stores->items + 1, stores->count - 1};

    run->store = store_open(run->arena, stores->items[0], &shared);
}

static const char *memo_folder(const struct run *run)
{
    return path_join(run->arena, run->store->roots.items[0], "memo");
}

static void pin_stores(const struct run *run, const struct strings *stores)
{
    struct text paths = {.arena = run->arena};

    for (size_t i = 0; i < stores->count; i++)
        text_append(&paths, stores->items[i], strlen(stores->items[i]) + 1);
    inputs_pin(run->inputs, STORE_PIN, text_bytes(&paths));
}

static bool load_spec(struct run *run, const struct backend *const *backends,
                      struct error *err)
{
    run->headers = header_cache_new(run->arena, inputs_folder(run->inputs));
    return spec_load(run->arena, &run->options, backends, run->inputs,
                     &run->spec, err);
}

bool run_read(struct arena *arena, const char *folder,
              const struct request *request,
              const struct backend *const *backends, struct run *run,
              struct error *err)
{
    if (!parse_request(arena, folder, request, backends, run, err))
        return false;

    struct strings stores = choose_stores(run);
    open_store(run, &stores);
    run->inputs = inputs_new(arena, spec_folder(arena, &run->options),
                             run->options.count ? NULL : memo_folder(run));
    pin_stores(run, &stores);
    return load_spec(run, backends, err);
}

bool run_save(const struct run *run, struct error *err)
{
    return inputs_save(run->inputs,
                       path_join(run->arena, run->folder, INPUTS_FILE), err);
}

static bool recall_stores(struct run *run, struct error *err)
{
    struct strings stores = {0};
    struct bytes paths;

    if (!inputs_recall(run->inputs, STORE_PIN, &paths) || !paths.size)
        return error_job(err, "the plan is damaged; run ctuner-gen again");
    for (size_t at = 0; at < paths.size; at += strlen(paths.data + at) + 1)
        strings_add(run->arena, &stores, paths.data + at);
    open_store(run, &stores);
    inputs_use_memos(run->inputs, memo_folder(run));
    return true;
}

bool run_open(struct arena *arena, const char *folder,
              const struct backend *const *backends, struct run *run,
              struct error *err)
{
    return run_open_copy(arena, folder, RUN_FOLDER, backends, run, err);
}

bool run_open_copy(struct arena *arena, const char *folder, const char *copy,
                   const struct backend *const *backends, struct run *run,
                   struct error *err)
{
    const char *real = path_real(arena, folder);
    struct request request;

    if (!request_load_copy(arena, real ? real : folder, copy, &request, err) ||
        !parse_request(arena, real, &request, backends, run, err))
        return false;
    run->owner = run_owner(real);
    run->inputs = inputs_new(arena, spec_folder(arena, &run->options), NULL);
    return inputs_load(
               run->inputs,
               arena_printf(arena, "%s/%s/" RUN_INPUTS_NAME, real, copy),
               err) &&
           recall_stores(run, err) && load_spec(run, backends, err) &&
           run_find_devices(run, err) && run_identify(run, err);
}
