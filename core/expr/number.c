/* Python's arithmetic, in 64 bits: what does not fit is an error. */
#include "core/expr/machine.h"

#include <math.h>

static bool overflow(struct machine *m)
{
    return machine_fail(m, "overflow: the result does not fit in 64 bits");
}

bool number_real(struct machine *m, double real, struct value *out)
{
    *out = value_float(real);
    if (isnan(real))
        return machine_fail(m, "the result is not a real number");
    return isfinite(real) || overflow(m);
}

bool number_whole(struct machine *m, double whole, struct value *out)
{
    if (!(whole >= -0x1p63 && whole < 0x1p63))
        return overflow(m);
    *out = value_int((int64_t)whole);
    return true;
}

bool number_integer(struct machine *m, struct value value, int64_t *integer)
{
    if (value.kind == VALUE_FLOAT) {
        if (value.real != floor(value.real))
            return machine_fail(m, "expected a whole number, not %.15g",
                                value.real);
        if (!number_whole(m, value.real, &value))
            return false;
    }
    if (!is_integer(value))
        return machine_fail(m, "expected a whole number, not %s",
                            value_kind_name(value));
    *integer = value.integer;
    return true;
}

bool number_unary(struct machine *m, enum node_kind op, struct value a,
                  struct value *out)
{
    if (a.kind == VALUE_FLOAT && op != NODE_INVERT)
        return number_real(m, op == NODE_NEGATE ? -a.real : a.real, out);
    if (!is_integer(a))
        return machine_fail(m, "'%s' does not apply to %s", node_symbol(op),
                            value_kind_name(a));
    if (op == NODE_NEGATE && a.integer == INT64_MIN)
        return overflow(m);
    *out = value_int(op == NODE_NEGATE   ? -a.integer
                     : op == NODE_INVERT ? ~a.integer
                                         : a.integer);
    return true;
}

static double real_modulo(double a, double b)
{
    double rest = fmod(a, b);

    if (rest == 0)
        return copysign(0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

/* From the remainder, since floor(a / b) is off where the quotient rounds up to
 * a whole number, as in 1 // 0.1. */
static double real_floor_divide(double a, double b)
{
    double rest = fmod(a, b), quotient = (a - rest) / b;

    if (rest != 0 && (rest < 0) != (b < 0))
        quotient -= 1;
    if (quotient == 0)
        return copysign(0, a / b);
    return floor(quotient) + (quotient - floor(quotient) > 0.5);
}

static bool real_binary(struct machine *m, enum node_kind op, double a,
                        double b, struct value *out)
{
    switch (op) {
    case NODE_ADD:
        return number_real(m, a + b, out);
    case NODE_SUBTRACT:
        return number_real(m, a - b, out);
    case NODE_MULTIPLY:
        return number_real(m, a * b, out);
    case NODE_DIVIDE:
        return number_real(m, a / b, out);
    case NODE_FLOOR_DIVIDE:
        return number_real(m, real_floor_divide(a, b), out);
    case NODE_MODULO:
        return number_real(m, real_modulo(a, b), out);
    case NODE_POWER:
        if (a == 0 && b < 0)
            return machine_fail(m, "division by zero");
        return number_real(m, pow(a, b), out);
    default:
        return machine_fail(m, "'%s' does not apply to a float",
                            node_symbol(op));
    }
}

/* Rounded once, even where the operands have more bits than a double. */
static double exact_quotient(int64_t a, int64_t b)
{
    uint64_t top = a < 0 ? -(uint64_t)a : (uint64_t)a;
    uint64_t bottom = b < 0 ? -(uint64_t)b : (uint64_t)b;

    if (!top || (top | bottom) >> 53 == 0)
        return (double)a / (double)b;

    int shift = 64 + __builtin_clzll(top);
    __uint128_t wide = (__uint128_t)top << shift;
    double size = ldexp((double)(wide / bottom | (wide % bottom != 0)), -shift);

    return (a < 0) != (b < 0) ? -size : size;
}

static bool power_fits(int64_t base, int64_t exponent, int64_t *result)
{
    for (*result = 1;; exponent /= 2) {
        if (exponent % 2 && __builtin_mul_overflow(*result, base, result))
            return false;
        if (exponent < 2)
            return true;
        if (__builtin_mul_overflow(base, base, &base))
            return false;
    }
}

static bool integer_fits(enum node_kind op, int64_t a, int64_t b, int64_t *r)
{
    switch (op) {
    case NODE_ADD:
        return !__builtin_add_overflow(a, b, r);
    case NODE_SUBTRACT:
        return !__builtin_sub_overflow(a, b, r);
    case NODE_MULTIPLY:
        return !__builtin_mul_overflow(a, b, r);
    case NODE_FLOOR_DIVIDE:
        if (b == -1)
            return !__builtin_sub_overflow(0, a, r);
        *r = a / b - (a % b != 0 && (a < 0) != (b < 0));
        return true;
    case NODE_MODULO:
        *r = b == -1 ? 0 : a % b;
        *r += *r != 0 && (*r < 0) != (b < 0) ? b : 0;
        return true;
    case NODE_POWER:
        return power_fits(a, b, r);
    case NODE_SHIFT_LEFT:
        *r = 0;
        return !a || (b < 64 && !__builtin_mul_overflow(a, 1ULL << b, r));
    case NODE_SHIFT_RIGHT:
        *r = a >> (b < 63 ? b : 63);
        return true;
    default:
        *r = op == NODE_BIT_AND ? a & b : op == NODE_BIT_OR ? a | b : a ^ b;
        return true;
    }
}

bool number_binary(struct machine *m, enum node_kind op, struct value a,
                   struct value b, struct value *out)
{
    int64_t result;

    if (!value_is_number(a) || !value_is_number(b))
        return machine_fail(m, "'%s' does not apply to %s and %s",
                            node_symbol(op), value_kind_name(a),
                            value_kind_name(b));
    if (op >= NODE_DIVIDE && op <= NODE_MODULO && !value_truth(b))
        return machine_fail(m, "division by zero");
    if (!is_integer(a) || !is_integer(b) || (op == NODE_POWER && b.integer < 0))
        return real_binary(m, op, value_to_double(a), value_to_double(b), out);
    if (op == NODE_DIVIDE)
        return number_real(m, exact_quotient(a.integer, b.integer), out);
    if ((op == NODE_SHIFT_LEFT || op == NODE_SHIFT_RIGHT) && b.integer < 0)
        return machine_fail(m, "the shift count is negative");
    if (!integer_fits(op, a.integer, b.integer, &result))
        return overflow(m);
    if (op >= NODE_BIT_AND && a.kind == VALUE_BOOL && b.kind == VALUE_BOOL)
        *out = value_bool(result);
    else
        *out = value_int(result);
    return true;
}
