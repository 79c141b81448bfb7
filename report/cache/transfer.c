/* ctuner cache export, and import. */
#include "core/run/gather.h"
#include "core/run/history_log.h"
#include "report/cache/archive.h"
#include "report/cache/inventory.h"
#include "report/cache/units.h"
#include "report/cache/verbs.h"
#include "report/plural.h"
#include "report/warning.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* An archive that comes through a pipe is held in memory. */
#define PIPE_LIMIT ((size_t)1 << 30)

struct used_log {
    struct key name;
    struct lines lines;
};

struct used_artifact {
    struct key key;
    struct store *store;
};

/* What runs look up on the way to their results. */
struct usage {
    struct arena *arena;
    struct store *store;
    struct map seen, by_name;
    struct used_log **logs;
    size_t nlogs;
    struct used_artifact *artifacts;
    size_t nartifacts;
};

static bool is_new(struct usage *usage, struct key key)
{
    size_t before = usage->seen.count;

    map_put(&usage->seen, key, usage);
    return usage->seen.count > before;
}

static void note_use(void *context, struct key name, struct bytes line)
{
    struct usage *usage = context;
    struct used_log *log = map_get(&usage->by_name, name);
    struct key id = key_of(line.data, line.size), artifact;

    if (!is_new(usage, (struct key){id.high ^ name.high, id.low ^ name.low}))
        return;
    if (!log) {
        log = NEW(usage->arena, struct used_log, 1);
        log->name = name;
        map_put(&usage->by_name, name, log);
        PUSH(usage->arena, usage->logs, usage->nlogs) = log;
    }
    line.data = arena_copy(usage->arena, line.data, line.size);
    PUSH(usage->arena, log->lines.items, log->lines.count) = line;
    if (line_artifact(line, &artifact) && is_new(usage, artifact))
        PUSH(usage->arena, usage->artifacts, usage->nartifacts) =
            (struct used_artifact){artifact, usage->store};
}

static void note_hint(void *context, struct job *job,
                      const struct course *course)
{
    (void)context;
    history_use(job, course);
}

static bool trace_run(struct usage *usage, struct run *run, struct error *err)
{
    struct results results;
    struct gathering gathering = gathering_start(run, usage->arena, &results);

    gathering.visit = note_hint;
    usage->store = run->store;
    run->store->on_use = note_use;
    run->store->context = usage;

    bool ok = gather_rest(&gathering, err);
    run->store->on_use = NULL;
    if (ok && !results.complete)
        warning("the run in '%s' has work left, which the archive lacks",
                run->folder);
    return ok;
}

/* One that is lost or damaged is left out. */
static bool pack_artifact(struct packer *packer, struct store *store,
                          struct key key, struct error *err)
{
    struct arena arena = {0};
    const char *path = store_find_artifact(store, &arena, key);
    struct bytes content;
    bool ok = !path || !file_map(&arena, path, &content) ||
              packer_add_artifact(packer, key, content, err);

    arena_free(&arena);
    return ok;
}

static bool pack_runs(const struct cache_request *request,
                      struct packer *packer, struct error *err)
{
    struct arena *arena = request->arena;
    struct usage usage = {
        .arena = arena, .seen = {.arena = arena}, .by_name = {.arena = arena}};

    for (size_t i = 0; i < request->nruns; i++)
        if (!trace_run(&usage, &request->runs[i], err))
            return false;
    for (size_t i = 0; i < usage.nlogs; i++)
        if (!packer_add_log(packer, usage.logs[i]->name, &usage.logs[i]->lines,
                            err))
            return false;
    for (size_t i = 0; i < usage.nartifacts && !request->no_artifacts; i++)
        if (!pack_artifact(packer, usage.artifacts[i].store,
                           usage.artifacts[i].key, err))
            return false;
    return true;
}

static bool pack_log(struct packer *packer, const struct item *log,
                     struct error *err)
{
    struct arena arena = {0};
    struct lines lines;
    bool ok = lines_read(&arena, log->path, &lines, err) &&
              packer_add_log(packer, log->key, &lines, err);

    arena_free(&arena);
    return ok;
}

static bool pack_store(const struct cache_request *request,
                       struct packer *packer, struct error *err)
{
    struct inventory all =
        inventory_take(request->arena, request->store->roots.items[0]);

    for (size_t i = 0; i < all.count; i++) {
        const struct item *item = &all.items[i];

        if (item->kind == ITEM_LOG && !pack_log(packer, item, err))
            return false;
        if (item->kind == ITEM_ARTIFACT && !request->no_artifacts &&
            !pack_artifact(packer, request->store, item->key, err))
            return false;
    }
    return true;
}

static void report_contents(const struct cache_request *request,
                            const char *verb, const struct contents *contents)
{
    struct arena *arena = request->arena;

    json_int(request->json, "logs", (int64_t)contents->logs);
    json_int(request->json, "records", (int64_t)contents->records);
    json_int(request->json, "artifacts", (int64_t)contents->artifacts);
    json_int(request->json, "bytes", (int64_t)contents->bytes);
    text_printf(request->text, "%s %s and %s, %s unpacked\n", verb,
                count_text(arena, contents->records, "record"),
                count_text(arena, contents->artifacts, "artifact"),
                size_text(arena, contents->bytes));
}

bool cache_export(const struct cache_request *request, struct error *err)
{
    struct packer *packer = packer_start(request->arena, request->file, err);
    struct contents contents;

    if (!packer ||
        !(request->nruns ? pack_runs : pack_store)(request, packer, err) ||
        !packer_finish(packer, &contents, err))
        return false;
    report_contents(request, "exported", &contents);
    return true;
}

static bool load(struct arena *arena, const char *file, struct bytes *content,
                 struct error *err)
{
    const char *path = strcmp(file, "-") == 0 ? "/dev/stdin" : file;
    struct stat info;

    return (stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
            file_map(arena, path, content)) ||
           file_read(arena, path, PIPE_LIMIT, content, err);
}

bool cache_import(const struct cache_request *request, struct error *err)
{
    struct arena *arena = request->arena;
    struct unpacking job = {
        .name = request->file,
        .size_limit = isinf(request->max_bytes)
                          ? ARCHIVE_SIZE_LIMIT
                          : (uint64_t)fmin(request->max_bytes, 0x1p62)};

    if (!load(arena, request->file, &job.archive, err))
        return false;
    if (!archive_unpack(&job, err)) {
        error_note(err, "nothing was imported");
        return false;
    }
    job.root = request->store->roots.items[0];
    if (!archive_unpack(&job, err))
        return false;
    report_contents(request, "read", &job.found);
    json_int(request->json, "new_records", (int64_t)job.added.records);
    json_int(request->json, "new_artifacts", (int64_t)job.added.artifacts);
    text_printf(request->text, "new to the store: %s and %s\n",
                count_text(arena, job.added.records, "record"),
                count_text(arena, job.added.artifacts, "artifact"));
    return true;
}
