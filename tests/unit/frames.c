/* Frames arrive as they were sent, and damage is an error. */
#include "core/base/file.h"
#include "core/base/random.h"
#include "runtime/frame.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static int recording(void)
{
    int fd = memfd_create("frames", MFD_CLOEXEC);

    assert_true(fd >= 0);
    return fd;
}

static void any_body_arrives_whole(void **state)
{
    static const size_t sizes[] = {0,    1,       4079,          4080,
                                   4081, 1 << 20, (1 << 20) - 1, 17 << 20};
    struct random random = {1};
    struct arena arena = {0};
    struct frame frame;
    struct error err;

    (void)state;
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char *body = arena_alloc(&arena, sizes[i] + 1);
        int fd = recording();

        for (size_t j = 0; j < sizes[i]; j++)
            body[j] = (char)random_next(&random);
        assert_true(frame_send(fd, FRAME_FILE, (struct bytes){body, sizes[i]}));
        lseek(fd, 0, SEEK_SET);
        assert_true(frame_receive(&arena, fd, 0, &frame, &err));
        assert_int_equal(frame.kind, FRAME_FILE);
        assert_int_equal(frame.body.size, sizes[i]);
        assert_int_equal(memcmp(frame.body.data, body, sizes[i] + 1), 0);
        assert_false(frame_receive(&arena, fd, 0, &frame, &err));
        close(fd);
        arena_free(&arena);
    }
}

static void a_damaged_header_is_an_error(void **state)
{
    struct arena arena = {0};
    struct frame frame;
    struct error err;

    (void)state;
    for (off_t place = 0; place < 16; place++) {
        int fd = recording();

        assert_true(frame_send(fd, FRAME_REPLY, bytes_of("{}")));
        assert_int_equal(pwrite(fd, "\x7e", 1, place), 1);
        lseek(fd, 0, SEEK_SET);
        assert_false(frame_receive(&arena, fd, 0, &frame, &err));
        close(fd);
    }
    arena_free(&arena);
}

static void silence_and_a_closed_pipe_are_errors(void **state)
{
    struct arena arena = {0};
    struct frame frame;
    struct error err;
    int ends[2];

    (void)state;
    assert_int_equal(pipe(ends), 0);
    assert_false(frame_receive(&arena, ends[0], 0.001, &frame, &err));
    assert_non_null(strstr(err.text, "said nothing"));
    close(ends[0]);
    assert_false(frame_send(ends[1], FRAME_REPLY, bytes_of("{}")));
    close(ends[1]);
    arena_free(&arena);
}

static void another_protocol_is_refused_after_any_banner(void **state)
{
    const char *hello =
        "{\"protocol\": 0, \"version\": \"" CTUNER_VERSION "\"}";
    struct arena arena = {0};
    struct frame frame;
    struct error err;
    int fd = recording();

    (void)state;
    assert_true(write_all(fd, "Welcome \xc7\n", 10));
    assert_true(frame_send(fd, FRAME_HELLO, bytes_of(hello)));
    lseek(fd, 0, SEEK_SET);
    assert_true(frame_await_greeting(&arena, fd, &frame, &err));
    assert_false(frame_read_greeting(&arena, &frame, NULL, &err));
    assert_non_null(strstr(err.text, "protocol 0"));
    close(fd);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_body_arrives_whole),
        cmocka_unit_test(a_damaged_header_is_an_error),
        cmocka_unit_test(silence_and_a_closed_pipe_are_errors),
        cmocka_unit_test(another_protocol_is_refused_after_any_banner),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
