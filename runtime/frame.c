#include "runtime/frame.h"

#include "core/base/file.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    MAGIC_SIZE = 4,
    KIND_SIZE = 4,
    LENGTH_SIZE = 8,
    HEADER_SIZE = MAGIC_SIZE + KIND_SIZE + LENGTH_SIZE,
    NOISE_LIMIT = 1 << 16,
    /* A longer body gets memory only as it arrives, so that a damaged length
     * costs none. */
    TRUSTED_SIZE = 1 << 20,
};

static const char magic[MAGIC_SIZE] = {'\xc7', 'C', 'T', 'F'};

static void put_number(char *to, size_t size, uint64_t number)
{
    for (size_t i = 0; i < size; i++)
        to[i] = (char)(number >> (8 * i));
}

static uint64_t get_number(const char *from, size_t size)
{
    uint64_t number = 0;

    for (size_t i = 0; i < size; i++)
        number |= (uint64_t)(unsigned char)from[i] << (8 * i);
    return number;
}

/* A small frame goes in one write, which wakes the reader once. */
static bool write_frame(int fd, enum frame_kind kind, struct bytes body)
{
    char buffer[PIPE_BUF];

    memcpy(buffer, magic, MAGIC_SIZE);
    put_number(buffer + MAGIC_SIZE, KIND_SIZE, kind);
    put_number(buffer + MAGIC_SIZE + KIND_SIZE, LENGTH_SIZE, body.size);
    if (body.size >= sizeof buffer - HEADER_SIZE)
        return write_all(fd, buffer, HEADER_SIZE) &&
               write_all(fd, body.data, body.size) && write_all(fd, "\n", 1);
    if (body.size > 0)
        memcpy(buffer + HEADER_SIZE, body.data, body.size);
    buffer[HEADER_SIZE + body.size] = '\n';
    return write_all(fd, buffer, HEADER_SIZE + body.size + 1);
}

bool frame_send(int fd, enum frame_kind kind, struct bytes body)
{
    sigset_t broken_pipe, before;

    /* Blocked, since children would inherit it if it were ignored. */
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    sigprocmask(SIG_BLOCK, &broken_pipe, &before);
    bool sent = write_frame(fd, kind, body);
    if (!sent)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    sigprocmask(SIG_SETMASK, &before, NULL);
    return sent;
}

struct input {
    int fd;
    double timeout_s;
};

static bool await_byte(struct input in, struct error *err)
{
    struct pollfd watch = {.fd = in.fd, .events = POLLIN};
    int limit_ms = (int)fmin(ceil(in.timeout_s * 1000), INT_MAX);
    int ready = 1;

    while (limit_ms > 0 && (ready = poll(&watch, 1, limit_ms)) < 0)
        if (errno != EINTR)
            return error_system(err, "cannot wait for the worker");
    return ready > 0 ||
           error_job(err, "the worker said nothing for %g s", in.timeout_s);
}

static bool take(struct input in, char *to, size_t size, struct error *err)
{
    while (size > 0) {
        if (!await_byte(in, err))
            return false;
        ssize_t got = read(in.fd, to, size);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return error_system(err, "cannot read from the worker");
        if (got == 0)
            return error_job(err, "the worker has gone");
        to += got;
        size -= (size_t)got;
    }
    return true;
}

static char *take_body(struct arena *arena, struct input in, size_t size,
                       struct error *err)
{
    size_t have = size < TRUSTED_SIZE ? size : TRUSTED_SIZE;
    char *body = arena_alloc(arena, have);

    if (!take(in, body, have, err))
        return NULL;
    while (have < size) {
        size_t next = size / 16 < have ? size : have * 16;

        body = memcpy(arena_alloc(arena, next), body, have);
        if (!take(in, body + have, next - have, err))
            return NULL;
        have = next;
    }
    return body;
}

/* Reads what follows the header. */
static bool take_frame(struct arena *arena, struct input in, const char *header,
                       struct frame *frame, struct error *err)
{
    uint64_t kind = get_number(header + MAGIC_SIZE, KIND_SIZE);
    uint64_t size = get_number(header + MAGIC_SIZE + KIND_SIZE, LENGTH_SIZE);

    if (memcmp(header, magic, MAGIC_SIZE) != 0 || kind >= FRAME_KINDS ||
        size >= SIZE_MAX / 2)
        return error_job(err, "a message from the worker is damaged");
    char *body = take_body(arena, in, size + 1, err);
    if (!body)
        return false;
    if (body[size] != '\n')
        return error_job(err, "a message from the worker is damaged");
    body[size] = '\0';
    *frame = (struct frame){(enum frame_kind)kind, {body, size}};
    return kind != FRAME_LOST || error_job(err, "the worker %s", body);
}

bool frame_receive(struct arena *arena, int fd, double timeout_s,
                   struct frame *frame, struct error *err)
{
    struct input in = {fd, timeout_s};
    char header[HEADER_SIZE];

    do {
        *frame = (struct frame){0};
        if (!take(in, header, sizeof header, err) ||
            !take_frame(arena, in, header, frame, err))
            return false;
    } while (frame->kind == FRAME_NUDGE);
    return true;
}

bool frame_greet(int fd, const struct device_info *device,
                 const struct error *why)
{
    struct arena arena = {0};
    struct text out = {.arena = &arena};
    struct json_writer json = {.out = &out};

    json_object(&json, NULL);
    json_int(&json, "protocol", PROTOCOL_VERSION);
    json_string(&json, "version", CTUNER_VERSION);
    if (device) {
        device_to_json(&json, "device", device);
    } else if (why) {
        json_string(&json, "error", why->text);
        json_int(&json, "status", why->status);
    }
    json_end_object(&json);
    bool sent = frame_send(fd, FRAME_HELLO, text_bytes(&out));
    arena_free(&arena);
    return sent;
}

bool frame_await_greeting(struct arena *arena, int fd, struct frame *frame,
                          struct error *err)
{
    struct input in = {fd, 0};
    char header[HEADER_SIZE];

    if (!take(in, header, sizeof header, err))
        return false;
    for (size_t noise = 0; memcmp(header, magic, MAGIC_SIZE) != 0; noise++) {
        if (noise == NOISE_LIMIT)
            return error_job(err, "the worker prints text and no greeting");
        memmove(header, header + 1, sizeof header - 1);
        if (!take(in, header + sizeof header - 1, 1, err))
            return false;
    }
    return take_frame(arena, in, header, frame, err);
}

bool frame_read_greeting(struct arena *arena, const struct frame *frame,
                         struct device_info *device, struct error *err)
{
    const cJSON *hello = json_parse(arena, frame->body);
    const char *version = json_get_string(hello, "version", NULL);
    double protocol = json_get_number(hello, "protocol", 0);
    const char *why = json_get_string(hello, "error", NULL);

    if (frame->kind != FRAME_HELLO || !version)
        return error_job(err, "the worker's greeting is damaged");
    if (protocol != PROTOCOL_VERSION || strcmp(version, CTUNER_VERSION) != 0)
        return error_job(err,
                         "the worker is ctuner version %s (protocol %g), and "
                         "this is version %s (protocol %d): install the same "
                         "version on both machines",
                         version, protocol, CTUNER_VERSION, PROTOCOL_VERSION);
    if (why && json_get_number(hello, "status", 0) == EXIT_BAD_INPUT)
        return error_input(err, "%s", why);
    if (why)
        return error_job(err, "%s", why);
    if (device && !device_from_json(json_get(hello, "device"), device))
        return error_job(err, "the worker's greeting names no device");
    return true;
}
