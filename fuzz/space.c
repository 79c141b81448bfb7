/* Each line is a constraint, but the first gives the values of D. Listing, with
 * its compiled tests, must agree with checking each configuration in turn. */
#include "core/space/space.h"
#include "fuzz/target.h"

enum {
    NPARAMETERS = 4,
    MAX_CONSTRAINTS = 4,
    MAX_CHECKED = 500
};

static bool define(struct arena *arena, char *lines, struct names *names,
                   struct space_def *def, struct error *err)
{
    static const char *const known[NPARAMETERS] = {"A", "B", "C", "D"};
    const char *values[] = {"[-2, 0, 3, 2 ** 53 + 1]", "[0.5, 1, 4]",
                            "[False, 2, 'x']", strsep(&lines, "\n")};
    struct origin nowhere = {0};

    def->parameters = NEW(arena, struct parameter, NPARAMETERS);
    def->constraints = NEW(arena, struct constraint, MAX_CONSTRAINTS);
    for (size_t i = 0; i < NPARAMETERS; i++) {
        const struct expr *expr =
            expr_parse(arena, names, values[i], nowhere, err);

        if (!expr)
            return false;
        def->parameters[def->nparameters++] = (struct parameter){
            known[i], names_add(names, known[i]), .values = expr};
        names_set_values(names, def->parameters[i].slot, expr);
    }
    while (lines && def->nconstraints < MAX_CONSTRAINTS) {
        const struct expr *expr =
            expr_parse(arena, names, strsep(&lines, "\n"), nowhere, err);

        if (!expr)
            return false;
        def->constraints[def->nconstraints++].expr = expr;
    }
    return true;
}

static void check_all(const struct space *space, const struct space_def *def,
                      const struct env *env, struct error *err)
{
    size_t total = 1, valid = 0;

    for (size_t i = 0; i < NPARAMETERS; i++)
        total *= space->axes[i].count;
    if (total > MAX_CHECKED)
        return;
    for (size_t number = 0; number < total; number++) {
        struct value config[NPARAMETERS];
        uint32_t point[NPARAMETERS];
        const char *why;

        for (size_t i = 0, rest = number; i < NPARAMETERS; i++) {
            point[i] = rest % space->axes[i].count;
            rest /= space->axes[i].count;
        }
        space_config(space, point, config);
        /* The limits are met in another order, so they may end either first. */
        if (!space_def_check(def, env, config, true, &why, err)) {
            REQUIRE(strstr(err->text, "limit") || strstr(err->text, "deeply"));
            return;
        }
        REQUIRE(space_contains(space, point) == !why);
        valid += !why;
    }
    REQUIRE((double)valid == space->valid);
}

static void fuzz(struct arena *arena, struct bytes input, struct error *err)
{
    struct names *names = names_new(arena);
    struct space_def def = {0};
    struct space space;

    if (!define(arena, arena_strdup(arena, input.data), names, &def, err))
        return;

    struct env env = env_new(arena, names);

    if (!space_build(arena, &def, &env, &space, err))
        return;
    if (space.valid == 0)
        space_explain_empty(&space, err);
    check_all(&space, &def, &env, err);
}
