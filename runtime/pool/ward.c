#include "runtime/pool/ward.h"

#include "core/base/clock.h"
#include "core/base/file.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    /* For srun to give its allocation back. */
    REMOTE_NOTICE_S = 10
};

static void remove_scratch(struct ward *ward)
{
    if (ward->scratch)
        tree_remove(ward->scratch);
    arena_free(&ward->arena);
    ward->scratch = NULL;
}

bool ward_start(const char *const *argv, bool is_remote, struct ward *ward,
                struct error *err)
{
    /* These would make srun label its streams, or send them elsewhere. */
    static const char *const unset[] = {"SLURM_LABELIO", "SLURM_STDINMODE",
                                        "SLURM_STDOUTMODE", "SLURM_STDERRMODE",
                                        NULL};
    const char *env[2] = {NULL};
    struct command command = {.argv = argv,
                              .env = is_remote ? unset : env,
                              .notice_s = is_remote ? REMOTE_NOTICE_S : 0};

    *ward = (struct ward){.child = {.in = -1, .out = -1, .err = -1}};
    if (!is_remote)
        ward->scratch = folder_make_temporary(&ward->arena, "ctuner-", err);
    if (ward->scratch)
        env[0] = arena_printf(&ward->arena, "TMPDIR=%s", ward->scratch);
    ward->is_running = (is_remote || ward->scratch) &&
                       child_start(&command, &ward->child, err);
    if (!ward->is_running)
        remove_scratch(ward);
    return ward->is_running;
}

void ward_listen(struct ward *ward)
{
    char heard[WARD_WORDS_SIZE];
    ssize_t got = read(ward->child.err, heard, sizeof heard);

    if (got < 0 && errno == EINTR)
        return;
    if (got <= 0) {
        close(ward->child.err);
        ward->child.err = -1;
        return;
    }
    size_t room = sizeof ward->words - (size_t)got;
    if (ward->nwords > room) {
        memmove(ward->words, ward->words + ward->nwords - room, room);
        ward->nwords = room;
    }
    memcpy(ward->words + ward->nwords, heard, (size_t)got);
    ward->nwords += (size_t)got;
}

/* Listens until it has ended and has no more to say, or the time is up. */
static void await_end(struct ward *ward, double grace_s)
{
    double deadline_ms = clock_ms() + grace_s * 1000;
    double left_ms;

    do {
        struct pollfd watch[] = {{.fd = ward->child.err, .events = POLLIN},
                                 {.fd = ward->child.report, .events = POLLIN}};

        left_ms = deadline_ms - clock_ms();
        poll(watch, COUNT(watch), left_ms > 0 ? (int)left_ms + 1 : 0);
        if (watch[0].revents)
            ward_listen(ward);
        else if (watch[1].revents)
            return;
    } while (left_ms > 0);
}

const char *ward_stop(struct arena *arena, struct ward *ward, double grace_s)
{
    struct process_result result;
    struct text story = {.arena = arena};

    if (!ward->is_running)
        return "had ended";
    close(ward->child.in);
    ward->child.in = -1;
    await_end(ward, grace_s);
    child_stop(&ward->child, 0, &result);
    remove_scratch(ward);
    ward->is_running = false;

    text_add(&story, process_describe(arena, &result));
    while (ward->nwords > 0 && strchr("\r\n", ward->words[ward->nwords - 1]))
        ward->nwords--;
    if (ward->nwords > 0)
        text_char(&story, '\n');
    for (size_t i = 0; i < ward->nwords; i++)
        if (ward->words[i] != '\r' && ward->words[i] != '\0')
            text_char(&story, ward->words[i]);
    return text_string(&story);
}
