/* Expressions and placeholders. */
#include "core/expr/expr.h"
#include "fuzz/target.h"

static struct env example_env(struct arena *arena, struct error *err)
{
    static const char *const known[] = {"A", "B", "X", "S", "D"};
    struct value values[] = {value_int(7), value_int(INT64_MIN),
                             value_float(2.5), value_string("a\xc3\xa9")};
    struct names *names = names_new(arena);
    struct origin nowhere = {0};

    for (size_t i = 0; i < COUNT(known); i++)
        names_add(names, known[i]);
    names_derive(
        names, names_find(names, "D"),
        expr_parse(arena, names, "[i for i in range(A)]", nowhere, err), err);
    names_set_values(names, names_find(names, "A"),
                     expr_parse(arena, names, "pow2(1, 8)", nowhere, err));

    struct env env = env_new(arena, names);

    env_bind(&env, &(struct bindings){COUNT(values), known, values});
    return env;
}

static void fuzz(struct arena *arena, struct bytes input, struct error *err)
{
    struct env env = example_env(arena, err);
    struct source source = {"input", input.data, input.size};
    struct origin origin = {&source, 0, *input.data == '"'};
    const struct expr *expr =
        expr_parse(arena, env.names, input.data, origin, err);
    const struct template *template =
        template_parse(arena, env.names, input.data, origin, NULL, err);
    struct value value;
    const char *text;

    if (template)
        template_expand(template, &env, NULL, &text, err);
    if (expr && expr_eval(expr, &env, &value, err))
        REQUIRE(value_compare(value, value) == 0);
    else
        REQUIRE(err->located && err->status == EXIT_BAD_INPUT);
}
