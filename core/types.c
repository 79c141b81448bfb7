#include "core/types.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} types[TYPE_COUNT] = {
    {"i8", 1},  {"i16", 2}, {"i32", 4}, {"i64", 8},  {"u8", 1},  {"u16", 2},
    {"u32", 4}, {"u64", 8}, {"f16", 2}, {"bf16", 2}, {"f32", 4}, {"f64", 8},
};

bool type_parse(const char *name, enum type *type)
{
    for (int i = 0; i < TYPE_COUNT; i++) {
        if (strcmp(name, types[i].name) == 0) {
            *type = (enum type)i;
            return true;
        }
    }
    return false;
}

const char *type_name(enum type type)
{
    return types[type].name;
}

size_t type_size(enum type type)
{
    return types[type].size;
}

bool type_is_float(enum type type)
{
    return type >= TYPE_F16;
}

/* The two 16-bit floats differ only in their bits of fraction. */
static int fraction_bits(enum type type)
{
    return type == TYPE_F16 ? 10 : 7;
}

/* Moves the bits to a float's places, then corrects the exponent's bias. */
static double from_half(uint16_t half, int bits)
{
    int top = 0x7fff >> bits, size = half & 0x7fff;
    uint32_t word = (uint32_t)size << (23 - bits);
    float real;

    memcpy(&real, &word, sizeof real);
    if (size >= top << bits)
        real = size > top << bits ? NAN : INFINITY;
    return (half & 0x8000 ? -real : real) * (bits == 10 ? 0x1p112 : 1);
}

static uint16_t to_half(double number, int bits)
{
    int top = 0x7fff >> bits, sign = signbit(number) ? 0x8000 : 0;

    if (isnan(number))
        return 0x7fff;
    if (number == 0 || isinf(number))
        return (uint16_t)(sign | (number == 0 ? 0 : top << bits));

    int exponent = ilogb(number) + top / 2;
    if (exponent < 1)
        exponent = 1;

    /* A fraction that rounds up carries into the exponent, as it should. */
    double steps = rint(ldexp(fabs(number), bits + top / 2 - exponent));
    double size = ldexp(exponent - 1, bits) + steps;
    return (uint16_t)(sign | (int)fmin(size, top << bits));
}

double type_load(enum type type, const void *array, size_t index)
{
    switch (type) {
    case TYPE_I8:
        return ((const int8_t *)array)[index];
    case TYPE_I16:
        return ((const int16_t *)array)[index];
    case TYPE_I32:
        return ((const int32_t *)array)[index];
    case TYPE_I64:
        return (double)((const int64_t *)array)[index];
    case TYPE_U8:
        return ((const uint8_t *)array)[index];
    case TYPE_U16:
        return ((const uint16_t *)array)[index];
    case TYPE_U32:
        return ((const uint32_t *)array)[index];
    case TYPE_U64:
        return (double)((const uint64_t *)array)[index];
    case TYPE_F32:
        return ((const float *)array)[index];
    case TYPE_F64:
        return ((const double *)array)[index];
    default:
        return from_half(((const uint16_t *)array)[index], fraction_bits(type));
    }
}

static void store_bits(size_t size, void *array, size_t index, uint64_t bits)
{
    if (size == 1)
        ((uint8_t *)array)[index] = (uint8_t)bits;
    else if (size == 2)
        ((uint16_t *)array)[index] = (uint16_t)bits;
    else if (size == 4)
        ((uint32_t *)array)[index] = (uint32_t)bits;
    else
        ((uint64_t *)array)[index] = bits;
}

static uint64_t integer_bits(double number)
{
    if (!(number >= -0x1p63 && number < 0x1p64))
        return 0;
    return number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
}

void type_store(enum type type, void *array, size_t index, double number)
{
    if (type == TYPE_F32)
        ((float *)array)[index] = (float)number;
    else if (type == TYPE_F64)
        ((double *)array)[index] = number;
    else if (type_is_float(type))
        store_bits(2, array, index, to_half(number, fraction_bits(type)));
    else
        store_bits(type_size(type), array, index, integer_bits(rint(number)));
}

static bool integer_fits(enum type type, int64_t integer)
{
    int bits = 8 * (int)type_size(type);

    if (type >= TYPE_U8)
        return integer >= 0 && (bits == 64 || integer >> bits == 0);
    return bits == 64 ||
           (integer >= -(1LL << (bits - 1)) && integer < 1LL << (bits - 1));
}

bool type_store_value(enum type type, void *element, struct value value)
{
    if (!value_is_number(value))
        return false;

    double number = value_to_double(value);
    if (type_is_float(type)) {
        type_store(type, element, 0, number);
        return isfinite(type_load(type, element, 0)) || !isfinite(number);
    }
    if (value.kind == VALUE_FLOAT) {
        if (number != floor(number) || !(fabs(number) < 0x1p63))
            return false;
        value = value_int((int64_t)number);
    }
    store_bits(type_size(type), element, 0, (uint64_t)value.integer);
    return integer_fits(type, value.integer);
}
