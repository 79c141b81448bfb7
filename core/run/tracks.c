/* Sorts a run's devices into kinds, and its stages into tracks and jobs. */
#include "core/devices.h"
#include "core/run/run.h"

#include <string.h>

/* Raise it when a change to checking or timing makes old records unfit. */
enum {
    METHOD_VERSION = 1
};

static bool recall_devices(struct run *run, const char *pin,
                           struct devices *devices)
{
    const cJSON *list, *item;
    struct bytes text;

    *devices = (struct devices){0};
    if (!inputs_recall(run->inputs, pin, &text))
        return false;
    list = json_parse(run->arena, text);
    cJSON_ArrayForEach (item, list)
        device_from_json(item,
                         &PUSH(run->arena, devices->items, devices->count));
    return devices->count > 0;
}

static bool find_devices(struct run *run, const struct backend *backend,
                         const struct strings *uris, struct devices *devices,
                         struct error *err)
{
    struct text pin = {.arena = run->arena}, text = {.arena = run->arena};
    struct json_writer json = {.out = &text};

    text_printf(&pin, "run/devices/%s", backend->name);
    for (size_t i = 0; i < uris->count; i++)
        text_printf(&pin, "\n%s", uris->items[i]);
    if (recall_devices(run, pin.data, devices))
        return true;
    if (!devices_resolve(run->arena, backend, uris, run->inputs, devices, err))
        return false;
    json_array(&json, NULL);
    for (size_t i = 0; i < devices->count; i++)
        device_to_json(&json, NULL, &devices->items[i]);
    json_end_array(&json);
    inputs_pin(run->inputs, pin.data, text_bytes(&text));
    return true;
}

static bool same_kind(const struct kind *a, const struct kind *b)
{
    if (a->backend != b->backend || a->ndevices != b->ndevices)
        return false;
    for (size_t i = 0; i < a->ndevices; i++)
        if (strcmp(a->devices[i].uri, b->devices[i].uri) != 0)
            return false;
    return true;
}

/* Stages on the same devices share a kind, and so its warm workers. */
static size_t add_kind(struct run *run, const struct kind *kind)
{
    for (size_t i = 0; i < run->nkinds; i++)
        if (same_kind(&run->kinds[i], kind))
            return i;
    PUSH(run->arena, run->kinds, run->nkinds) = *kind;
    return run->nkinds - 1;
}

static void add_tracks(struct run *run, size_t stage,
                       const struct devices *devices)
{
    struct key *keys = NEW(run->arena, struct key, devices->count);

    for (size_t i = 0; i < devices->count; i++)
        keys[i] = device_kind_key(&devices->items[i]);
    for (size_t i = 0; i < devices->count; i++) {
        struct kind kind = {.backend = run->spec.stages[stage]->code.backend};
        struct key key = keys[i];

        for (size_t j = i; j < devices->count && !key_is_zero(key); j++) {
            if (!key_equal(keys[j], key))
                continue;
            PUSH(run->arena, kind.devices, kind.ndevices) = devices->items[j];
            keys[j] = (struct key){0};
        }
        if (!kind.ndevices)
            continue;

        struct track track = {.stage = stage, .kind = add_kind(run, &kind)};
        track.candidates.code = &run->spec.stages[stage]->code;
        track.candidates.device = run->kinds[track.kind].devices;
        PUSH(run->arena, run->tracks, run->ntracks) = track;
    }
}

static void add_jobs(struct run *run, size_t stage,
                     const struct devices *devices)
{
    size_t first = run->ntracks;

    add_tracks(run, stage, devices);
    for (size_t i = 0; i < run->spec.stages[stage]->nproblems; i++)
        for (size_t track = first; track < run->ntracks; track++)
            PUSH(run->arena, run->jobs, run->njobs) =
                (struct job_place){track, i};
}

bool run_find_devices(struct run *run, struct error *err)
{
    for (size_t i = 0; i < run->spec.nstages; i++) {
        const struct stage *stage = run->spec.stages[i];
        struct devices devices;

        if (!find_devices(run, stage->code.backend, &stage->devices, &devices,
                          err))
            return false;
        add_jobs(run, i, &devices);
    }
    return true;
}

void run_assume_device(struct run *run)
{
    struct device_info device = {.name = "", .uri = ""};

    for (size_t i = 0; i < run->spec.nstages; i++)
        add_jobs(run, i, &(struct devices){&device, 1});
}

