/* Edits of a file that was saved a moment before it was hashed. */
#include "core/inputs.h"
#include "core/base/clock.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct arena arena;
static struct error err;

static void save(const char *text)
{
    assert_true(file_write("kernel.c", bytes_of(text), &err));
}

static struct inputs *save_and_hash(const char *text)
{
    struct inputs *inputs = inputs_new(&arena, ".", NULL);
    struct key key;

    save(text);
    assert_true(inputs_hash(inputs, "kernel.c", &key, &err));
    return inputs;
}

static void no_edit(void **state)
{
    (void)state;
    assert_null(inputs_changed(save_and_hash("a"), clock_date_s()));
}

static void an_edit_at_once(void **state)
{
    struct inputs *inputs = save_and_hash("a");

    (void)state;
    save("b");
    assert_non_null(inputs_changed(inputs, INFINITY));
}

static void an_edit_that_is_undone(void **state)
{
    struct inputs *inputs = save_and_hash("a");

    (void)state;
    sleep_ms(20);

    double since_s = clock_date_s();
    save("b");
    save("a");
    assert_non_null(inputs_changed(inputs, since_s));
    assert_null(inputs_changed(inputs, INFINITY));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_edit),
        cmocka_unit_test(an_edit_at_once),
        cmocka_unit_test(an_edit_that_is_undone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
