/* The callers' side of a keeper. */
#include "runtime/pool/keeper.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "runtime/pool/post.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

enum {
    /* A keeper may be on its way out, or another edge starting one. */
    ATTEMPTS = 50
};

static struct key socket_name(struct arena *arena,
                              const struct resident *resident)
{
    struct hasher hasher = hasher_start(arena, "keeper 1");

    hash_int(&hasher, "user", geteuid());
    hash_int(&hasher, "owner", resident->owner.pid);
    hash_int(&hasher, "started", (int64_t)resident->owner.started);
    hash_key(&hasher, "name", resident->name);
    return hasher_key(&hasher);
}

static struct strings keeper_argv(struct arena *arena,
                                  const struct resident *resident)
{
    struct strings argv = {0};

    strings_add(arena, &argv, path_of_sibling(arena, "ctuner-run"));
    strings_add(arena, &argv, "keep");
    strings_add(arena, &argv,
                arena_printf(arena, "--owner=%d", (int)resident->owner.pid));
    strings_add(
        arena, &argv,
        arena_printf(arena, "--started=%" PRIu64, resident->owner.started));
    if (resident->idle_s > 0)
        strings_add(arena, &argv,
                    arena_printf(arena, "--idle=%g", resident->idle_s));
    if (resident->is_remote)
        strings_add(arena, &argv, "--remote");
    strings_add(arena, &argv, "--");
    for (size_t i = 0; resident->argv[i]; i++)
        strings_add(arena, &argv, resident->argv[i]);
    return argv;
}

/* The one child that must outlive us, so it does not go through process.h. It
 * gets a session of its own, and none of the pipes that ninja waits on. */
static int spawn_keeper(const char *const *argv, int listener)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    pid_t pid;

    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, listener, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null",
                                     O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int number = posix_spawn(&pid, argv[0], &files, &attributes,
                             (char *const *)argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return number;
}

/* Gives a socket, or -1 with errno set. */
static int start_keeper(struct arena *arena, const struct resident *resident,
                        struct key name)
{
    int listener = post_listen(name);

    if (listener < 0)
        return -1;
    int number = spawn_keeper(keeper_argv(arena, resident).items, listener);
    int socket = number == 0 ? post_connect(name) : -1;
    if (number == 0)
        number = errno;
    close(listener);
    errno = number;
    return socket;
}

/* Sends `post`, and replaces it by the answer. Gives the socket, or -1. */
static int call(struct arena *arena, const struct resident *resident,
                struct post *post, struct error *err)
{
    struct key name = socket_name(arena, resident);
    const struct post question = *post;

    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int socket = post_connect(name);

        if (socket < 0 && errno == ECONNREFUSED)
            socket = start_keeper(arena, resident, name);
        if (socket < 0 && errno != EADDRINUSE) {
            (void)error_system(err, "cannot start a keeper (ctuner-run keep)");
            return -1;
        }
        if (socket >= 0 && post_send(socket, &question) &&
            post_receive(socket, post) != POST_GONE)
            return socket;
        if (socket >= 0)
            close(socket);
        if (!process_alive(resident->owner))
            break;
        sleep_ms(attempt);
    }
    (void)error_job(err, "the keeper (ctuner-run keep) does not answer");
    return -1;
}

bool keeper_borrow(struct arena *arena, const struct resident *resident,
                   int holder, struct loan *loan, struct error *err)
{
    struct post post = {POST_BORROW, .fds = {holder}, .nfds = holder >= 0};
    int socket = call(arena, resident, &post, err);

    if (socket < 0)
        return false;
    if (post.nfds != 2) {
        close(socket);
        return error_job(err, "%s",
                         *post.text ? post.text : "too many open files");
    }
    *loan = (struct loan){.to = post.fds[0],
                          .from = post.fds[1],
                          .is_new = post.word == POST_NEW,
                          .keeper = socket};
    return true;
}

void keeper_return(struct loan *loan)
{
    close(loan->to);
    close(loan->from);
    post_say(loan->keeper, POST_RETURN);
    close(loan->keeper);
}

/* A keeper's socket closes only with its process. */
static void await_exit(int socket)
{
    struct post post;

    while (post_receive(socket, &post) != POST_GONE)
        continue;
    close(socket);
}

const char *keeper_end(struct arena *arena, struct loan *loan)
{
    struct post post;

    close(loan->to);
    close(loan->from);
    post_say(loan->keeper, POST_END);
    post_receive(loan->keeper, &post);
    await_exit(loan->keeper);
    return post.word == POST_ENDED ? arena_strdup(arena, post.text)
                                   : "was lost with its keeper";
}

bool keeper_is_ready(struct arena *arena, const struct resident *resident)
{
    struct post post = {.word = POST_ASK};
    struct error err;
    int socket = call(arena, resident, &post, &err);

    /* Borrowing it will say what is wrong. */
    if (socket < 0)
        return true;
    close(socket);
    return post.word == POST_READY;
}

bool keeper_is_warm(struct arena *arena, const struct resident *resident)
{
    int socket = post_connect(socket_name(arena, resident));
    struct post post;

    if (socket < 0)
        return false;
    bool is_warm =
        post_say(socket, POST_ASK) && post_receive(socket, &post) == POST_READY;
    close(socket);
    return is_warm;
}

int keeper_give_notice(struct arena *arena, const struct resident *resident)
{
    int socket = post_connect(socket_name(arena, resident));

    if (socket >= 0)
        post_say(socket, POST_END);
    return socket;
}

void keeper_dismiss(struct arena *arena, const struct resident *residents,
                    size_t count)
{
    int *sockets = NEW(arena, int, count);

    for (size_t i = 0; i < count; i++)
        sockets[i] = keeper_give_notice(arena, &residents[i]);
    for (size_t i = 0; i < count; i++)
        if (sockets[i] >= 0)
            await_exit(sockets[i]);
}
