/* ctuner cache stats, and verify. */
#include "report/cache/inventory.h"
#include "report/cache/lines.h"
#include "report/cache/units.h"
#include "report/cache/verbs.h"
#include "report/plural.h"

#include <errno.h>
#include <unistd.h>

struct census {
    size_t files[ITEM_KINDS], records;
    uint64_t bytes[ITEM_KINDS], all_bytes;
    size_t damaged_records, damaged_artifacts;
    struct item *damaged;
    size_t ndamaged;
};

static bool count_records(const struct item *log, struct census *census,
                          bool *damaged, struct error *err)
{
    struct arena arena = {0};
    struct lines lines;
    bool ok = lines_read(&arena, log->path, &lines, err);

    census->records += lines.count;
    census->damaged_records += lines.damaged;
    *damaged = lines.damaged > 0;
    arena_free(&arena);
    return ok;
}

static bool take_census(const struct cache_request *request,
                        bool read_artifacts, struct census *census,
                        struct error *err)
{
    struct inventory all =
        inventory_take(request->arena, request->store->roots.items[0]);

    *census = (struct census){0};
    for (const struct item *item = all.items; all.count--; item++) {
        bool damaged = item->kind == ITEM_ARTIFACT && read_artifacts &&
                       artifact_is_damaged(item);

        census->damaged_artifacts += damaged;
        census->files[item->kind]++;
        census->bytes[item->kind] += item->size;
        census->all_bytes += item->size;
        if (item->kind == ITEM_LOG &&
            !count_records(item, census, &damaged, err))
            return false;
        if (damaged)
            PUSH(request->arena, census->damaged, census->ndamaged) = *item;
    }
    return true;
}

static void add_counts(struct json_writer *json, const struct census *census)
{
    json_int(json, "logs", (int64_t)census->files[ITEM_LOG]);
    json_int(json, "records", (int64_t)census->records);
    json_int(json, "artifacts", (int64_t)census->files[ITEM_ARTIFACT]);
}

bool cache_stats(const struct cache_request *request, struct error *err)
{
    struct arena *arena = request->arena;
    struct text *out = request->text;
    struct census census;

    if (!take_census(request, false, &census, err))
        return false;

    const uint64_t *bytes = census.bytes;
    add_counts(request->json, &census);
    json_int(request->json, "log_bytes", (int64_t)bytes[ITEM_LOG]);
    json_int(request->json, "artifact_bytes", (int64_t)bytes[ITEM_ARTIFACT]);
    json_int(request->json, "bytes", (int64_t)census.all_bytes);
    text_add(out, "store      ");
    text_printable(out, path_folder(arena, request->store->roots.items[0]),
                   false);
    text_printf(out, "\nrecords    %zu in %s, %s\n", census.records,
                count_text(arena, census.files[ITEM_LOG], "log"),
                size_text(arena, bytes[ITEM_LOG]));
    text_printf(out, "artifacts  %zu, %s\n", census.files[ITEM_ARTIFACT],
                size_text(arena, bytes[ITEM_ARTIFACT]));
    text_printf(out, "in all     %s\n", size_text(arena, census.all_bytes));
    return true;
}

static bool repair(const struct item *item, struct error *err)
{
    if (item->kind == ITEM_LOG)
        return log_compact(item->path, err);
    /* A build may have put a sound copy there meanwhile. */
    return !artifact_is_damaged(item) || unlink(item->path) == 0 ||
           errno == ENOENT ||
           error_system(err, "cannot remove '%s'", item->path);
}

static void report_damage(const struct cache_request *request,
                          const struct census *census)
{
    struct arena *arena = request->arena;
    struct json_writer *json = request->json;
    struct text *out = request->text;

    add_counts(json, census);
    json_int(json, "damaged_records", (int64_t)census->damaged_records);
    json_int(json, "damaged_artifacts", (int64_t)census->damaged_artifacts);
    json_bool(json, "repaired", request->repair && census->ndamaged);
    json_array(json, "damaged_files");
    for (size_t i = 0; i < census->ndamaged; i++) {
        json_string(json, NULL, census->damaged[i].path);
        text_add(out, "damaged: ");
        text_printable(out, census->damaged[i].path, false);
        text_char(out, '\n');
    }
    json_end_array(json);
    text_printf(
        out, "%s and %s are sound\n",
        count_text(arena, census->records, "record"),
        count_text(arena,
                   census->files[ITEM_ARTIFACT] - census->damaged_artifacts,
                   "artifact"));
    if (census->ndamaged)
        text_printf(out, "%s and %s %s\n",
                    count_text(arena, census->damaged_records, "record"),
                    count_text(arena, census->damaged_artifacts, "artifact"),
                    request->repair ? "were damaged, and are removed"
                                    : "are damaged: a run redoes their work, "
                                      "and --repair removes them");
}

bool cache_verify(const struct cache_request *request, struct error *err)
{
    struct census census;

    if (!take_census(request, true, &census, err))
        return false;
    for (size_t i = 0; request->repair && i < census.ndamaged; i++)
        if (!repair(&census.damaged[i], err))
            return false;
    report_damage(request, &census);
    return !census.ndamaged || request->repair || error_job(err, "%s", "");
}
