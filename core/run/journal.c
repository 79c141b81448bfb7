#include "core/run/journal.h"

#include "core/base/clock.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static const char *batch_path(struct arena *arena, const char *folder,
                              size_t job, int round)
{
    return arena_printf(arena, "%s/" RUN_STATE "/batch%zu.%d", folder, job,
                        round);
}

/* A count, where each configuration starts and the last ends, then the JSON. */
bool batch_write(const struct job *job, int round,
                 const struct value *const *configs, size_t count,
                 struct error *err)
{
    struct arena arena = {0};
    struct text text = {.arena = &arena};
    uint64_t *head = NEW(&arena, uint64_t, count + 2);

    text_append(&text, head, (count + 2) * sizeof *head);
    head[0] = count;
    for (size_t i = 0; i < count; i++) {
        struct value list = {.kind = VALUE_LIST,
                             .count = (uint32_t)job->stage->space.nparameters,
                             .items = configs[i]};

        head[i + 1] = text.size;
        value_to_json(&(struct json_writer){.out = &text}, NULL, list);
    }
    head[count + 1] = text.size;
    memcpy(text.data, head, (count + 2) * sizeof *head);

    bool ok =
        file_write(batch_path(&arena, job->run->folder, job->index, round),
                   text_bytes(&text), err);
    arena_free(&arena);
    return ok;
}

bool batch_read(struct arena *arena, const char *folder, size_t job, int round,
                size_t slot, const cJSON **values)
{
    struct bytes file;

    if (!file_map(arena, batch_path(arena, folder, job, round), &file) ||
        file.size / sizeof(uint64_t) < slot + 3)
        return false;

    const uint64_t *head = (const uint64_t *)file.data;
    uint64_t start = head[slot + 1], end = head[slot + 2];
    if (slot >= head[0] || start > end || end > file.size)
        return false;
    *values = json_parse(arena, (struct bytes){file.data + start, end - start});
    return *values != NULL;
}

const struct value *batch_config(const struct job *job, const cJSON *values)
{
    struct value list;

    if (!value_from_json(job->arena, values, &list) ||
        list.kind != VALUE_LIST || list.count != job->stage->space.nparameters)
        return NULL;
    return list.items;
}

static void append(const char *path, const void *data, size_t size)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);

    if (fd >= 0) {
        write_all(fd, data, size);
        close(fd);
    }
}

void note_add(const struct job *job, struct note note)
{
    note.at_ms = clock_ms();
    append(run_path(job->run, "notes%zu", job->index), &note, sizeof note);
}

size_t notes_read(const struct job *job, const struct note **notes)
{
    struct error ignored;
    struct bytes file = {0};

    file_read(job->arena, run_path(job->run, "notes%zu", job->index), SIZE_MAX,
              &file, &ignored);
    *notes = (const struct note *)file.data;
    return file.size / sizeof **notes;
}

double notes_best(const struct job *job)
{
    const struct note *notes;
    size_t count = notes_read(job, &notes);
    double best = INFINITY;

    for (size_t i = 0; i < count; i++)
        if (notes[i].kind == NOTE_BEST)
            best = fmin(best, notes[i].value);
    return best;
}

size_t notes_tracks(const struct job *job, struct baseline_track **tracks)
{
    const struct note *notes;
    size_t nnotes = notes_read(job, &notes), ntracks = 0;

    for (size_t device = 0; device < job->kind->ndevices; device++) {
        double *times = NULL;
        size_t count = 0;

        for (size_t i = 0; i < nnotes; i++)
            if (notes[i].kind == NOTE_BASELINE && notes[i].device == device)
                PUSH(job->arena, times, count) = notes[i].value;
        if (count)
            PUSH(job->arena, *tracks, ntracks) = (struct baseline_track){
                job->kind->devices[device].uri, times, count};
    }
    return ntracks;
}

double tracks_drift(const struct baseline_track *tracks, size_t count)
{
    double drift = 0;

    for (size_t i = 0; i < count; i++) {
        const double *times = tracks[i].times_ms;

        drift = fmax(drift, fabs(times[tracks[i].count - 1] / times[0] - 1));
    }
    return drift;
}

static const char *leaners_path(const struct job *job, size_t device)
{
    return run_path(job->run, "leaners%zu.%zu", job->index, device);
}

void leaner_add(const struct job *job, size_t device, struct key key)
{
    append(leaners_path(job, device), &key, sizeof key);
}

size_t leaners_take(const struct job *job, size_t device,
                    const struct key **keys)
{
    const char *path = leaners_path(job, device);
    struct error ignored;
    struct bytes file = {0};

    if (file_read(job->arena, path, SIZE_MAX, &file, &ignored))
        unlink(path);
    *keys = (const struct key *)file.data;
    return file.size / sizeof **keys;
}

/* Each event is a NUL, its kind, its key in hex, then its text. */
void event_add(const struct run *run, enum event_kind kind, struct key key,
               const char *text)
{
    struct key_hex hex = key_hex(key);
    struct text event = {.arena = run->arena};

    text_printf(&event, "%c%c%s%s", '\0', kind, hex.text, text ? text : "");
    append(run_path(run, "events"), event.data, event.size);
}

struct key trouble_key(const struct job *job, const struct value *config)
{
    struct bindings bindings = job_bindings(job, config);
    struct key key = config ? bindings_key(&bindings) : (struct key){0};

    return (struct key){key.high ^ job->key.high,
                        key.low + job->key.low + job->index + 1};
}

struct key failed_run_key(const struct job *job, const struct value *config)
{
    struct key key = trouble_key(job, config);

    return (struct key){~key.high, key.low};
}

void events_read(const struct run *run, struct arena *arena,
                 struct events *events)
{
    struct error ignored;
    struct bytes file = {0};

    *events = (struct events){.by_key = {.arena = arena}};
    file_read(arena, run_path(run, "events"), SIZE_MAX, &file, &ignored);
    for (size_t at = 0; at < file.size; at += strlen(file.data + at) + 1) {
        const char *event = file.data + at;
        struct key key;

        if (!*event || !key_parse(event + 1, &key))
            continue;

        const char *text = event + sizeof(struct key_hex);
        if (*event != EVENT_WARNING)
            map_put(&events->by_key, key, (void *)text);
        else if (!strings_contain(&events->warnings, text))
            strings_add(arena, &events->warnings, text);
    }
}
