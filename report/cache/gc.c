/* ctuner cache gc. Artifacts go before logs: a compile gives an artifact back,
 * while a timing needs its device again. */
#include "core/base/clock.h"
#include "core/store/use.h"
#include "report/cache/inventory.h"
#include "report/cache/lines.h"
#include "report/cache/units.h"
#include "report/cache/verbs.h"
#include "report/plural.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* A younger file that no record names may still be on its way in. */
static const double LITTER_AGE_S = 60 * 60;

struct suspect {
    struct item item;
    bool named;
    bool needed; /* by a running build, or named by a log that is */
};

struct sweep {
    const struct cache_request *request;
    struct suspect *suspects;
    size_t count;
    struct map artifacts;
    double now_s, busy_since_s;
    uint64_t bytes, freed;
    size_t removed[ITEM_KINDS], spared;
};

static void list_suspects(struct sweep *sweep)
{
    struct arena *arena = sweep->request->arena;
    struct inventory all =
        inventory_take(arena, sweep->request->store->roots.items[0]);

    sweep->suspects = NEW(arena, struct suspect, all.count + 1);
    sweep->count = all.count;
    for (size_t i = 0; i < all.count; i++) {
        const struct item *item = &all.items[i];

        sweep->suspects[i] = (struct suspect){
            *item, .named = item->kind == ITEM_LOG || item->kind == ITEM_MEMO,
            .needed = item->changed_s >= sweep->busy_since_s};
        sweep->bytes += item->size;
        if (item->kind == ITEM_ARTIFACT)
            map_put(&sweep->artifacts, item->key, &sweep->suspects[i]);
    }
}

static void note_freed(struct sweep *sweep, struct item *item, uint64_t bytes)
{
    item->size -= bytes;
    sweep->bytes -= bytes;
    sweep->freed += bytes;
}

/* Marks the log's artifacts, and drops its useless lines. */
static bool read_log(struct sweep *sweep, struct suspect *log,
                     struct error *err)
{
    struct arena arena = {0};
    struct lines lines;
    bool ok = lines_read(&arena, log->item.path, &lines, err);
    uint64_t size = 0;

    for (size_t i = 0; i < lines.count; i++) {
        struct suspect *artifact;
        struct key key;

        size += lines.items[i].size + 1;
        if (line_artifact(lines.items[i], &key) &&
            (artifact = map_get(&sweep->artifacts, key))) {
            artifact->needed |= log->needed;
            artifact->named = true;
        }
    }
    if (ok && size < log->item.size && !log->needed) {
        ok = sweep->request->dry_run || log_compact(log->item.path, err);
        note_freed(sweep, &log->item, log->item.size - size);
    }
    arena_free(&arena);
    return ok;
}

static bool is_stale(const struct sweep *sweep, const struct suspect *suspect)
{
    double age_s = fmax(sweep->now_s - suspect->item.changed_s, 0);

    if (!suspect->named && age_s > LITTER_AGE_S)
        return true;
    return suspect->item.kind != ITEM_UNFINISHED &&
           age_s >= sweep->request->max_age_s;
}

static int compare_doubles(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_suspects(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;
    int order = (a->item.kind == ITEM_LOG) - (b->item.kind == ITEM_LOG);

    if (!order)
        order = compare_doubles(a->item.changed_s, b->item.changed_s);
    return order ? order : key_compare(a->item.key, b->item.key);
}

static bool discard(struct sweep *sweep, struct suspect *suspect,
                    struct error *err)
{
    struct item *item = &suspect->item;

    if (suspect->needed) {
        sweep->spared++;
        return true;
    }
    sweep->removed[item->kind]++;
    note_freed(sweep, item, item->size);
    if (sweep->request->dry_run)
        return true;
    if (item->kind == ITEM_LOG)
        return log_remove(item->path, err);
    return unlink(item->path) == 0 || errno == ENOENT ||
           error_system(err, "cannot remove '%s'", item->path);
}

static bool sweep_store(struct sweep *sweep, struct error *err)
{
    list_suspects(sweep);

    struct suspect *first = sweep->suspects, *end = first + sweep->count;
    for (struct suspect *it = first; it < end; it++)
        if (it->item.kind == ITEM_LOG && !read_log(sweep, it, err))
            return false;
    qsort(first, sweep->count, sizeof *first, compare_suspects);
    for (struct suspect *it = first; it < end; it++)
        if (is_stale(sweep, it) && !discard(sweep, it, err))
            return false;
    for (struct suspect *it = first;
         it < end && (double)sweep->bytes > sweep->request->max_bytes; it++)
        if (!is_stale(sweep, it) && it->item.kind != ITEM_UNFINISHED &&
            !discard(sweep, it, err))
            return false;
    return true;
}

static void report(const struct sweep *sweep)
{
    const struct cache_request *request = sweep->request;
    struct arena *arena = request->arena;
    struct json_writer *json = request->json;

    json_bool(json, "dry_run", request->dry_run);
    json_int(json, "removed_logs", (int64_t)sweep->removed[ITEM_LOG]);
    json_int(json, "removed_artifacts", (int64_t)sweep->removed[ITEM_ARTIFACT]);
    json_int(json, "freed_bytes", (int64_t)sweep->freed);
    json_int(json, "bytes", (int64_t)sweep->bytes);
    json_int(json, "in_use", (int64_t)sweep->spared);
    text_printf(request->text, "%s %s and %s: %s freed, %s left\n",
                request->dry_run ? "would remove" : "removed",
                count_text(arena, sweep->removed[ITEM_LOG], "log"),
                count_text(arena, sweep->removed[ITEM_ARTIFACT], "artifact"),
                size_text(arena, sweep->freed), size_text(arena, sweep->bytes));
    if (sweep->spared)
        text_printf(request->text, "kept %s that a running build may need\n",
                    count_text(arena, sweep->spared, "file"));
}

bool cache_gc(const struct cache_request *request, struct error *err)
{
    struct store *store = request->store;
    struct sweep sweep = {.request = request,
                          .artifacts = {.arena = request->arena}};
    bool ok = true;

    if (file_exists(store->roots.items[0])) {
        if (!store_hold(store, &sweep.busy_since_s, err))
            return false;
        sweep.now_s = clock_date_s();
        ok = sweep_store(&sweep, err);
        store_release(store);
    }
    report(&sweep);
    return ok;
}
