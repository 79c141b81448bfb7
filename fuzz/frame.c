/* What a worker sends: a greeting, and then frames. */
#include "runtime/frame.h"
#include "fuzz/target.h"

static void fuzz(struct arena *arena, struct bytes input, struct error *err)
{
    struct frame frame = {FRAME_HELLO, input};
    struct device_info device;
    int fd = memory_file(input);

    /* A bare body too, since a mutation seldom keeps a frame's length right. */
    frame_read_greeting(arena, &frame, &device, err);
    if (frame_await_greeting(arena, fd, &frame, err))
        frame_read_greeting(arena, &frame, &device, err);
    else
        lseek(fd, 0, SEEK_SET);
    while (frame_receive(arena, fd, 0, &frame, err))
        REQUIRE(frame.body.size < input.size &&
                !frame.body.data[frame.body.size]);
    close(fd);
}
