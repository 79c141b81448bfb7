/* What a build folder remembers: its command line, and who works in it. */
#include "core/base/clock.h"
#include "core/run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define PLAN_FILE RUN_FOLDER "/" RUN_PLAN_NAME

enum {
    PLAN_FORMAT = 1,
    PLAN_LIMIT = 16 << 20
};

bool request_save(const struct request *request, const char *folder,
                  struct error *err)
{
    struct arena arena = {0};
    struct text text = {.arena = &arena};
    struct json_writer json = {.out = &text, .pretty_depth = 1};

    json_object(&json, NULL);
    json_int(&json, "format", PLAN_FORMAT);
    json_strings(&json, "argv", &request->argv);
    /* Relative, so that a copy of the checkout tunes its own sources. */
    json_string(&json, "working_folder",
                path_relative(&arena, folder, request->working_folder));
    json_string(&json, "cache_variable", request->cache_variable);
    json_int(&json, "epoch", request->epoch);
    json_end_object(&json);
    text_char(&text, '\n');

    bool ok = file_update(path_join(&arena, folder, PLAN_FILE),
                          text_bytes(&text), err);
    arena_free(&arena);
    return ok;
}

bool request_load(struct arena *arena, const char *folder,
                  struct request *request, struct error *err)
{
    return request_load_copy(arena, folder, RUN_FOLDER, request, err);
}

bool request_load_copy(struct arena *arena, const char *folder,
                       const char *copy, struct request *request,
                       struct error *err)
{
    const char *path =
        path_join(arena, path_join(arena, folder, copy), RUN_PLAN_NAME);
    struct bytes text;

    if (!file_read(arena, path, PLAN_LIMIT, &text, err))
        return error_input(err,
                           "no run is set up in '%s': run ctuner-gen there, or "
                           "name the build folder with -B",
                           folder);

    const cJSON *plan = json_parse(arena, text);
    if (json_get_count(plan, "format") != PLAN_FORMAT)
        return error_input(err, "cannot use '%s'; run ctuner-gen again", path);

    const char *from =
        path_join(arena, folder, json_get_string(plan, "working_folder", "."));
    *request = (struct request){
        .argv = json_get_strings(arena, plan, "argv"),
        .working_folder = path_real(arena, from),
        .cache_variable = json_get_string(plan, "cache_variable", NULL),
        .epoch = json_get_count(plan, "epoch"),
    };
    return request->working_folder ||
           error_input(err, "'%s' is gone; run ctuner-gen again", from);
}

static int open_owner(const char *folder, int flags)
{
    struct arena arena = {0};
    int fd =
        open(path_join(&arena, folder, RUN_OWNER), flags | O_CLOEXEC, 0666);

    arena_free(&arena);
    return fd;
}

static struct process_id read_owner(int fd)
{
    uint64_t words[2];

    if (pread(fd, words, sizeof words, 0) != sizeof words)
        return (struct process_id){0};
    return (struct process_id){(pid_t)words[0], words[1]};
}

struct process_id run_owner(const char *folder)
{
    struct process_id owner = {0};
    int fd = open_owner(folder, O_RDONLY);

    if (fd >= 0) {
        owner = read_owner(fd);
        close(fd);
    }
    return owner;
}

/* ninja holds no lock for us, so the file names it, and the lock only puts
 * those who wait in a queue. */
bool run_claim(const char *folder, struct process_id owner, struct error *err)
{
    uint64_t words[2] = {(uint64_t)owner.pid, owner.started};
    int fd = open_owner(folder, O_RDWR | O_CREAT);

    if (fd < 0)
        return error_system(err, "cannot write in '%s'", folder);
    while (flock(fd, LOCK_EX) != 0 && errno == EINTR)
        continue;

    struct process_id other = read_owner(fd);
    if (other.pid != owner.pid && process_alive(other)) {
        fprintf(stderr, "ctuner: waiting for process %d, which works here\n",
                (int)other.pid);
        while (process_alive(other))
            sleep_ms(20);
    }

    bool ok = pwrite(fd, words, sizeof words, 0) == sizeof words ||
              error_system(err, "cannot write in '%s'", folder);
    close(fd);
    return ok;
}
