#include "runtime/worker/worker.h"

#include "backends/backends.h"
#include "core/base/process.h"
#include "runtime/frame.h"
#include "runtime/probe.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILES_ROOM = 256 << 20,
    FILE_OVERHEAD = 1 << 20, /* so that small files count too */
};

static bool unit_open(struct unit *unit, const struct backend *backend,
                      const char *uri, struct error *err)
{
    struct device *device = NULL;

    if (!backend->driver->open(uri, &device, err))
        return false;
    *unit = (struct unit){
        .backend = backend, .driver = backend->driver, .device = device};
    return true;
}

struct unit *worker_unit(struct worker *worker, const char *name,
                         struct error *err)
{
    const struct backend *backend = backend_find(name);
    struct strings uris = {0};

    if (backend == worker->unit.backend)
        return &worker->unit;
    if (backend && backend == worker->other.backend)
        return &worker->other;
    if (!backend || backend->driver->run || worker->other.backend) {
        (void)error_input(
            err, "the reference cannot use the back end '%s' here", name);
        return NULL;
    }
    if (!backend->driver->list(worker->arena, &uris, err))
        return NULL;
    if (!uris.count) {
        (void)error_job(err, "there is no %s device for the reference", name);
        return NULL;
    }
    return unit_open(&worker->other, backend, uris.items[0], err)
               ? &worker->other
               : NULL;
}

const char *worker_file(struct worker *worker, struct key key,
                        struct error *err)
{
    struct key_hex hex = key_hex(key);
    const char *path = path_join(worker->arena, worker->folder, hex.text);
    struct bytes content;

    if (shelf_get(&worker->files, key, worker->request))
        return path;
    if (!worker->fetch(worker, key, &content, err))
        return NULL;
    if (!key_equal(key, key_of(content.data, content.size))) {
        (void)error_job(err, "a file changed or was lost during the run");
        return NULL;
    }
    if (!file_write(path, content, err))
        return NULL;
    chmod(path, 0700);
    shelf_put(&worker->files,
              (struct shelved){
                  key,
                  memcpy(xmalloc(strlen(path) + 1), path, strlen(path) + 1),
                  content.size + FILE_OVERHEAD, worker->request});
    return path;
}

static void tidy(struct worker *worker, bool all)
{
    kernel_tidy(worker, all);
    for (char *path; (path = shelf_evict(&worker->files, worker->request,
                                         all ? 0 : FILES_ROOM));) {
        unlink(path);
        free(path);
    }
}

bool worker_open(struct worker *worker, const struct backend *backend,
                 const char *uri, struct arena *lasting, struct error *err)
{
    if (!unit_open(&worker->unit, backend, uri, err))
        return false;
    worker->folder = folder_make_temporary(lasting, "ctuner", err);
    return worker->folder != NULL;
}

void worker_close(struct worker *worker)
{
    worker->request++;
    tidy(worker, true);
    if (worker->other.backend)
        worker->other.driver->close(worker->other.device);
    if (worker->unit.backend)
        worker->unit.driver->close(worker->unit.device);
    if (worker->folder)
        tree_remove(worker->folder);
}

bool wants_second_look(const double *times_ms, size_t count, double cutoff_ms)
{
    /* No hiccup explains a time so far out; and cheap looks come in numbers. */
    static const double HICCUP_MS = 50, CHEAP_MS = 10;
    double spent_ms = 0;

    for (size_t i = 0; i < count; i++) {
        if (times_ms[i] <= cutoff_ms || times_ms[i] > 2 * cutoff_ms + HICCUP_MS)
            return false;
        spent_ms += times_ms[i];
    }
    return count < (spent_ms < CHEAP_MS ? MOST_LOOKS : 2);
}

bool worker_serve(struct worker *worker, const struct order *order,
                  struct answer *answer, struct error *err)
{
    const struct unit *unit = &worker->unit;

    *answer = (struct answer){0};
    worker->request++;
    if (order->operation == OP_HEALTH) {
        if (unit->driver->health)
            unit->driver->health(unit->device, worker->arena,
                                 &answer->warnings);
        return true;
    }
    if (!(unit->driver->run ? errand_serve : kernel_serve)(worker, order,
                                                           answer, err))
        return false;
    answer->spoiled = answer->verdict.status != STATUS_OK &&
                      unit->driver->is_spoiled &&
                      unit->driver->is_spoiled(unit->device);
    answer->spoiled |= answer->verdict.status != STATUS_OK &&
                       worker->other.backend &&
                       worker->other.driver->is_spoiled &&
                       worker->other.driver->is_spoiled(worker->other.device);
    if (!answer->spoiled)
        tidy(worker, false);
    return true;
}

static bool fetch_from_edge(struct worker *worker, struct key key,
                            struct bytes *content, struct error *err)
{
    struct key_hex hex = key_hex(key);
    struct frame frame;

    if (!frame_send(worker->out, FRAME_NEED, bytes_of(hex.text)))
        return error_system(err, "cannot ask for a file");
    if (!frame_receive(worker->arena, STDIN_FILENO, 0, &frame, err))
        return false;
    *content = frame.body;
    return frame.kind == FRAME_FILE || error_job(err, "expected a file");
}

static bool serve_one(struct worker *worker)
{
    struct frame frame;
    struct order order;
    struct answer answer;
    struct error err;

    if (!frame_receive(worker->arena, STDIN_FILENO, 0, &frame, &err))
        return false;

    bool ok = order_decode(worker->arena, frame.body, &order, &err) &&
              worker_serve(worker, &order, &answer, &err);
    ok = frame_send(worker->out, FRAME_REPLY,
                    answer_encode(worker->arena, &answer, ok ? NULL : &err));
    arena_reset(worker->arena);
    return ok;
}

bool worker_main(struct arena *arena, const char *const *argv,
                 struct error *err)
{
    const struct backend *backend = argv[0] ? backend_find(argv[0]) : NULL;
    struct arena scratch = {0};
    struct worker worker = {.arena = &scratch,
                            .out = probe_claim_output(),
                            .fetch = fetch_from_edge};
    struct device_info device;

    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    bool ok = (backend && argv[1]) ||
              error_input(err, "usage: ctuner-run worker BACKEND URI");
    ok = ok && probe_describe(arena, backend, argv[1], &device, err) &&
         worker_open(&worker, backend, argv[1], arena, err);
    if (frame_greet(worker.out, ok ? &device : NULL, err))
        while (ok && serve_one(&worker))
            continue;
    worker_close(&worker);
    arena_free(&scratch);
    return ok;
}
