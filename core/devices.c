#include "core/devices.h"

#include "core/base/clock.h"
#include "core/base/process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LOCAL_TIMEOUT_S = 120,
    /* For srun to leave the queue if we are interrupted. */
    REMOTE_NOTICE_S = 10,
    ANSWER_LIMIT = 64 << 20,
};

struct search {
    struct arena *arena;
    const struct backend *backend;
    struct inputs *inputs;
    bool anew;
};

bool device_is_remote(const char *uri)
{
    return starts_with(uri, "ssh://") || starts_with(uri, "slurm://");
}

const char *device_kind_text(struct arena *arena,
                             const struct device_info *device)
{
    return arena_printf(arena, "%s, %" PRId64 " cores, driver '%s', target %s",
                        device->name, device->cores, device->driver,
                        device->target);
}

struct bytes devices_to_answer(struct arena *arena,
                               const struct devices *devices,
                               const struct error *why)
{
    struct text out = {.arena = arena};
    struct json_writer json = {.out = &out};

    json_object(&json, NULL);
    if (why) {
        json_string(&json, "error", why->text);
        json_int(&json, "status", why->status);
    } else {
        json_array(&json, "devices");
        for (size_t i = 0; i < devices->count; i++)
            device_to_json(&json, NULL, &devices->items[i]);
        json_end_array(&json);
    }
    json_end_object(&json);
    text_char(&out, '\n');
    return text_bytes(&out);
}

/* Two names for one device make one device. */
static void add_device(struct arena *arena, struct devices *devices,
                       struct device_info device)
{
    for (size_t i = 0; i < devices->count; i++)
        if (strcmp(devices->items[i].identity, device.identity) == 0 &&
            key_equal(device_kind_key(&devices->items[i]),
                      device_kind_key(&device)))
            return;
    PUSH(arena, devices->items, devices->count) = device;
}

bool devices_from_answer(struct arena *arena, struct bytes answer,
                         struct devices *devices, struct error *err)
{
    const cJSON *root = json_parse(arena, answer);
    const cJSON *list = json_get(root, "devices"), *node;
    const char *why = json_get_string(root, "error", NULL);

    if (why && json_get_number(root, "status", 0) == EXIT_BAD_INPUT)
        return error_input(err, "%s", why);
    if (why)
        return error_job(err, "%s", why);
    if (!cJSON_IsArray(list))
        return error_job(err, "the list of devices is damaged");
    cJSON_ArrayForEach (node, list) {
        struct device_info device;

        if (!device_from_json(node, &device))
            return error_job(err, "the list of devices is damaged");
        add_device(arena, devices, device);
    }
    return true;
}

/* Part of the key of all that is remembered of one back end's devices. */
static struct key era_key(const char *backend)
{
    char name[128];

    snprintf(name, sizeof name, "devices era 1 %s", backend);
    return key_of(name, strlen(name));
}

void devices_forget(struct inputs *inputs, const char *backend)
{
    double now = clock_date_s();

    memo_put(inputs, era_key(backend),
             (struct bytes){(const char *)&now, sizeof now});
}

/* Containers share the boot of their host, but not its name. */
static void hash_machine(struct hasher *hasher)
{
    char boot[64] = {0}, host[256] = {0};
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

    if (fd < 0 || read(fd, boot, sizeof boot - 1) <= 0)
        hash_int(hasher, "start", (int64_t)process_identify(1).started);
    if (fd >= 0)
        close(fd);
    gethostname(host, sizeof host - 1);
    hash_text(hasher, "boot", boot);
    hash_text(hasher, "host", host);
}

static struct key memo_key(const struct search *search,
                           const struct strings *uris, bool remote)
{
    const struct backend *backend = search->backend;
    struct hasher hasher = hasher_start(search->arena, "devices 1");
    struct bytes era;

    hash_text(&hasher, "version", CTUNER_VERSION);
    hash_text(&hasher, "backend", backend->name);
    hash_list(&hasher, "uris", uris);
    if (memo_get(search->inputs, era_key(backend->name), &era))
        hash_bytes(&hasher, "era", era);
    if (remote) {
        hash_text(&hasher, "cluster", getenv("SLURM_CONF"));
        return hasher_key(&hasher);
    }
    hash_machine(&hasher);
    if (backend->driver->fingerprint)
        backend->driver->fingerprint(&hasher);
    return hasher_key(&hasher);
}

