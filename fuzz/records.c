/* A store's log. The input is a log as it is, and each of its lines is also
 * given a key and a checksum, so that the readers of records see it. */
#include "core/store/records.h"
#include "fuzz/target.h"
#include "report/cache/lines.h"

static const struct key name = {1, 2};
static char folder[] = "/tmp/ctuner-fuzz-XXXXXX";

static void remove_folder(void)
{
    tree_remove(folder);
}

static void add_record(struct text *log, struct key key, struct bytes json)
{
    size_t start = log->size + 1;

    text_printf(log, "\n%s ", key_hex(key).text);
    text_append(log, json.data, json.size);
    text_char(log, ' ');
    text_append(log, key_hex(key_of(log->data + start, log->size - start)).text,
                16);
}

static struct bytes make_log(struct arena *arena, struct bytes input)
{
    struct text log = {.arena = arena};

    text_append(&log, input.data, input.size);
    for (const char *line = input.data; *line;) {
        size_t size = strcspn(line, "\n");

        add_record(&log, name, (struct bytes){line, size});
        line += size + (line[size] == '\n');
    }
    return text_bytes(&log);
}

static void read_records(struct arena *arena, struct log *log)
{
    struct header_cache headers = header_cache_new(arena, folder);
    struct compile_record compile;
    struct expected_record expected;
    struct timing_record timing;
    struct race_record race;
    struct round_record round;

    compile_find(log, &headers, arena, name, 1, &compile);
    headers_mismatch(log, &headers, name);
    expected_find(log, arena, name, 1, &expected);
    if (timing_find(log, arena, name, (struct demand){1, 0}, &timing))
        REQUIRE(timing.verdict.status != STATUS_OK || timing.time_ms > 0);
    if (race_find(log, arena, name, 1, &race))
        REQUIRE(!race.beaten || race.nentries);
    round_find(log, arena, name, &round);
}

/* A list of headers must reach no real file. */
bool __wrap_file_hash(const char *path, struct key *key, struct error *err)
{
    (void)err;
    *key = (struct key){0, strlen(path) % 2};
    return true;
}

static void fuzz(struct arena *arena, struct bytes input, struct error *err)
{
    static bool has_folder;
    struct bytes text = make_log(arena, input);
    struct lines lines = lines_split(arena, text);
    struct lines again = lines_split(arena, lines_join(arena, &lines));
    struct key artifact;

    REQUIRE(again.count == lines.count && !again.damaged && !again.repeated);
    for (size_t i = 0; i < lines.count; i++)
        line_artifact(lines.items[i], &artifact);
    if (!has_folder)
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    has_folder = true;

    struct store *store = store_open(arena, folder, NULL);
    const char *path = store_path(arena, store->roots.items[0], "logs", name);
    unlink(path);
    REQUIRE(file_write(path, text, err));
    /* Often enough that the log is both scanned and indexed. */
    for (int i = 0; i < 3; i++)
        read_records(arena, store_log(store, name));
}
