/* Finds functions by name, and holds those on numbers. */
#include "core/expr/machine.h"

#include <math.h>
#include <string.h>

static bool need_number(struct machine *m, struct value value)
{
    return value_is_number(value) ||
           machine_fail(m, "%s() takes a number, not %s", m->node->name,
                        value_kind_name(value));
}

static bool rounded(struct machine *m, struct value value,
                    double (*rounding)(double), struct value *out)
{
    if (value.kind == VALUE_FLOAT)
        return number_whole(m, rounding(value.real), out);
    *out = value_int(value.integer);
    return need_number(m, value);
}

static bool call_ceil(struct machine *m, struct value args, struct value *out)
{
    return rounded(m, args.items[0], ceil, out);
}

static bool call_floor(struct machine *m, struct value args, struct value *out)
{
    return rounded(m, args.items[0], floor, out);
}

static bool call_int(struct machine *m, struct value args, struct value *out)
{
    return rounded(m, args.items[0], trunc, out);
}

static bool call_round(struct machine *m, struct value args, struct value *out)
{
    return rounded(m, args.items[0], nearbyint, out);
}

static bool call_float(struct machine *m, struct value args, struct value *out)
{
    return need_number(m, args.items[0]) &&
           number_real(m, value_to_double(args.items[0]), out);
}

static bool call_bool(struct machine *m, struct value args, struct value *out)
{
    (void)m;
    *out = value_bool(value_truth(args.items[0]));
    return true;
}

static bool call_abs(struct machine *m, struct value args, struct value *out)
{
    struct value x = args.items[0];

    return need_number(m, x) &&
           number_unary(m,
                        signbit(value_to_double(x)) ? NODE_NEGATE : NODE_PLUS,
                        x, out);
}

static bool call_log2(struct machine *m, struct value args, struct value *out)
{
    if (!call_float(m, args, out))
        return false;
    if (out->real <= 0)
        return machine_fail(m, "log2() takes a number above zero");
    return number_real(m, log2(out->real), out);
}

static bool call_sqrt(struct machine *m, struct value args, struct value *out)
{
    return call_float(m, args, out) && number_real(m, sqrt(out->real), out);
}

static bool call_pow(struct machine *m, struct value args, struct value *out)
{
    return number_binary(m, NODE_POWER, args.items[0], args.items[1], out);
}

static bool call_ceil_div(struct machine *m, struct value args,
                          struct value *out)
{
    struct value a = args.items[0], b = args.items[1], rest;

    return need_number(m, a) && need_number(m, b) &&
           number_binary(m, NODE_MODULO, a, b, &rest) &&
           number_binary(m, NODE_FLOOR_DIVIDE, a, b, out) &&
           rounded(m, *out, floor, out) &&
           number_binary(m, NODE_ADD, *out, value_bool(value_truth(rest)), out);
}

static bool call_gcd(struct machine *m, struct value args, struct value *out)
{
    int64_t a, b;

    if (!number_integer(m, args.items[0], &a) ||
        !number_integer(m, args.items[1], &b))
        return false;
    while (b) {
        int64_t rest = b == -1 ? 0 : a % b;

        a = b;
        b = rest;
    }
    return number_unary(m, a < 0 ? NODE_NEGATE : NODE_PLUS, value_int(a), out);
}

static const struct builtin number_builtins[] = {
    {"abs", 1, 1, call_abs},
    {"bool", 1, 1, call_bool},
    {"ceil", 1, 1, call_ceil},
    {"ceil_div", 2, 2, call_ceil_div},
    {"float", 1, 1, call_float},
    {"floor", 1, 1, call_floor},
    {"gcd", 2, 2, call_gcd},
    {"int", 1, 1, call_int},
    {"log2", 1, 1, call_log2},
    {"pow", 2, 2, call_pow},
    {"round", 1, 1, call_round},
    {"sqrt", 1, 1, call_sqrt},
    {0},
};

static bool check_arguments(const struct expr *expr, const struct node *call,
                            struct error *err)
{
    size_t least = call->builtin->least, most = call->builtin->most;
    size_t wanted = call->count < least ? least : most;

    if (call->count >= least && call->count <= most)
        return true;
    return error_in(err, expr, call->offset,
                    "%s() takes %s%zu argument%s, not %zu", call->name,
                    least == most         ? ""
                    : call->count < least ? "at least "
                                          : "at most ",
                    wanted, wanted == 1 ? "" : "s", call->count);
}

bool builtin_bind(const struct expr *expr, struct node *call, struct error *err)
{
    const struct builtin *tables[] = {number_builtins, list_builtins};
    const char *known[64] = {"values"};
    size_t nknown = 1;

    for (size_t i = 0; i < COUNT(tables); i++) {
        for (const struct builtin *row = tables[i]; row->name; row++) {
            known[nknown++] = row->name;
            call->builtin = row;
            if (strcmp(row->name, call->name) == 0)
                return check_arguments(expr, call, err);
        }
    }

    const char *nearest = nearest_word(call->name, known, nknown);

    if (!nearest)
        return error_in(err, expr, call->offset, "unknown function '%s'",
                        call->name);
    return error_in(err, expr, call->offset,
                    "unknown function '%s'; did you mean '%s'?", call->name,
                    nearest);
}
