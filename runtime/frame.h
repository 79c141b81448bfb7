/* Messages between an edge and a worker: a magic word, a kind and a length,
 * then the body. */
#pragma once

#include "core/base/error.h"
#include "core/device.h"

enum {
    PROTOCOL_VERSION = 1
};

enum frame_kind {
    FRAME_HELLO, /* the worker's first: versions, and its device or an error */
    FRAME_REQUEST, /* JSON */
    FRAME_REPLY,   /* JSON */
    FRAME_NEED,    /* the worker asks for a file by its key */
    FRAME_FILE,    /* the bytes of that file */
};

struct frame {
    enum frame_kind kind;
    struct bytes body; /* a NUL follows it */
};

/* Safe in a signal handler. False if the other side has gone. */
bool frame_send(int fd, enum frame_kind kind, struct bytes body);
/* Fails at the end of the input, on damage, or after `timeout_s` (0: never)
 * without a byte. */
bool frame_receive(struct arena *arena, int fd, double timeout_s,
                   struct frame *frame, struct error *err);

/* The worker's greeting: its device, or if `device` is NULL, why it has none.
 */
bool frame_greet(int fd, const struct device_info *device,
                 const struct error *why);
