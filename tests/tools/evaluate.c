/* Evaluates each line of a file, and prints a line of JSON for each: a value as
 * [KIND, CONTENT], or {"error": TEXT}. A line that starts with `$` is a
 * template. A is 7, B is -3, X is 2.5, S is "ab" and D is derived: A * 2. */
#include "core/base/file.h"
#include "core/expr/expr.h"

#include <stdio.h>
#include <string.h>

static void print_value(struct json_writer *json, struct value value)
{
    static const char *const kinds[] = {"none", "bool", "int",  "float",
                                        "str",  "list", "tuple"};

    json_array(json, NULL);
    json_string(json, NULL, kinds[value.kind]);
    if (value.kind == VALUE_LIST || value.kind == VALUE_TUPLE)
        for (size_t i = 0; i < value.count; i++)
            print_value(json, value.items[i]);
    else
        value_to_json(json, NULL, value);
    json_end_array(json);
}

static bool evaluate(const struct env *env, const char *line,
                     struct value *value, struct error *err)
{
    static const struct extra extras[] = {{"artifact", "{A}.so"}, {0}};
    struct source source = {"line", line, strlen(line)};
    struct origin origin = {.source = &source, .offset = *line == '$'};

    if (*line != '$') {
        const struct expr *expr =
            expr_parse(env->arena, env->names, line, origin, err);

        return expr && expr_eval(expr, env, value, err);
    }

    const struct template *template =
        template_parse(env->arena, env->names, line + 1, origin, extras, err);

    *value = value_string("");
    return template &&
           template_expand(template, env, extras, &value->string, err);
}

static void answer(const struct env *env, const char *line)
{
    struct text out = {.arena = env->arena};
    struct json_writer json = {.out = &out};
    struct value value;
    struct error err;

    if (evaluate(env, line, &value, &err)) {
        print_value(&json, value);
    } else {
        json_object(&json, NULL);
        json_string(&json, "error", err.text);
        json_end_object(&json);
    }
    puts(text_string(&out));
}

int main(int argc, char **argv)
{
    struct arena arena = {0}, scratch = {0};
    struct names *names = names_new(&arena);
    const char *known[] = {"A", "B", "X", "S", "D"};
    struct value values[] = {value_int(7), value_int(-3), value_float(2.5),
                             value_string("ab")};
    struct bytes input;
    struct error err;

    if (argc != 2 || !file_read(&arena, argv[1], 1 << 26, &input, &err))
        return 2;
    for (size_t i = 0; i < COUNT(known); i++)
        names_add(names, known[i]);
    names_derive(names, names_find(names, "D"),
                 expr_parse(&arena, names, "A * 2", (struct origin){0}, &err),
                 &err);

    struct env env = env_new(&arena, names);
    char *rest = arena_strdup(&arena, input.data);

    env_bind(&env, &(struct bindings){COUNT(values), known, values});
    env.arena = &scratch;
    while (rest) {
        answer(&env, strsep(&rest, "\n"));
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    arena_free(&arena);
    return 0;
}