static bool run_probe(const struct search *search, const struct strings *uris,
                      bool remote, struct bytes *answer, struct error *err)
{
    struct arena *arena = search->arena;
    struct strings argv = {0};
    struct process_result result;

    strings_add(arena, &argv, path_of_sibling(arena, "ctuner-run"));
    strings_add(arena, &argv, "probe");
    strings_add(arena, &argv, search->backend->name);
    strings_add_all(arena, &argv, uris);
    struct command command = {.argv = argv.items,
                              .timeout_s = remote ? 0 : LOCAL_TIMEOUT_S,
                              .notice_s = remote ? REMOTE_NOTICE_S : 0,
                              .ends_with_output = !remote,
                              .output_limit = ANSWER_LIMIT};

    if (remote && starts_with(uris->items[0], "slurm://"))
        fprintf(stderr, "waiting for an allocation, to see what it holds\n");
    if (!process_run(arena, &command, &result, err))
        return false;
    if (!process_succeeded(&result))
        return error_job(err, "the search for %s devices %s\n%s",
                         search->backend->name,
                         process_describe(arena, &result), result.err.data);
    *answer = result.out;
    return true;
}

/* `uris` are all local, or one that is remote. */
static bool find(const struct search *search, const struct strings *uris,
                 struct devices *devices, struct error *err)
{
    bool remote = uris->count > 0 && device_is_remote(uris->items[0]);
    struct key key = memo_key(search, uris, remote);
    struct devices found = {0};
    struct bytes answer;

    if (search->anew || !memo_get(search->inputs, key, &answer) ||
        !devices_from_answer(search->arena, answer, &found, err)) {
        found = (struct devices){0};
        if (!run_probe(search, uris, remote, &answer, err) ||
            !devices_from_answer(search->arena, answer, &found, err))
            return false;
        if (found.count > 0)
            memo_put(search->inputs, key, answer);
    }
    if (remote && found.count == 0 && !search->anew)
        return error_job(err, "%s has no %s device", uris->items[0],
                         search->backend->name);
    for (size_t i = 0; i < found.count; i++)
        add_device(search->arena, devices, found.items[i]);
    return true;
}

static bool find_all(const struct search *search, const struct strings *uris,
                     struct devices *devices, struct error *err)
{
    struct strings local = {0};

    *devices = (struct devices){0};
    for (size_t i = 0; i < uris->count; i++)
        if (!device_is_remote(uris->items[i]))
            strings_add(search->arena, &local, uris->items[i]);
    if ((local.count > 0 || uris->count == 0) &&
        !find(search, &local, devices, err))
        return false;
    for (size_t i = 0; i < uris->count; i++) {
        struct strings one = {&uris->items[i], 1};

        if (device_is_remote(uris->items[i]) &&
            !find(search, &one, devices, err))
            return false;
    }
    return true;
}

bool devices_resolve(struct arena *arena, const struct backend *backend,
                     const struct strings *uris, struct inputs *inputs,
                     struct devices *devices, struct error *err)
{
    struct search search = {arena, backend, inputs, .anew = false};

    if (!find_all(&search, uris, devices, err))
        return false;
    if (devices->count > 0)
        return true;
    (void)error_job(err, "this machine has no %s device", backend->name);
    error_note(err, "`ctuner devices` lists what is here; --devices takes "
                    "ssh:// and slurm:// names for others");
    return false;
}

bool devices_survey(struct arena *arena, const struct backend *backend,
                    const struct strings *uris, struct inputs *inputs,
                    struct devices *devices, struct error *err)
{
    struct search search = {arena, backend, inputs, .anew = true};

    return find_all(&search, uris, devices, err);
}