const char *run_trace_name(struct arena *arena, size_t track, const char *what)
{
    return arena_printf(arena, "run/trace/%zu/%s", track, what);
}

typedef bool identify_fn(const struct subject *subject, struct hasher *hasher,
                         struct error *err);

/* Computes a key when planning, and recalls it in an edge. */
static bool pinned_key(struct run *run, size_t track, const char *what,
                       const struct toolchain *tools, identify_fn *identify,
                       struct key *key, struct error *err)
{
    const char *pin = arena_printf(run->arena, "run/key/%zu/%s", track, what);
    struct text trace = {.arena = run->arena};
    struct bytes known;

    if (inputs_recall(run->inputs, pin, &known) && key_parse(known.data, key))
        return true;

    struct hasher hasher = hasher_start(run->arena, "shared 1");
    struct subject subject = {
        .spec = &run->spec,
        .stage = run->spec.stages[run->tracks[track].stage],
        .code = tools->code,
        .device = tools->device,
        .arena = run->arena,
    };
    hasher.trace = &trace;
    hash_text(&hasher, "back end", tools->code->backend->name);
    if (!identify(&subject, &hasher, err))
        return false;
    *key = hasher_key(&hasher);

    struct key_hex hex = key_hex(*key);
    inputs_pin(run->inputs, pin, bytes_of(hex.text));
    inputs_pin(run->inputs, run_trace_name(run->arena, track, what),
               text_bytes(&trace));
    return true;
}

static bool identify_method(const struct subject *subject,
                            struct hasher *hasher, struct error *err)
{
    const struct measure_settings *measure = &subject->stage->measure;
    const struct code *code = subject->code;

    hash_int(hasher, "method", METHOD_VERSION);
    hash_text(hasher, "device", subject->device->name);
    hash_text(hasher, "driver", subject->device->driver);
    hash_key(hasher, "kind of device", device_kind_key(subject->device));
    hash_int(hasher, "warmup", measure->warmup);
    hash_int(hasher, "samples", measure->samples);
    hash_int(hasher, "cold cache", measure->cold_cache);
    /* Only to keep unrelated kernels in logs of their own. */
    if (code->nlaunches)
        hash_text(hasher, "kernel", template_text(code->launches[0].kernel));
    return !code->backend->identify_runs ||
           code->backend->identify_runs(subject, hasher, err);
}

static bool identify_code(struct run *run, size_t track, const char *what,
                          struct toolchain *tools, struct error *err)
{
    const struct backend *backend = tools->code->backend;

    tools->compiles = backend->compiles ? backend->compiles(tools->code)
                                        : backend->compile != NULL;
    return !tools->compiles || pinned_key(run, track, what, tools,
                                          backend->identify, &tools->key, err);
}

/* A reference of another back end runs on the worker's machine. */
static bool place_reference(struct run *run, struct track *track,
                            struct error *err)
{
    const struct backend *backend = track->reference.code->backend;
    const struct device_info *device = track->candidates.device;
    struct devices devices;

    if (backend == track->candidates.code->backend) {
        track->reference.device = device;
    } else if (backend->driver->in_process) {
        struct device_info host = {.name = "host",
                                   .target = device->host_target,
                                   .driver = "",
                                   .cores = 1,
                                   .uri = "cpu",
                                   .identity = "",
                                   .is_cpu = true,
                                   .is_remote = device->is_remote,
                                   .host_target = device->host_target};

        track->reference.device = arena_copy(run->arena, &host, sizeof host);
    } else {
        if (!find_devices(run, backend, &(struct strings){0}, &devices, err))
            return false;
        track->reference.device = &devices.items[0];
    }
    return true;
}

static bool identify_track(struct run *run, size_t index, struct error *err)
{
    struct track *track = &run->tracks[index];
    const struct stage *stage = run->spec.stages[track->stage];

    if (!identify_code(run, index, "candidates", &track->candidates, err) ||
        !pinned_key(run, index, "method", &track->candidates, identify_method,
                    &track->method, err))
        return false;
    if (stage->reference.kind != REFERENCE_CODE)
        return true;
    track->reference.code = &stage->reference.code;
    return place_reference(run, track, err) &&
           identify_code(run, index, "reference", &track->reference, err);
}

bool run_identify(struct run *run, struct error *err)
{
    for (size_t i = 0; i < run->ntracks; i++)
        if (!identify_track(run, i, err))
            return false;
    return true;
}
