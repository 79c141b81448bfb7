/* Messages between an edge and a worker: a magic word of 4 bytes, a kind of 4
 * and a length of 8 (little-endian), then the body and a newline, which makes
 * any line buffer on the way let go. This layout and the greeting's "protocol"
 * and "version" never change, so that any two releases can refuse each other.
 */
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
    /* Between a link and the relay on another machine: see pool/relay.h. */
    FRAME_LIST,
    FRAME_LEASE,
    FRAME_RELEASE,
    FRAME_LOST,  /* how the worker ended */
    FRAME_NUDGE, /* says nothing, and is skipped */
    FRAME_KINDS,
};

struct frame {
    enum frame_kind kind;
    struct bytes body; /* a NUL follows it */
};

/* Safe in a signal handler. False if the other side has gone. */
bool frame_send(int fd, enum frame_kind kind, struct bytes body);
/* Fails at the end of the input, on damage, or after `timeout_s` (0: never)
 * without a byte. A FRAME_LOST is a failure too. */
bool frame_receive(struct arena *arena, int fd, double timeout_s,
                   struct frame *frame, struct error *err);

/* The worker's greeting: its device, or if `device` is NULL, why it has none.
 * A relay's has neither. */
bool frame_greet(int fd, const struct device_info *device,
                 const struct error *why);
/* Waits for a greeting, past any text that a login printed before it. */
bool frame_await_greeting(struct arena *arena, int fd, struct frame *frame,
                          struct error *err);
/* Fails if it is from another version, or says why there is no device. `device`
 * is NULL for a relay's. */
bool frame_read_greeting(struct arena *arena, const struct frame *frame,
                         struct device_info *device, struct error *err);
