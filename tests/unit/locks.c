/* Which claims exclude each other. */
#include "runtime/pool/locks.h"
#include "core/base/file.h"
#include "core/base/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    CORES = 6
};

static struct arena arena;

static struct claim claim_of(const char *identity)
{
    return claim_of_device(&arena, &(struct device_info){.identity = identity});
}

static struct claim claim_of_set(unsigned set)
{
    struct text identity = {.arena = &arena};

    for (int first = 0; first < CORES; first++) {
        int end = first;

        while (set >> end & 1)
            end++;
        if (end > first)
            text_printf(&identity, "%s%d", identity.size ? "," : "cpu:", first);
        if (end > first + 1)
            text_printf(&identity, "-%d", end - 1);
        first = end;
    }
    return claim_of(text_string(&identity));
}

/* Whether another process could take it now. */
static bool is_free(struct claim claim)
{
    struct error err;
    int status;
    pid_t pid = fork();

    if (pid == 0)
        _exit(lock_try(locks_open(&err), claim));
    assert_int_equal(waitpid(pid, &status, 0), pid);
    return WEXITSTATUS(status);
}

static int hold(struct claim claim)
{
    struct error err;
    int holder = locks_open(&err);

    assert_true(lock_wait(holder, claim, &err));
    return holder;
}

static void sets_of_cores_clash_if_they_meet(void **state)
{
    struct random random = {1};

    (void)state;
    for (int round = 0; round < 50; round++) {
        unsigned ours = 1 + random_below(&random, (1 << CORES) - 1);
        unsigned theirs = 1 + random_below(&random, (1 << CORES) - 1);
        int holder = hold(claim_of_set(ours));

        assert_int_equal(is_free(claim_of_set(theirs)), !(ours & theirs));
        assert_false(is_free(claim_of_compile(&arena)));
        locks_close(holder);
    }
}

static void a_gpu_holds_back_only_its_own_timings(void **state)
{
    int holder = hold(claim_of("GPU-1"));

    (void)state;
    assert_false(is_free(claim_of("GPU-1")));
    assert_true(is_free(claim_of("GPU-2")));
    assert_true(is_free(claim_of_compile(&arena)));
    locks_close(holder);
    assert_true(is_free(claim_of("GPU-1")));
}

static void a_timing_in_line_holds_back_new_compiles(void **state)
{
    struct error err;
    int compile = hold(claim_of_compile(&arena));
    int timing = locks_open(&err);

    (void)state;
    assert_true(is_free(claim_of_compile(&arena)));
    lock_try(timing, claim_of("cpu:1"));
    assert_false(is_free(claim_of_compile(&arena)));
    locks_close(compile);
    assert_true(lock_try(timing, claim_of("cpu:1")));
    locks_close(timing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sets_of_cores_clash_if_they_meet),
        cmocka_unit_test(a_gpu_holds_back_only_its_own_timings),
        cmocka_unit_test(a_timing_in_line_holds_back_new_compiles),
    };
    char folder[] = "/tmp/ctuner-test-XXXXXX";

    if (!mkdtemp(folder) || setenv("CTUNER_LOCKS", folder, 1) != 0)
        return 1;
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    tree_remove(folder);
    arena_free(&arena);
    return failed;
}
